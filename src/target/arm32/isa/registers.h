// The registers of ARM32, and the conditions that its flags can meet.

#ifndef FLOE_SRC_TARGET_ARM32_ISA_REGISTERS_H_
#define FLOE_SRC_TARGET_ARM32_ISA_REGISTERS_H_

#include <cstdint>

#include "src/machine/ir/registers.h"

namespace floe::arm32 {

// A Reg is its bank's first plus its number there.
constexpr Reg R(unsigned number) { return static_cast<Reg>(number); }
constexpr Reg Q(unsigned number) { return static_cast<Reg>(16 + number); }
constexpr Reg S(unsigned number) { return static_cast<Reg>(32 + number); }
constexpr Reg D(unsigned number) { return static_cast<Reg>(64 + number); }
inline constexpr unsigned kNumRegs = 96;

inline constexpr Reg kR0{0}, kR1{1}, kR2{2}, kR3{3}, kR4{4}, kR5{5}, kR6{6}, kR7{7}, kR8{8}, kR9{9},
    kR10{10}, kR11{11}, kIp{12}, kSp{13}, kLr{14}, kPc{15};

inline constexpr RegClass kCore{0}, kSingle{1}, kDouble{2}, kQuad{3};

constexpr bool IsCore(Reg reg) { return reg < Q(0); }
constexpr bool IsQuad(Reg reg) { return reg >= Q(0) && reg < S(0); }
constexpr bool IsSingle(Reg reg) { return reg >= S(0) && reg < D(0); }
constexpr bool IsDouble(Reg reg) { return reg >= D(0); }
constexpr unsigned NumberOf(Reg reg) { return IndexOf(reg) & (reg < S(0) ? 15 : 31); }

// Half 0 is the low one.
constexpr Reg HalfOf(Reg quad, unsigned half) { return D(2 * NumberOf(quad) + half); }

// The core registers are units 0 to 15, s0 to s31 are 16 to 47, and d16 to d31 are 48 to 63.
constexpr Units UnitsOf(Reg reg) {
  const unsigned number = NumberOf(reg);
  if (IsCore(reg)) return Units{1} << number;
  if (IsSingle(reg)) return Units{1} << (16 + number);
  if (IsQuad(reg)) return UnitsOf(HalfOf(reg, 0)) | UnitsOf(HalfOf(reg, 1));
  return number < 16 ? Units{3} << (16 + 2 * number) : Units{1} << (32 + number);
}
template <typename... Regs>
constexpr Units UnitsOf(Reg first, Reg second, Regs... rest) {
  return UnitsOf(first) | UnitsOf(second, rest...);
}

inline constexpr Units kCoreUnits = 0xffff;
inline constexpr Units kSingleUnits = Units{0xffffffff} << 16;
inline constexpr Units kUpperDoubleUnits = Units{0xffff} << 48;  // Those that need kD32.

// The allocator never sees ip, which is the emitter's to use within one instruction. It takes lr
// for a register that a call clobbers, though the frame saves that for the return.
extern const RegisterFile kRegisterFile;

// Numbered as encoded, so each stands beside its negation. The comments say what each means once
// two floats have been compared.
enum class Condition : uint8_t {
  kEqual,
  kNotEqual,        // Or unordered.
  kAboveOrEqual,    // Carry. Greater, equal or unordered.
  kBelow,           // No carry. Less.
  kSign,            // Less.
  kNoSign,          // Greater, equal or unordered.
  kOverflow,        // Unordered.
  kNoOverflow,      // Ordered.
  kAbove,           // Greater or unordered.
  kBelowOrEqual,    // Less or equal.
  kGreaterOrEqual,  // Greater or equal.
  kLess,            // Less or unordered.
  kGreater,         // Greater.
  kLessOrEqual,     // Less, equal or unordered.
  kAlways,
  // These two are for floats alone. The emitter tests each in two steps.
  kLessOrGreater = 16,
  kEqualOrUnordered,
};

constexpr Condition Negated(Condition condition) {
  return static_cast<Condition>(IndexOf(condition) ^ 1);
}

// The condition that gives the same answer once the integers of a comparison are exchanged.
constexpr Condition Swapped(Condition condition) {
  using enum Condition;
  constexpr Condition kPairs[][2] = {{kBelow, kAbove},
                                     {kBelowOrEqual, kAboveOrEqual},
                                     {kLess, kGreater},
                                     {kLessOrEqual, kGreaterOrEqual}};
  for (const auto& [first, second] : kPairs) {
    if (condition == first) return second;
    if (condition == second) return first;
  }
  return condition;
}

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_ISA_REGISTERS_H_
