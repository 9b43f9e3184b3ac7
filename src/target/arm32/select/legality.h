// What ARM32's selector accepts.

#ifndef FLOE_SRC_TARGET_ARM32_SELECT_LEGALITY_H_
#define FLOE_SRC_TARGET_ARM32_SELECT_LEGALITY_H_

#include "src/ir/legality.h"
#include "src/target/arm32/isa/features.h"

namespace floe::arm32 {

VectorAbi VectorAbiFor(Features features);
Legality LegalityFor(Features features);

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_SELECT_LEGALITY_H_
