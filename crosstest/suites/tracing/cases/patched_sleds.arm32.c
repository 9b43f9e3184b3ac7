// Debian has no XRay runtime for this target, so this patches the sleds as compiler-rt would. The
// trampoline spoils ip and the flags, and counts the calls that find the stack aligned.
// Flags: -fxray-instrument -fxray-instruction-threshold=1000
#include <stdint.h>

#ifdef PEER
int aligned_calls;
__attribute__((naked, target("arm"))) void trampoline(void) {
  __asm__(
      "adr ip, 1f\n ldr r0, [ip]\n add ip, ip, r0\n"
      "ldr r0, [ip]\n tst sp, #7\n addeq r0, r0, #1\n str r0, [ip]\n bx lr\n"
      "1: .word aligned_calls - 1b");
}
#else
#include <sys/mman.h>

#define ALWAYS __attribute__((noinline, xray_always_instrument))
extern volatile int aligned_calls;
void trampoline(void);
extern const int32_t __start_xray_instr_map[], __stop_xray_instr_map[];

ALWAYS int chooses(int x, int y) { return x < y ? 7 : x * y; }
// They save two, three and four registers, with lr.
ALWAYS int one(int x) {
  __asm__ volatile("" ::: "r4");
  return x + 1;
}
ALWAYS int two(int x) {
  __asm__ volatile("" ::: "r4", "r5");
  return x + 2;
}
ALWAYS int sum(int a, int b, int c, int d) { return a + b + c + d; }
int (*volatile chosen)(int, int, int, int) = sum;
ALWAYS int jumps(int a, int b, int c, int d) {
  __attribute__((musttail)) return chosen(a, b, c, d);
}

static uint32_t half(uint32_t opcode, uint32_t bits) {
  return opcode | (bits & 0xfff) | (bits & 0xf000) << 4;
}

__attribute__((xray_never_instrument)) int main(int argc, char** argv) {
  for (const int32_t* sled = __start_xray_instr_map; sled < __stop_xray_instr_map; sled += 4) {
    uint32_t* code = (uint32_t*)((uint32_t)sled + *sled);
    const uint32_t target = (uint32_t)trampoline;
    mprotect((void*)((uint32_t)code & -4096), (uint32_t)code % 4096 + 28,
             PROT_READ | PROT_WRITE | PROT_EXEC);
    // push {r0, lr}; movw and movt of r0 and of ip; blx ip; pop {r0, lr}
    const uint32_t patch[] = {0xe92d4001,
                              0xe3000000,
                              0xe3400000,
                              half(0xe300c000, target),
                              half(0xe340c000, target >> 16),
                              0xe12fff3c,
                              0xe8bd4001};
    __builtin_memcpy(code, patch, sizeof patch);
    mprotect((void*)((uint32_t)code & -4096), (uint32_t)code % 4096 + 28, PROT_READ | PROT_EXEC);
  }
  if (chooses(argc, 2) != 7 || chooses(3, argc + 1) != 6) return 1;
  if (one(argc) + two(argc) != 5 || jumps(argc, 2, 3, 4) != 10) return 2;
  return aligned_calls == 12 ? 0 : 100 + aligned_calls;
}
#endif
