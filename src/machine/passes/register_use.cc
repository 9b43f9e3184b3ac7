#include "src/machine/passes/register_use.h"

namespace floe {

Units RegistersOf(const MachineCfg& code, const MachineInst& inst) {
  Units units = 0;
  for (const Operand& operand : code.operands(inst)) {
    if (operand.reg != kNo<Reg>) units |= code.registers().units(operand.reg);
  }
  return units;
}

Units RegistersUsed(const MachineCfg& code) {
  Units units = 0;
  for (const Placement& placement : code.layout()) {
    bool is_in_prologue = false;
    for (const MachineInstId id : code.body(placement.node)) {
      const MachineInst& inst = code[id];
      if (inst.opcode == Opcode::kPrologue) is_in_prologue = true;
      if (inst.opcode == Opcode::kPrologueEnd) is_in_prologue = false;
      if (!is_in_prologue) units |= RegistersOf(code, inst);
    }
  }
  return units;
}

Units RegistersToZero(const MachineCfg& code, Units arguments, Units scratch) {
  const FunctionAttributes& attributes = code.cfg().attributes();
  const ZeroedRegisters wanted = attributes.zeroed;
  if (!wanted.any || attributes.saves_all_registers) return 0;
  const RegisterFile& registers = code.registers();
  Units units = scratch;
  for (const RegisterFile::Class& its :
       registers.classes.first(wanted.only_integers ? 1 : registers.classes.size())) {
    units |= its.units;
  }
  if (wanted.only_used) units &= RegistersUsed(code) | scratch;
  if (wanted.only_arguments) units &= arguments;
  return units & ~registers.callee_saved & ~code.frame().reserved;
}

}  // namespace floe
