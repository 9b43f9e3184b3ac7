// Arithmetic on bit fields and alignments.

#ifndef FLOE_SRC_SUPPORT_BITS_H_
#define FLOE_SRC_SUPPORT_BITS_H_

#include <bit>
#include <cstdint>

namespace floe {

// The `bits` lowest bits set, for 0 to 64 bits.
constexpr uint64_t LowMask(unsigned bits) {
  return bits >= 64 ? ~uint64_t{0} : (uint64_t{1} << bits) - 1;
}

// Reads the low `bits` (1 to 64) of `value` as a signed number.
constexpr int64_t SignExtend(uint64_t value, unsigned bits) {
  return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
}

constexpr bool FitsSigned(int64_t value, unsigned bits) { return SignExtend(value, bits) == value; }
constexpr bool FitsUnsigned(uint64_t value, unsigned bits) { return value <= LowMask(bits); }

// `alignment` is a power of two.
constexpr uint64_t AlignUp(uint64_t value, uint64_t alignment) {
  return (value + alignment - 1) & ~(alignment - 1);
}

// Rounds down; `value` is not zero.
constexpr unsigned Log2(uint64_t value) { return 63 - std::countl_zero(value); }

}  // namespace floe

#endif  // FLOE_SRC_SUPPORT_BITS_H_
