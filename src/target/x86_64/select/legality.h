// The types and operations that the x86-64 selector accepts.

#ifndef FLOE_SRC_TARGET_X86_64_SELECT_LEGALITY_H_
#define FLOE_SRC_TARGET_X86_64_SELECT_LEGALITY_H_

#include "src/ir/legality.h"
#include "src/target/x86_64/isa/features.h"

namespace floe::x86_64 {

// Make it once for each set of features, not for each function.
VectorAbi VectorAbiFor(Features features);
Legality LegalityFor(Features features);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_SELECT_LEGALITY_H_
