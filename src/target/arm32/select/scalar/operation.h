// Data-processing instructions, and their flexible last source.

#ifndef FLOE_SRC_TARGET_ARM32_SELECT_SCALAR_OPERATION_H_
#define FLOE_SRC_TARGET_ARM32_SELECT_SCALAR_OPERATION_H_

#include <cstdint>

#include "src/target/arm32/select/context.h"

namespace floe::arm32 {

// The last source of a data-processing instruction.
struct Source {
  static Source Immediate(uint32_t value) { return {.immediate = value}; }
  static Source Shifted(VReg reg, Shift shift, unsigned count) {
    return {.reg = reg, .immediate = ShiftBy(shift, count)};
  }
  static Source Plain(VReg reg) { return {.reg = reg}; }

  VReg reg = kNo<VReg>;
  VReg count = kNo<VReg>;
  uint32_t immediate = 0;
};

// A data-processing instruction that is yet to be emitted, and so may still be predicated or made
// to set the flags.
struct Operation {
  Opcode opcode;  // The plain form with an immediate.
  VReg first;     // None for a move.
  Source source;
};

// Leaves out those of `leading` that are none.
MachineInst& EmitData(Context& s, Opcode with_immediate, VRegs leading, const Source& source);
// Emits the operation, into a new register.
VReg Compute(Context& s, const Operation& operation);
bool IsFoldableShift(const Context& s, Value value);
// For a shift or a rotation.
Source ShiftedSource(Context& s, Inst shift);
// An immediate or a shifted register where that is free, and otherwise a plain register.
Source SourceOf(Context& s, Value value);
Source SourceOf(Context& s, uint32_t constant);
// It may exchange the operands, or take the form's complement for a negated or inverted constant.
Operation Binary(Context& s, Opcode opcode, Value a, Value b);
Operation MoveOf(Context& s, Value value);
// For an operation that one data-processing instruction does.
Operation OperationOf(Context& s, Inst inst);
VReg AddConstant(Context& s, VReg augend, uint32_t addend);

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_SELECT_SCALAR_OPERATION_H_
