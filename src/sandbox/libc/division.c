// The routines that the legaliser calls for the divisions that have no instruction. Those of libgcc
// would raise SIGFPE on a zero divisor, so the guest gets no direct way to them.

#include "src/sandbox/libc/libc.h"

typedef struct {
  Pair quotient, remainder;
} Division;

static NOINLINE Division Divide(Pair x, Pair y, bool is_signed) {
  if ((x | y) == (size_t)(x | y)) return (Division){(size_t)x / (size_t)y, (size_t)x % (size_t)y};
  Division division = {x, y};
  __floe_divide(&division, is_signed);
  return division;
}

#ifdef __arm__

#define BASE_STANDARD __attribute__((pcs("aapcs")))

// A vector is how C returns four registers.
typedef uint64_t Both __attribute__((vector_size(16)));

INLINE Both InRegisters(Division division) { return (Both){division.quotient, division.remainder}; }

BASE_STANDARD Both __aeabi_uldivmod(Pair x, Pair y) { return InRegisters(Divide(x, y, false)); }
BASE_STANDARD Both __aeabi_ldivmod(Pair x, Pair y) { return InRegisters(Divide(x, y, true)); }

// The remainder is the result's upper half. Each step finds one bit of the quotient.
BASE_STANDARD NOINLINE uint64_t __aeabi_uidivmod(uint32_t x, uint32_t y) {
  uint32_t quotient = 0;
  for (int shift = __builtin_clz(y | 1) - __builtin_clz(x | 1); shift >= 0; --shift) {
    const bool fits = x >= y << shift;
    quotient = quotient * 2 + fits;
    if (fits) x -= y << shift;
  }
  return (uint64_t)x << 32 | quotient;
}

INLINE uint32_t NegatedIf(bool condition, uint32_t x) { return condition ? -x : x; }

BASE_STANDARD uint64_t __aeabi_idivmod(int32_t x, int32_t y) {
  const uint64_t both = __aeabi_uidivmod(NegatedIf(x < 0, x), NegatedIf(y < 0, y));
  return (uint64_t)NegatedIf(x < 0, both >> 32) << 32 | NegatedIf((x ^ y) < 0, both);
}

BASE_STANDARD uint32_t __aeabi_uidiv(uint32_t x, uint32_t y) { return __aeabi_uidivmod(x, y); }
BASE_STANDARD int32_t __aeabi_idiv(int32_t x, int32_t y) { return __aeabi_idivmod(x, y); }

#else

Pair __udivti3(Pair x, Pair y) { return Divide(x, y, false).quotient; }
Pair __umodti3(Pair x, Pair y) { return Divide(x, y, false).remainder; }
Pair __divti3(Pair x, Pair y) { return Divide(x, y, true).quotient; }
Pair __modti3(Pair x, Pair y) { return Divide(x, y, true).remainder; }

#endif
