// x86-64, with the System V ABI.

#ifndef FLOE_SRC_TARGET_X86_64_TARGET_H_
#define FLOE_SRC_TARGET_X86_64_TARGET_H_

#include "src/machine/target.h"

namespace floe::x86_64 {

extern const Target kTarget;
extern const Target kCoreTarget;

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_TARGET_H_
