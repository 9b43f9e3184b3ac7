// The symbols __start_NAME and __stop_NAME, which a static link defines around the section NAME.

#ifndef FLOE_SRC_LINK_SECTION_BOUNDS_H_
#define FLOE_SRC_LINK_SECTION_BOUNDS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

#include "src/ir/module.h"

namespace floe {

// For the modules that are added together, which must outlive it.
class SectionBounds {
 public:
  // Notes each section whose bounds the module declares.
  void NoteDeclarations(const Module& module);
  // Whether any module does, so that the section's members must lie together.
  bool IsBounded(std::string_view section) const { return bounds_.contains(section); }
  bool HasMemberIn(const Module& module) const;

  // Widens the section's bounds, if it has any.
  void Include(std::string_view section, uintptr_t start, uint64_t size);
  // None if the name is no bound, or if its section is empty.
  std::optional<uintptr_t> Find(std::string_view name) const;

 private:
  struct Bounds {
    uintptr_t start = ~uintptr_t{0};
    uintptr_t stop = 0;
  };

  std::map<std::string_view, Bounds> bounds_;
};

}  // namespace floe

#endif  // FLOE_SRC_LINK_SECTION_BOUNDS_H_
