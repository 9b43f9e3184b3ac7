// How a target describes its registers.

#ifndef FLOE_SRC_MACHINE_IR_REGISTERS_H_
#define FLOE_SRC_MACHINE_IR_REGISTERS_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "src/support/id.h"

namespace floe {

// A physical register, numbered by its target.
enum class Reg : uint8_t {};
inline constexpr unsigned kMaxRegs = 128;

// A set of units, the pieces that registers are made of. Two registers overlap exactly when their
// units do, so ARM's S, D and Q registers need no special case.
using Units = uint64_t;
inline constexpr unsigned kMaxUnits = 64;

// An index into RegisterFile::classes. The first holds the integers.
enum class RegClass : uint8_t {};

// What a debugger calls a register.
struct DwarfRegister {
  uint16_t number;
  uint8_t half_bytes = 0;  // If it has no number of its own, and is this one and the next.
};

struct RegisterFile {
  struct Register {
    std::string_view name;
    Units units;
    RegClass reg_class = {};
  };
  struct Class {
    // The order of preference: those that a call clobbers come first.
    std::span<const Reg> order;
    Units units;
    uint8_t bytes;
  };

  Units units(Reg reg) const { return registers[IndexOf(reg)].units; }
  bool Holds(RegClass id, Reg reg) const { return registers[IndexOf(reg)].reg_class == id; }
  const Class& operator[](RegClass id) const { return classes[IndexOf(id)]; }

  std::span<const Register> registers;
  std::span<const Class> classes;
  Units callee_saved;
  DwarfRegister (*dwarf)(Reg reg) = nullptr;
};

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_IR_REGISTERS_H_
