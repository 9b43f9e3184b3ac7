// The processors that Floe has models for, and what it does differently for each.

#ifndef FLOE_SRC_TARGET_X86_64_SUBTARGET_H_
#define FLOE_SRC_TARGET_X86_64_SUBTARGET_H_

#include <string_view>

#include "src/machine/subtarget.h"
#include "src/target/x86_64/isa/features.h"

namespace floe::x86_64 {

// A processor that has no model gets the generic one, and one that is newer than Floe still lists
// its features.
Subtarget MakeSubtarget(std::string_view cpu, std::string_view features);

inline Features FeaturesOf(const Subtarget& subtarget) { return Features(subtarget.features); }

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_SUBTARGET_H_
