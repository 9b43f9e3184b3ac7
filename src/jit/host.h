// What the JIT needs of the machine that it runs on. host_x86_64.cc and host_arm32.cc give it.

#ifndef FLOE_SRC_JIT_HOST_H_
#define FLOE_SRC_JIT_HOST_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "src/pipeline/host.h"

namespace floe::host {

// A host that is built with UBSan reads the 8 bytes before any function that it calls through a
// pointer. So no code starts a mapping: this many bytes come first.
inline constexpr size_t kLeadingPaddingBytes = 16;

// ----- Stubs, which reach any address and leave a call's arguments as they are -----

inline constexpr size_t kStubBytes = 16;  // The target's own stub fits in as many.

// Where a stub finds its destination, as an entry of a procedure linkage table does.
struct JumpSlot {
  std::atomic<uintptr_t> code;
  // While `code` is ResolverTrampoline(), each call through the slot asks this where to go.
  uintptr_t (*resolve)(JumpSlot& slot);
};

// It keeps a call's arguments while its slot's `resolve` runs.
uintptr_t ResolverTrampoline();

void WriteJumpThrough(uint8_t* stub, const JumpSlot& slot);
// Replaces integer argument 0 to 3, and goes on to the next stub.
void WriteSetArgument(uint8_t* stub, unsigned position, uintptr_t value);

// ----- The rest of the system -----

// One of the compiler's support routines that no shared library offers, or else 0.
uintptr_t FindStaticRoutine(std::string_view name);

}  // namespace floe::host

#endif  // FLOE_SRC_JIT_HOST_H_
