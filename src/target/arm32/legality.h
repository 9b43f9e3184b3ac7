// What ARM32's selector accepts.

#ifndef FLOE_SRC_TARGET_ARM32_LEGALITY_H_
#define FLOE_SRC_TARGET_ARM32_LEGALITY_H_

#include "src/target/arm32/features.h"
#include "src/transform/legalize/legality.h"

namespace floe::arm32 {

VectorAbi VectorAbiFor(Features features);
Legality LegalityFor(Features features);

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_LEGALITY_H_
