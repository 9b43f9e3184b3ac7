#if defined(__x86_64__)

#include <asm/hwcap2.h>
#include <asm/prctl.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <cstddef>

#include "src/link/memory/pages.h"
#include "src/sandbox/runtime/transfer.h"
#include "src/support/check.h"

namespace floe::sandbox {

extern "C" {
[[gnu::visibility("hidden")]] void FloeSandboxEnter(Transfer* transfer);
[[gnu::visibility("hidden")]] void FloeSandboxStart();
[[gnu::visibility("hidden")]] void FloeSandboxGate();
[[gnu::visibility("hidden")]] void FloeSandboxLeave();
[[gnu::visibility("hidden")]] void FloeSandboxAbandon();
[[gnu::visibility("hidden")]] uintptr_t FloeSandboxExchangeGs(uintptr_t base);
}

static_assert(offsetof(Transfer, serve) == 8 && offsetof(Transfer, guest) == 16);

// One frame description serves whenever RunGuest's stack is in use, so that a backtrace from a
// service leads on to the host's call.
asm(R"(
  .pushsection .text
  .macro floe_label name
  .globl \name
  .hidden \name
\name:
  .endm
  .macro floe_transfer reg
  movq floe_sandbox_transfer@gottpoff(%rip), \reg
  movq %fs:(\reg), \reg
  .endm
  .macro floe_clear_scratch
  .irp reg, ecx, edx, esi, edi, r8d, r9d, r10d, r11d
  xorl %\reg, %\reg
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
  xorps %xmm\n, %xmm\n
  .endr
  .endm

  .p2align 4
  .type FloeSandboxEnter, @function
  floe_label FloeSandboxEnter
  .cfi_startproc
  .irp reg, rbp, rbx, r12, r13, r14, r15
  pushq %\reg
  .cfi_adjust_cfa_offset 8
  .cfi_rel_offset %\reg, 0
  .endr
  pushq %rax
  .cfi_adjust_cfa_offset 8
  movq %rsp, 0(%rdi)
  movq %rdi, %rbx
  xorl %eax, %eax
  jmp 1f
  .cfi_remember_state
  .cfi_undefined %rip

  floe_label FloeSandboxStart
  xchgq %rbx, %rax
  call *%rax

  floe_label FloeSandboxLeave
  floe_transfer %rax
  movq 0(%rax), %rsp
  popq %rax
  .irp reg, r15, r14, r13, r12, rbx, rbp
  popq %\reg
  .endr
  ret

  # The guest may have been stopped with values on the x87 stack.
  floe_label FloeSandboxAbandon
  fninit
  jmp FloeSandboxLeave

  .p2align 4
  floe_label FloeSandboxGate
  floe_transfer %rcx
  popq 24(%rcx)
  movq %rsp, 16(%rcx)
  movq %rbx, 32(%rcx)
  movq %rbp, 40(%rcx)
  movq %r12, 48(%rcx)
  movq %r13, 56(%rcx)
  movq %r14, 64(%rcx)
  movq %r15, 72(%rcx)
  movq 0(%rcx), %rsp
  .cfi_restore_state
  movq %rcx, %rbx
  call *8(%rcx)
  .cfi_undefined %rip
1:
  movq 16(%rbx), %rsp
  pushq 24(%rbx)
  movq 40(%rbx), %rbp
  movq 48(%rbx), %r12
  movq 56(%rbx), %r13
  movq 64(%rbx), %r14
  movq 72(%rbx), %r15
  movq 32(%rbx), %rbx
  movl %eax, %eax
  floe_clear_scratch
  ret
  .cfi_endproc
  .size FloeSandboxEnter, . - FloeSandboxEnter

  .type FloeSandboxExchangeGs, @function
  floe_label FloeSandboxExchangeGs
  .cfi_startproc
  rdgsbase %rax
  wrgsbase %rdi
  ret
  .cfi_endproc
  .size FloeSandboxExchangeGs, . - FloeSandboxExchangeGs
  .popsection
)");

namespace {

// Returns what gs held. Linux lets a program write it directly since 5.9.
uintptr_t ExchangeSegmentBase(uintptr_t base) {
  if ((getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE) != 0) return FloeSandboxExchangeGs(base);
  uintptr_t old = 0;
  Check(syscall(SYS_arch_prctl, ARCH_GET_GS, &old) == 0 &&
            syscall(SYS_arch_prctl, ARCH_SET_GS, base) == 0,
        "cannot set the base of gs");
  return old;
}

}  // namespace

// FloeSandboxStart finds the entry in rbx.
GuestState StartingState(uintptr_t entry, uintptr_t sp, uintptr_t /*base*/) {
  return {sp, AddressOf(FloeSandboxStart), {entry}};
}

void RunGuest(Transfer& transfer, uintptr_t base) {
  const uintptr_t outer = ExchangeSegmentBase(base);
  FloeSandboxEnter(&transfer);
  ExchangeSegmentBase(outer);
}

uintptr_t GateAddress() { return AddressOf(FloeSandboxGate); }
uintptr_t LeaveAddress() { return AddressOf(FloeSandboxLeave); }

uintptr_t InterruptedPc(const void* context) {
  return static_cast<const ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP];
}

uintptr_t InterruptedSp(const void* context) {
  return static_cast<const ucontext_t*>(context)->uc_mcontext.gregs[REG_RSP];
}

uintptr_t InterruptedLink(const void* /*context*/) { return 0; }

void LeaveFromSignal(void* context) {
  static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP] = AddressOf(FloeSandboxAbandon);
}

}  // namespace floe::sandbox

#endif  // defined(__x86_64__)
