#if defined(__arm__)

#include <asm/hwcap.h>
#include <sys/auxv.h>
#include <ucontext.h>

#include <cstddef>

#include "src/link/memory/pages.h"
#include "src/sandbox/runtime/transfer.h"

namespace floe::sandbox {

extern "C" {
[[gnu::visibility("hidden")]] void FloeSandboxEnter(Transfer* transfer, bool has_upper_doubles);
[[gnu::visibility("hidden")]] void FloeSandboxStart();
[[gnu::visibility("hidden")]] void FloeSandboxGate();
[[gnu::visibility("hidden")]] void FloeSandboxLeave();
}

static_assert(offsetof(Transfer, serve) == 4 && offsetof(Transfer, guest) == 8);

// `has_upper_doubles` stays in the host's frame, above d8 to d15.
asm(R"(
  .pushsection .text
  .syntax unified
  .arm
  .fpu vfpv3
  .macro floe_label name
  .globl \name
  .hidden \name
  .type \name, %function
\name:
  .endm
  @ Leaves it in r3.
  .macro floe_transfer
  ldr ip, 8f
7:
  ldr ip, [pc, ip]
  mrc p15, 0, r3, c13, c0, 3
  ldr r3, [r3, ip]
  b 9f
8:
  .word floe_sandbox_transfer(gottpoff) + (. - 7b - 8)
9:
  .endm
  @ Clears r1 to r3, ip and the doubles that a call may change. r2 says whether there are 32.
  .macro floe_clear_scratch
  cmp r2, #0
  .irp reg, r1, r2, r3, ip
  mov \reg, #0
  .endr
  vmov d0, r1, r1
  .irp n, 1, 2, 3, 4, 5, 6, 7
  vmov.f64 d\n, d0
  .endr
  beq 9f
  .irp n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
  vmov.f64 d\n, d0
  .endr
9:
  .endm

  .p2align 2
  floe_label FloeSandboxEnter
  push {r1, r4-r11, lr}
  vpush {d8-d15}
  str sp, [r0, #0]
  mov r4, r0
  mov r0, #0
  b 1f

  floe_label FloeSandboxStart
  mov lr, r4
  mov r4, #0
  blx lr

  floe_label FloeSandboxLeave
  floe_transfer
  ldr sp, [r3, #0]
  vpop {d8-d15}
  pop {r1, r4-r11, pc}

  floe_label FloeSandboxGate
  floe_transfer
  str sp, [r3, #8]
  str lr, [r3, #12]
  add ip, r3, #16
  stmia ip!, {r4-r11}
  vstmia ip, {d8-d15}
  ldr sp, [r3, #0]
  mov r4, r3
  ldr ip, [r3, #4]
  blx ip
1:
  ldr r2, [sp, #64]
  ldr sp, [r4, #8]
  ldr lr, [r4, #12]
  add ip, r4, #16
  ldmia ip!, {r4-r11}
  vldmia ip, {d8-d15}
  floe_clear_scratch
  bx lr
  .size FloeSandboxEnter, . - FloeSandboxEnter
  .popsection
)");

// FloeSandboxStart finds the entry in r4, and r9 holds the base from then on.
GuestState StartingState(uintptr_t entry, uintptr_t sp, uintptr_t base) {
  return {sp, AddressOf(FloeSandboxStart), {entry, 0, 0, 0, 0, base}};
}

void RunGuest(Transfer& transfer, uintptr_t /*base*/) {
  FloeSandboxEnter(&transfer, (getauxval(AT_HWCAP) & HWCAP_VFPD32) != 0);
}

uintptr_t GateAddress() { return AddressOf(FloeSandboxGate); }
uintptr_t LeaveAddress() { return AddressOf(FloeSandboxLeave); }

uintptr_t InterruptedPc(const void* context) {
  return static_cast<const ucontext_t*>(context)->uc_mcontext.arm_pc;
}

uintptr_t InterruptedSp(const void* context) {
  return static_cast<const ucontext_t*>(context)->uc_mcontext.arm_sp;
}

uintptr_t InterruptedLink(const void* context) {
  return static_cast<const ucontext_t*>(context)->uc_mcontext.arm_lr;
}

// A guest's code is never Thumb, so the processor is in the right state already.
void LeaveFromSignal(void* context) {
  static_cast<ucontext_t*>(context)->uc_mcontext.arm_pc = LeaveAddress();
}

}  // namespace floe::sandbox

#endif  // defined(__arm__)
