// What the JIT needs of the machine that it runs on. host_x86_64.cc and host_arm32.cc give it.

#ifndef FLOE_SRC_JIT_HOST_H_
#define FLOE_SRC_JIT_HOST_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "src/machine/target.h"
#include "src/abi/host.h"

namespace floe::host {

#if defined(__x86_64__)
inline constexpr bool kIsArm = false;
#elif defined(__arm__) && defined(__ARM_PCS_VFP)
inline constexpr bool kIsArm = true;
#else
#error "Floe's JIT runs on x86-64 and on hard-float ARM32"
#endif

inline constexpr std::string_view kTriple = kHostAbi.triple;
const Target& target();

// A host that is built with UBSan reads the 8 bytes before any function that it calls through a
// pointer. So no code starts a mapping: this many bytes come first.
inline constexpr size_t kLeadInBytes = 16;

// ----- Stubs, which reach any address and leave a call's arguments as they are -----

inline constexpr size_t kStubBytes = 16;

// Where a stub finds its destination.
struct Gate {
  std::atomic<uintptr_t> code;
  // While `code` is GateKeeper(), each call through the gate asks this where to go.
  uintptr_t (*ask)(Gate& gate);
};

uintptr_t GateKeeper();

void WriteJump(uint8_t* stub, uintptr_t destination);
void WriteJumpThrough(uint8_t* stub, const Gate& gate);
// Replaces integer argument 0 to 3, and goes on to the next stub.
void WriteSetArgument(uint8_t* stub, unsigned position, uintptr_t value);

// ----- The rest of the system -----

// One of the compiler's support routines that no shared library offers, or else 0.
uintptr_t FindStaticRoutine(std::string_view name);

}  // namespace floe::host

#endif  // FLOE_SRC_JIT_HOST_H_
