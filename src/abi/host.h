// The ABI of the machine that Floe itself runs on, which the JIT and the sandbox compile for.

#ifndef FLOE_SRC_ABI_HOST_H_
#define FLOE_SRC_ABI_HOST_H_

#include "src/abi/arm32.h"
#include "src/abi/x86_64.h"

namespace floe {

#if defined(__x86_64__)
inline constexpr const Abi& kHostAbi = kX8664Abi;
#elif defined(__arm__) && defined(__ARM_PCS_VFP)
inline constexpr const Abi& kHostAbi = kArm32Abi;
#else
#error "Floe runs on x86-64 and on hard-float ARM32"
#endif

static_assert(kHostAbi.pointer_bytes == sizeof(void*));

}  // namespace floe

#endif  // FLOE_SRC_ABI_HOST_H_
