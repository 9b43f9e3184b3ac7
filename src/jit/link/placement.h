// Gives modules one mapping, so that the parts of each reach one another by distance:
//
//   each module's code | each bounded section's code | constants | variables
//
// A section's members lie together, whichever of the modules they are from.

#ifndef FLOE_SRC_JIT_LINK_PLACEMENT_H_
#define FLOE_SRC_JIT_LINK_PLACEMENT_H_

#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "src/jit/link/linked_module.h"
#include "src/link/memory/pages.h"
#include "src/link/section_bounds.h"

namespace floe {

struct Mapping {
  Pages pages;
  std::span<uint8_t> constants;  // To be made read-only once the modules are linked.
};

// The modules have been compiled. Each is told its addresses, as is `bounds`. An error names one.
absl::StatusOr<Mapping> PlaceTogether(std::span<LinkedModule* const> modules,
                                      SectionBounds& bounds);

}  // namespace floe

#endif  // FLOE_SRC_JIT_LINK_PLACEMENT_H_
