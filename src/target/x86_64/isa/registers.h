// The registers of x86-64, and the conditions that its flags can meet.

#ifndef FLOE_SRC_TARGET_X86_64_ISA_REGISTERS_H_
#define FLOE_SRC_TARGET_X86_64_ISA_REGISTERS_H_

#include <cstdint>

#include "src/machine/ir/registers.h"

namespace floe::x86_64 {

// A register's low four bits are its encoding.
inline constexpr Reg kRax{0}, kRcx{1}, kRdx{2}, kRbx{3}, kRsp{4}, kRbp{5}, kRsi{6}, kRdi{7}, kR8{8},
    kR9{9}, kR10{10}, kR11{11}, kR12{12}, kR13{13}, kR14{14}, kR15{15};
inline constexpr Reg kXmm0{16}, kXmm1{17}, kXmm2{18}, kXmm3{19}, kXmm4{20}, kXmm5{21}, kXmm6{22},
    kXmm7{23}, kXmm8{24}, kXmm9{25}, kXmm10{26}, kXmm11{27}, kXmm12{28}, kXmm13{29}, kXmm14{30},
    kXmm15{31};

inline constexpr RegClass kGpr{0}, kXmm{1};

constexpr bool IsXmm(Reg reg) { return reg >= kXmm0; }

// Each register is one unit.
template <typename... Regs>
constexpr Units UnitsOf(Regs... regs) {
  return ((Units{1} << IndexOf(regs)) | ...);
}

inline constexpr RegisterFile::Register kRegisters[] = {
    {"rax", UnitsOf(kRax)},
    {"rcx", UnitsOf(kRcx)},
    {"rdx", UnitsOf(kRdx)},
    {"rbx", UnitsOf(kRbx)},
    {"rsp", UnitsOf(kRsp)},
    {"rbp", UnitsOf(kRbp)},
    {"rsi", UnitsOf(kRsi)},
    {"rdi", UnitsOf(kRdi)},
    {"r8", UnitsOf(kR8)},
    {"r9", UnitsOf(kR9)},
    {"r10", UnitsOf(kR10)},
    {"r11", UnitsOf(kR11)},
    {"r12", UnitsOf(kR12)},
    {"r13", UnitsOf(kR13)},
    {"r14", UnitsOf(kR14)},
    {"r15", UnitsOf(kR15)},
    {"xmm0", UnitsOf(kXmm0), kXmm},
    {"xmm1", UnitsOf(kXmm1), kXmm},
    {"xmm2", UnitsOf(kXmm2), kXmm},
    {"xmm3", UnitsOf(kXmm3), kXmm},
    {"xmm4", UnitsOf(kXmm4), kXmm},
    {"xmm5", UnitsOf(kXmm5), kXmm},
    {"xmm6", UnitsOf(kXmm6), kXmm},
    {"xmm7", UnitsOf(kXmm7), kXmm},
    {"xmm8", UnitsOf(kXmm8), kXmm},
    {"xmm9", UnitsOf(kXmm9), kXmm},
    {"xmm10", UnitsOf(kXmm10), kXmm},
    {"xmm11", UnitsOf(kXmm11), kXmm},
    {"xmm12", UnitsOf(kXmm12), kXmm},
    {"xmm13", UnitsOf(kXmm13), kXmm},
    {"xmm14", UnitsOf(kXmm14), kXmm},
    {"xmm15", UnitsOf(kXmm15), kXmm},
};

// Of the callee-saved registers, r12, r13 and rbp come last: as a base, each costs a byte more.
inline constexpr Reg kGprOrder[] = {kRax, kRcx, kRdx, kRsi, kRdi, kR8,  kR9, kR10,
                                    kR11, kRbx, kR14, kR15, kR12, kR13, kRbp};
inline constexpr Reg kXmmOrder[] = {kXmm0, kXmm1, kXmm2,  kXmm3,  kXmm4,  kXmm5,  kXmm6,  kXmm7,
                                    kXmm8, kXmm9, kXmm10, kXmm11, kXmm12, kXmm13, kXmm14, kXmm15};

inline constexpr RegisterFile::Class kRegisterClasses[] = {
    {kGprOrder, Units{0xffff} & ~UnitsOf(kRsp), 8},
    {kXmmOrder, Units{0xffff} << IndexOf(kXmm0), 16},
};

// With AVX, each xmm register is the lower half of a ymm register, and goes by the same Reg.
inline constexpr RegisterFile::Class kAvxRegisterClasses[] = {
    kRegisterClasses[0], {kXmmOrder, kRegisterClasses[1].units, 32}};

constexpr uint16_t DwarfNumber(Reg reg) {
  constexpr uint16_t kLegacy[] = {0, 2, 1, 3, 7, 6, 4, 5};
  return IndexOf(reg) < 8 ? kLegacy[IndexOf(reg)] : IndexOf(reg) + (IsXmm(reg) ? 1 : 0);
}

inline constexpr RegisterFile kRegisterFile = {
    .registers = kRegisters,
    .classes = kRegisterClasses,
    .callee_saved = UnitsOf(kRbx, kRbp, kR12, kR13, kR14, kR15),
    .dwarf = [](Reg reg) { return DwarfRegister{DwarfNumber(reg)}; },
};

inline constexpr RegisterFile kAvxRegisterFile = {kRegisters, kAvxRegisterClasses,
                                                  kRegisterFile.callee_saved, kRegisterFile.dwarf};

// Numbered as encoded, so each stands beside its negation.
enum class Condition : uint8_t {
  // clang-format off
  kOverflow,     kNoOverflow,
  kBelow,        kAboveOrEqual,  // Also carry and no carry.
  kEqual,        kNotEqual,
  kBelowOrEqual, kAbove,
  kSign,         kNoSign,
  kParity,       kNoParity,
  kLess,         kGreaterOrEqual,
  kLessOrEqual,  kGreater,
  // clang-format on
};

constexpr Condition Negated(Condition condition) {
  return static_cast<Condition>(IndexOf(condition) ^ 1);
}

// The condition that gives the same answer once a comparison's operands are exchanged.
constexpr Condition Swapped(Condition condition) {
  switch (condition) {
    case Condition::kBelow: return Condition::kAbove;
    case Condition::kAbove: return Condition::kBelow;
    case Condition::kBelowOrEqual: return Condition::kAboveOrEqual;
    case Condition::kAboveOrEqual: return Condition::kBelowOrEqual;
    case Condition::kLess: return Condition::kGreater;
    case Condition::kGreater: return Condition::kLess;
    case Condition::kLessOrEqual: return Condition::kGreaterOrEqual;
    case Condition::kGreaterOrEqual: return Condition::kLessOrEqual;
    default: return condition;
  }
}

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_ISA_REGISTERS_H_
