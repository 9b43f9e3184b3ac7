// The numbers that fit inside ARM32's instructions, and how a form's immediate carries its details.

#ifndef FLOE_SRC_TARGET_ARM32_ISA_IMMEDIATES_H_
#define FLOE_SRC_TARGET_ARM32_ISA_IMMEDIATES_H_

#include <bit>
#include <cstdint>
#include <optional>

namespace floe::arm32 {

// The 12-bit field for a byte rotated right by an even count, with the least count that serves.
constexpr std::optional<uint32_t> RotatedField(uint32_t value) {
  if (value <= 0xff) return value;
  // The byte starts at the lowest set bit, unless it wraps round from the top.
  for (const uint32_t ignored : {0U, 0x3fU}) {
    const int start = std::countr_zero(value & ~ignored) & ~1;
    const uint32_t byte = std::rotr(value, start);
    if (byte <= 0xff) return (32 - start) << 7 | byte;
  }
  return std::nullopt;
}
constexpr bool IsRotatedByte(uint32_t value) { return RotatedField(value).has_value(); }

// Whether a single mov, mvn or movw makes the value.
constexpr bool IsQuickConstant(uint32_t value) {
  return value <= 0xffff || IsRotatedByte(value) || IsRotatedByte(~value);
}

enum class Shift : uint8_t { kLsl, kLsr, kAsr, kRor };

// For a shifted register. `count` is 0 to 31.
constexpr uint32_t ShiftBy(Shift shift, unsigned count) {
  return count == 0 ? 0 : count << 7 | static_cast<uint32_t>(shift) << 5;
}
// For a register that is shifted by another's low byte.
constexpr uint32_t ShiftByRegister(Shift shift) { return static_cast<uint32_t>(shift) << 5; }

constexpr uint32_t BitField(unsigned lowest, unsigned width) { return width << 8 | lowest; }

// The byte that stands for a float of `size` bytes in vmov: a sign, 3 bits of exponent, 4 of
// fraction.
constexpr std::optional<uint32_t> FloatField(uint64_t bits, unsigned size) {
  const unsigned zeros = size == 4 ? 19 : 48;
  const unsigned repeats = size == 4 ? 5 : 8;
  const uint64_t top = bits >> zeros;
  const uint32_t exponent = top >> 6 & ((2U << repeats) - 1);
  if (top << zeros != bits || (exponent != 1U << repeats && exponent != (1U << repeats) - 1)) {
    return std::nullopt;
  }
  return (top >> (repeats + 7) & 1) << 7 | (top & 0x7f);
}

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_ISA_IMMEDIATES_H_
