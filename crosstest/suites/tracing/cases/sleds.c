// Which functions get sleds, and how the two tables list them.
// Flags: -fxray-instrument -fxray-instruction-threshold=100
#include <stdint.h>
#include <string.h>

struct sled {
  intptr_t address, function;
  uint8_t kind, is_forced, version, padding[2 * sizeof(intptr_t) - 3];
};
struct index {
  intptr_t first, count;
};
extern const struct sled __start_xray_instr_map[], __stop_xray_instr_map[];
extern const struct index __start_xray_fn_idx[], __stop_xray_fn_idx[];

#define KEPT __attribute__((noinline))
#define ALWAYS __attribute__((noinline, xray_always_instrument))
#define NEVER __attribute__((noinline, xray_never_instrument))
#define TEN(x) x x x x x x x x x x

static volatile int sink;
KEPT int small(int x) { return x + sink; }
KEPT int large(int x) {
  TEN(TEN(sink = x;))
  return x;
}
KEPT int loops(int x) {
#pragma nounroll
  do sink = x;
  while (--x > 0);
  return x;
}
ALWAYS int jumps(int x) { __attribute__((musttail)) return small(x); }
ALWAYS __attribute__((xray_log_args(1))) int logs(int x) { return x + 1; }

NEVER static const void* follow(const intptr_t* distance) {
  return (const void*)((intptr_t)distance + *distance);
}

NEVER static int is_idle(const struct sled* sled) {
  const uint8_t* code = follow(&sled->address);
#ifdef __arm__
  return memcmp(code, "\x05\0\0\xea\0\xf0\x20\xe3", 8) == 0;
#else
  return (uintptr_t)code % 2 == 0 && (sled->kind == 1 ? *code == 0xc3 : !memcmp(code, "\xeb\t", 2));
#endif
}

// `kinds` has a digit for each sled.
NEVER static int has(int (*function)(int), const char* kinds, int is_forced) {
  for (const struct index* entry = __start_xray_fn_idx; entry < __stop_xray_fn_idx; ++entry) {
    const struct sled* sled = follow(&entry->first);
    if (follow(&sled->function) != (void*)function) continue;
    for (int i = 0; i < entry->count; ++i, ++sled) {
      if (follow(&sled->function) != (void*)function || sled->kind != *kinds++ - '0' ||
          sled->is_forced != is_forced || sled->version != 2 || !is_idle(sled))
        return 0;
    }
  }
  return *kinds == 0;
}

NEVER int main(int argc, char** argv) {
  if (!has(small, "", 0) || !has(large, "01", 0) || !has(loops, "01", 0)) return 1;
  if (!has(jumps, "02", 1) || !has(logs, "31", 1)) return 2;
  if (__stop_xray_instr_map - __start_xray_instr_map != 8) return 3;
  return jumps(argc) + logs(argc) + loops(argc) + large(argc) != 4;
}
