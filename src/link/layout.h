// Where modules' variables lie, and what they hold at first.

#ifndef FLOE_SRC_LINK_LAYOUT_H_
#define FLOE_SRC_LINK_LAYOUT_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "src/ir/module.h"
#include "src/support/id.h"

namespace floe {

using Addresses = IdVector<GlobalId, uintptr_t>;

// Constants come first, in whole pages, then the variables that change. Thread-local ones are not
// here. Those that name a section lie together, in the order of their modules.
class VariableLayout {
 public:
  struct Place {
    GlobalId variable;
    uint64_t offset;
    std::string_view section;  // Empty if it isn't a member of one.
  };

  explicit VariableLayout(std::span<const Module* const> modules);

  // Both are whole pages. A size that overflows stays huge.
  uint64_t constant_bytes() const { return constant_bytes_; }
  uint64_t size() const { return size_; }
  unsigned align_log2() const { return align_log2_; }
  std::span<const Place> places(size_t module) const { return places_[module]; }

 private:
  Vector<Vector<Place>> places_;
  uint64_t constant_bytes_ = 0;
  uint64_t size_ = 0;
  unsigned align_log2_ = 0;
};

// How many of a variable's bytes its initialiser touches.
uint64_t InitialSize(const Global& variable);
// Writes them over zeros.
absl::Status Initialize(const Module& module, const Global& variable, const Addresses& addresses,
                        uint8_t* bytes);

}  // namespace floe

#endif  // FLOE_SRC_LINK_LAYOUT_H_
