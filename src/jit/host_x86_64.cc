#ifdef __x86_64__

#include <algorithm>
#include <initializer_list>

#include "src/code/bytes.h"
#include "src/jit/host.h"
#include "src/link/memory/pages.h"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): libgcc's names.
extern "C" {
int __cpu_indicator_init();
extern unsigned __cpu_model[];
extern unsigned __cpu_features2[];

void floe_resolver_trampoline_with_fxsave();
void floe_resolver_trampoline_with_xsave();
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

// The jump slot is in r11. xsave keeps the upper halves of ymm arguments, and unlike plain moves it
// also keeps the fact that they are unused, without which SSE code is slow. It wants a zero header.
asm(R"(
  .macro floe_resolver_trampoline save, restore
  .pushsection .text
  .globl floe_resolver_trampoline_with_\save
  .hidden floe_resolver_trampoline_with_\save
  .type floe_resolver_trampoline_with_\save, @function
floe_resolver_trampoline_with_\save:
  .cfi_startproc
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  .irp reg, rax, rdi, rsi, rdx, rcx, r8, r9
  push %\reg
  .endr
  sub $832, %rsp
  and $-64, %rsp
  xor %edx, %edx
  .irp offset, 512, 520, 528, 536, 544, 552, 560, 568
  mov %rdx, \offset(%rsp)
  .endr
  mov $6, %eax
  \save (%rsp)
  mov %r11, %rdi
  call *8(%r11)
  mov %rax, %r11
  xor %edx, %edx
  mov $6, %eax
  \restore (%rsp)
  lea -56(%rbp), %rsp
  .irp reg, r9, r8, rcx, rdx, rsi, rdi, rax, rbp
  pop %\reg
  .endr
  .cfi_def_cfa %rsp, 8
  jmp *%r11
  .cfi_endproc
  .size floe_resolver_trampoline_with_\save, . - floe_resolver_trampoline_with_\save
  .popsection
  .endm
  floe_resolver_trampoline fxsave, fxrstor
  floe_resolver_trampoline xsave, xrstor
)");

namespace floe::host {
namespace {

void Write(uint8_t* stub, std::initializer_list<uint8_t> before, uintptr_t value,
           std::initializer_list<uint8_t> after) {
  uint8_t* field = std::ranges::copy(before, stub).out;
  StoreNumber(field, value, sizeof(value));
  std::ranges::copy(after, field + sizeof(value));
}

}  // namespace

uintptr_t ResolverTrampoline() {
  return AddressOf(__builtin_cpu_supports("avx") ? floe_resolver_trampoline_with_xsave
                                                 : floe_resolver_trampoline_with_fxsave);
}

void WriteJumpThrough(uint8_t* stub, const JumpSlot& slot) {
  Write(stub, {0x49, 0xbb}, AddressOf(&slot), {0x41, 0xff, 0x23});  // movabs to %r11; jmp *(%r11)
}

void WriteSetArgument(uint8_t* stub, unsigned position, uintptr_t value) {
  constexpr uint8_t kMoveTo[] = {0xbf, 0xbe, 0xba, 0xb9};  // %rdi, %rsi, %rdx, %rcx
  Write(stub, {0x48, kMoveTo[position]}, value, {0x66, 0x0f, 0x1f, 0x44, 0, 0});  // movabs; nop
}

// These serve __builtin_cpu_supports.
uintptr_t FindStaticRoutine(std::string_view name) {
  if (name == "__cpu_indicator_init") return AddressOf(__cpu_indicator_init);
  if (name == "__cpu_model") return AddressOf(__cpu_model);
  return name == "__cpu_features2" ? AddressOf(__cpu_features2) : 0;
}

}  // namespace floe::host

#endif  // __x86_64__
