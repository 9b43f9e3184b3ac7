// Division by a constant as a multiplication by its reciprocal, after Granlund and Montgomery,
// "Division by invariant integers using multiplication" (1994).

#ifndef FLOE_SRC_SUPPORT_MAGIC_DIVISOR_H_
#define FLOE_SRC_SUPPORT_MAGIC_DIVISOR_H_

#include <cstdint>

#include "src/support/bits.h"

namespace floe {

// The quotient of n is floor(n * m / 2^(bits + shift)), where m is `multiplier`, plus 2^bits if
// `overflows`.
struct MagicDivisor {
  uint64_t multiplier;
  unsigned shift;
  bool overflows;
};

// For words of `bits` bits, and numerators below 2^precision. The divisor is below 2^(bits - 1) and
// is not a power of two. For signed division, give its magnitude and a precision of bits - 1; the
// multiplier then never overflows, and a negative numerator's quotient is one too low.
constexpr MagicDivisor FindMagicDivisor(uint64_t divisor, unsigned bits, unsigned precision) {
  // Long division of 2^(bits + shift), one bit at a time, until rounding up errs little enough.
  uint64_t quotient = LowMask(bits) / divisor;
  uint64_t remainder = LowMask(bits) % divisor + 1;
  bool overflows = false;
  for (unsigned shift = 0;; ++shift) {
    const unsigned slack = bits + shift - precision;
    if (slack >= 64 || divisor - remainder <= uint64_t{1} << slack) {
      return {(quotient + 1) & LowMask(bits), shift, overflows};
    }
    overflows = (quotient >> (bits - 1) & 1) != 0;
    const bool carries = 2 * remainder >= divisor;
    quotient = 2 * quotient + (carries ? 1 : 0);
    remainder = 2 * remainder - (carries ? divisor : 0);
  }
}

// The number whose product with the odd `divisor` is 1, modulo 2^64.
constexpr uint64_t MultiplicativeInverse(uint64_t divisor) {
  uint64_t inverse = divisor;  // Right in three bits; each step doubles that.
  for (int step = 0; step < 5; ++step) inverse *= 2 - divisor * inverse;
  return inverse;
}

}  // namespace floe

#endif  // FLOE_SRC_SUPPORT_MAGIC_DIVISOR_H_
