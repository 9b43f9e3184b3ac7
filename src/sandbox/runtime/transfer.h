// How a thread passes between the host's code and a guest's. transfer_x86_64.cc and
// transfer_arm32.cc give it.
//
// A guest runs on a native stack of its own. Every way in clears the registers that hold nothing
// of the guest's, and every way out goes back to the stack of RunGuest's caller first.

#ifndef FLOE_SRC_SANDBOX_RUNTIME_TRANSFER_H_
#define FLOE_SRC_SANDBOX_RUNTIME_TRANSFER_H_

#include <cstdint>

#include "src/abi/host.h"
#include "src/sandbox/layout.h"

namespace floe::sandbox {

// Where a guest has called the gate from, and where it goes on afterwards.
struct GuestState {
  uintptr_t sp;
  uintptr_t pc;
  uintptr_t callee_saved[kHostAbi.callee_saved_bytes / sizeof(uintptr_t)];
};

// One call from the host. The assembly knows the offsets.
struct Transfer {
  uintptr_t host_sp = 0;
  // Runs on RunGuest's stack for each call of the gate, and gives that call's result.
  uint32_t (*serve)(Service service, uintptr_t first, uintptr_t second, Transfer& transfer);
  GuestState guest = {};
};

// This thread's while it runs a guest, and otherwise null. A signal's handler may read it.
extern "C" [[gnu::visibility("hidden"), gnu::tls_model("initial-exec")]]
thread_local constinit Transfer* floe_sandbox_transfer;

// A guest that is about to call the function at `entry`, on the stack at `sp`.
GuestState StartingState(uintptr_t entry, uintptr_t sp, uintptr_t base);
// Goes on from `transfer.guest` as if the gate had returned zero, with the region at `base`. The
// transfer must be this thread's.
void RunGuest(Transfer& transfer, uintptr_t base);

uintptr_t GateAddress();
// As the guest's pc, this makes RunGuest return.
uintptr_t LeaveAddress();

// These take a signal handler's context.
uintptr_t InterruptedPc(const void* context);
uintptr_t InterruptedSp(const void* context);
uintptr_t InterruptedLink(const void* context);  // 0 if there is no such register.
// Has RunGuest return once the handler does.
void LeaveFromSignal(void* context);

}  // namespace floe::sandbox

#endif  // FLOE_SRC_SANDBOX_RUNTIME_TRANSFER_H_
