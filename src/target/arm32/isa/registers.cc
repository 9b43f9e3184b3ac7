#include "src/target/arm32/isa/registers.h"

#include <algorithm>
#include <array>
#include <string_view>

namespace floe::arm32 {
namespace {

constexpr RegClass ClassOf(Reg reg) {
  if (IsCore(reg)) return kCore;
  if (IsSingle(reg)) return kSingle;
  return IsDouble(reg) ? kDouble : kQuad;
}

constexpr auto kNames = [] {
  std::array<std::array<char, 4>, kNumRegs> names = {};
  for (unsigned i = 0; i < kNumRegs; ++i) {
    const auto reg = static_cast<Reg>(i);
    char* next = names[i].data();
    *next++ = "rsdq"[IndexOf(ClassOf(reg))];
    if (NumberOf(reg) >= 10) *next++ = static_cast<char>('0' + NumberOf(reg) / 10);
    *next = static_cast<char>('0' + NumberOf(reg) % 10);
  }
  names[IndexOf(kIp)] = {"ip"};
  names[IndexOf(kSp)] = {"sp"};
  names[IndexOf(kLr)] = {"lr"};
  names[IndexOf(kPc)] = {"pc"};
  return names;
}();

constexpr auto kRegisters = [] {
  std::array<RegisterFile::Register, kNumRegs> registers = {};
  for (unsigned i = 0; i < kNumRegs; ++i) {
    const auto reg = static_cast<Reg>(i);
    registers[i] = {kNames[i].data(), UnitsOf(reg), ClassOf(reg)};
  }
  return registers;
}();

// With `upper_first`, the bank's upper half comes ahead of the callee-saved quarter below it.
template <size_t kSize>
constexpr std::array<Reg, kSize> Order(Reg (*bank)(unsigned), bool upper_first) {
  std::array<Reg, kSize> order = {};
  for (unsigned i = 0; i < kSize; ++i) order[i] = bank(i);
  if (upper_first) std::rotate(order.begin() + kSize / 4, order.begin() + kSize / 2, order.end());
  return order;
}

constexpr Reg kCoreOrder[] = {kR0, kR1, kR2, kR3, kLr, kR4, kR5, kR6, kR7, kR8, kR9, kR10, kR11};
constexpr auto kSingleOrder = Order<32>(S, false);
constexpr auto kDoubleOrder = Order<32>(D, true);
constexpr auto kQuadOrder = Order<16>(Q, true);

constexpr RegisterFile::Class kClasses[] = {
    {kCoreOrder, kCoreUnits & ~UnitsOf(kIp, kSp, kPc), 4},
    {kSingleOrder, kSingleUnits, 4},
    {kDoubleOrder, kSingleUnits | kUpperDoubleUnits, 8},
    {kQuadOrder, kSingleUnits | kUpperDoubleUnits, 16},
};

// The numbers of the single registers are obsolescent, but GCC gives them too.
DwarfRegister AsDwarf(Reg reg) {
  constexpr unsigned kFirstSingle = 64;
  constexpr unsigned kFirstDouble = 256;
  if (IsQuad(reg)) return {AsDwarf(HalfOf(reg, 0)).number, 8};
  const unsigned first = IsCore(reg) ? 0 : IsSingle(reg) ? kFirstSingle : kFirstDouble;
  return {static_cast<uint16_t>(first + NumberOf(reg))};
}

}  // namespace

constexpr RegisterFile kRegisterFile = {
    .registers = kRegisters,
    .classes = kClasses,
    .callee_saved = UnitsOf(kR4, kR5, kR6, kR7, kR8, kR9, kR10, kR11, Q(4), Q(5), Q(6), Q(7)),
    .dwarf = AsDwarf,
};

}  // namespace floe::arm32
