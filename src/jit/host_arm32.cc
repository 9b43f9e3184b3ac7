#ifdef __arm__

#include <cstring>
#include <initializer_list>

#include "src/jit/host.h"
#include "src/link/memory/pages.h"

extern "C" {
void __gnu_h2f_ieee();
void __gnu_f2h_ieee();
void __gnu_d2h_ieee();

void floe_resolver_trampoline();
}

// The jump slot is in ip. r4 only keeps the stack aligned.
asm(R"(
  .pushsection .text
  .arm
  .balign 4
  .type floe_resolver_trampoline, %function
floe_resolver_trampoline:
  .fnstart
  .save {r0-r4, lr}
  push {r0-r4, lr}
  .vsave {d0-d7}
  vpush {d0-d7}
  mov r0, ip
  ldr r1, [ip, #4]
  blx r1
  mov ip, r0
  vpop {d0-d7}
  pop {r0-r4, lr}
  bx ip
  .fnend
  .size floe_resolver_trampoline, . - floe_resolver_trampoline
  .popsection
)");

namespace floe::host {
namespace {

void Write(uint8_t* stub, std::initializer_list<uint32_t> words) {
  std::memcpy(stub, words.begin(), words.size() * sizeof(uint32_t));
}

}  // namespace

uintptr_t ResolverTrampoline() { return AddressOf(floe_resolver_trampoline); }

void WriteJumpThrough(uint8_t* stub, const JumpSlot& slot) {
  Write(stub, {0xe59fc000, 0xe59cf000, AddressOf(&slot)});  // ldr ip, [pc]; ldr pc, [ip]
}

void WriteSetArgument(uint8_t* stub, unsigned position, uintptr_t value) {
  Write(stub, {0xe59f0000 | position << 12, 0xea000001, value});  // ldr rN, [pc]; b past the stub
}

uintptr_t FindStaticRoutine(std::string_view name) {
  if (name == "__gnu_h2f_ieee") return AddressOf(__gnu_h2f_ieee);
  if (name == "__gnu_f2h_ieee") return AddressOf(__gnu_f2h_ieee);
  return name == "__gnu_d2h_ieee" ? AddressOf(__gnu_d2h_ieee) : 0;
}

}  // namespace floe::host

#endif  // __arm__
