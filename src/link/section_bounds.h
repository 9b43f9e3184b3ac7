// The symbols __start_NAME and __stop_NAME, which a static link defines around the section NAME.

#ifndef FLOE_SRC_LINK_SECTION_BOUNDS_H_
#define FLOE_SRC_LINK_SECTION_BOUNDS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

#include "src/ir/module.h"

namespace floe {

// For the modules that are linked together, which must outlive it.
class SectionBounds {
 public:
  // Notes each section whose bounds the module declares.
  void NoteDeclarations(const ModuleSymbols& module);
  // Whether any module does, so that the section's members must lie together.
  bool IsBounded(std::string_view section) const { return bounds_.contains(section); }
  bool HasMemberIn(const ModuleSymbols& module) const;

  // Widens the section's bounds, if it has any.
  void Include(std::string_view section, uint64_t start, uint64_t size);
  // Whether nothing has widened them.
  bool IsEmpty(std::string_view section) const;
  // None if the name is no bound, or if its section is empty.
  std::optional<uint64_t> Find(std::string_view name) const;

 private:
  struct Bounds {
    uint64_t start = ~uint64_t{0};
    uint64_t stop = 0;
  };

  std::map<std::string_view, Bounds> bounds_;
};

}  // namespace floe

#endif  // FLOE_SRC_LINK_SECTION_BOUNDS_H_
