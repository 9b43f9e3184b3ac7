// ARM32, in the A32 encoding, with the hard-float EABI.

#ifndef FLOE_SRC_TARGET_ARM32_TARGET_H_
#define FLOE_SRC_TARGET_ARM32_TARGET_H_

#include "src/machine/target.h"

namespace floe::arm32 {

extern const Target kTarget;
extern const Target kCoreTarget;

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_TARGET_H_
