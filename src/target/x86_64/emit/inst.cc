// How the emitter writes one instruction.

#include "src/machine/select/asm_statement.h"
#include "src/target/x86_64/emit/emitter.h"
#include "src/target/x86_64/isa/pseudo.h"

namespace floe::x86_64 {
namespace {

Opcode XmmAccess(unsigned size, bool is_store) {
  if (size == 4) return is_store ? kMovssMR : kMovssRM;
  if (size == 8) return is_store ? kMovsdMR : kMovsdRM;
  // The frame may be aligned to no more than 16.
  if (size == 32) return is_store ? kMovupsMR : kMovupsRM;
  return is_store ? kMovapsMR : kMovapsRM;
}

}  // namespace

MemoryOperand Emitter::Locate(const MachineInst& inst) const {
  const Address& address = inst.address;
  MemoryOperand memory = {.displacement = address.displacement};
  switch (address.anchor) {
    case Anchor::kNone: memory.in_region = policy_.is_sandboxed() && inst.opcode != kLeaRM; break;
    case Anchor::kSlot:
    case Anchor::kIncoming:
    case Anchor::kOutgoing: memory = InFrame(address); break;
    case Anchor::kPool: return MemoryOperand::At(pool_labels_[address.id], address.displacement);
    case Anchor::kTable: return MemoryOperand::At(table_labels_[address.id]);
    case Anchor::kLabel:
      return MemoryOperand::At(LabelOf(LabelId{address.id}), address.displacement);
    default: memory = MemoryOperand::At(address.anchor, SymbolId{address.id}, address.displacement);
  }
  const std::span<const Operand> registers = code_->operands(inst).last(address.num_registers());
  if (address.has_base) memory.base = registers.front().reg;
  if (address.scale != 0) {
    memory.index = registers.back().reg;
    memory.scale = address.scale;
  }
  return memory;
}

Instr Emitter::Lower(const MachineInst& inst) const {
  Instr instr = {.opcode = inst.opcode,
                 .size = inst.size,
                 .condition = static_cast<Condition>(inst.condition),
                 .immediate = inst.immediate};
  const std::span<const Operand> operands = code_->operands(inst);
  size_t tied_use = operands.size();
  Reg* next = instr.regs;
  for (size_t i = 0, end = operands.size() - inst.address.num_registers(); i < end; ++i) {
    const Operand& operand = operands[i];
    if (operand.rule.role == Role::kTiedDef) tied_use = operand.rule.tied;
    if (i != tied_use && operand.rule.fixed == kNo<Reg> && operand.reg != kNo<Reg>)
      *next++ = operand.reg;
  }
  if (code_->descriptor(inst).has(Descriptor::kHasAddress)) instr.memory = Locate(inst);
  return instr;
}

// The generic instructions that have operands only carry a value from place to place.
[[gnu::always_inline]] inline void Emitter::EmitGeneric(const MachineInst& inst) {
  if (inst.opcode == Opcode::kNop) return;
  if (inst.num_operands == 0) return EmitMarker(inst.opcode);
  const std::span<const Operand> operands = code_->operands(inst);
  const Reg reg = operands[0].reg;
  if (inst.opcode == Opcode::kCopy || inst.opcode == Opcode::kMove)
    return EmitMove(reg, operands[1].reg, inst.size);
  const bool is_store = inst.opcode == Opcode::kSpill;
  Instr instr = {.opcode = is_store ? kMovMR : kMovRM,
                 .size = inst.size,
                 .regs = {reg},
                 .memory = InFrame(inst.address)};
  if (!IsXmm(reg)) return out_->Emit(instr);
  instr.opcode = XmmAccess(inst.size, is_store);
  Write(instr);
}

void Emitter::EmitInst(const MachineInst& inst) {
  if (inst.opcode < Opcode::kFirstOfTarget) return EmitGeneric(inst);
  Instr instr = Lower(inst);
  const Encoding& encoding = EncodingOf(inst.opcode);
  if (encoding.sizing == Sizing::kPseudo) return EmitPseudo(inst, instr);
  if (inst.opcode == kAddRR || inst.opcode == kAddRI) Tie(inst, instr);
  has_avx_&& encoding.avx != Encoding::kNoAvx ? WriteWithAvx(inst, instr) : out_->Emit(instr);
}

void Emitter::EmitMove(Reg to, Reg from, unsigned size) {
  if (to == from) return;
  Write({.opcode = IsXmm(to) ? kMovapsRR : kMovRR,
         .size = static_cast<uint8_t>(size),
         .regs = {to, from}});
}

// Leaves the flags alone.
void Emitter::EmitOffset(Reg to, Reg from, int32_t offset) {
  if (offset == 0) return EmitMove(to, from, 8);
  out_->Emit({.opcode = kLeaRM, .regs = {to}, .memory = MemoryOperand::At(from, offset)});
}

// The allocator may leave an addition's first source in another register than its result.
void Emitter::Tie(const MachineInst& add, Instr& instr) {
  const Reg first = code_->operands(add)[1].reg;
  if (add.opcode == kAddRR && instr.regs[1] == instr.regs[0]) {
    instr.regs[1] = first;
  } else {
    EmitMove(instr.regs[0], first, add.size);
  }
}

void Emitter::EmitPseudo(const MachineInst& inst, Instr instr) {
  const Reg first = instr.regs[0];
  const Reg second = instr.regs[1];
  switch (inst.opcode) {
    case kBarrier: return;
    case kInlineAsm:
      for (const MachineInst& line : AsmBody(inst)) {
        // It would destroy live values, and clear-upper-lanes places its own.
        if (line.opcode == kVzeroupper) continue;
        line.opcode == kAlign ? out_->Align(line.immediate, line.size) : out_->Emit(Lower(line));
      }
      return;
    case kCallSymbol:
      if (inst.address.anchor == Anchor::kSymbol)
        return out_->CallSymbol(SymbolId{inst.address.id});
      return out_->Emit({.opcode = kCallM, .memory = instr.memory});
    case kTableCall:
      EmitLookUp(inst);
      return out_->Emit({.opcode = kCallR, .regs = {kTailCallTarget}});
    case kTlsCall:
      return out_->CallForTlsAddress(SymbolId{inst.address.id},
                                     static_cast<SymbolId>(inst.immediate),
                                     module_flags().avoids_plt && policy_.is_for_linker());
    case kThreadPointer:
      return out_->Emit({.opcode = kMovRM, .regs = {first}, .memory = {.in_fs = true}});
    case kSegmentLoad:
      (inst.immediate != 0 ? instr.memory.in_gs : instr.memory.in_fs) = true;
      return out_->Emit({.opcode = kMovRM, .regs = {first}, .memory = instr.memory});
    case kFarGotAddress: {
      const bool is_entry = inst.address.anchor == Anchor::kGot;
      out_->LoadDistanceFromGot(first, SymbolId{inst.address.id}, is_entry);
      out_->Emit({.opcode = is_entry ? kMovRM : kLeaRM,
                  .regs = {first},
                  .memory = {.base = kGotBase, .index = first}});
      return EmitOffset(first, first, inst.immediate);
    }
    case kLargeAddress:
      out_->Emit({.opcode = kLeaRM, .regs = {first}, .memory = instr.memory});
      instr.memory = MemoryOperand::At(first);
      [[fallthrough]];
    case kFarAddress:
      out_->Emit({.opcode = kMovRM, .regs = {first}, .memory = instr.memory});
      return EmitOffset(first, first, inst.immediate);
    case kMoveXmmIf: {
      const CodeLabel done = out_->NewLabel();
      out_->JumpIf(Negated(instr.condition), done);
      EmitMove(first, second, inst.size);
      return out_->Bind(done);
    }
    case kAtomicLoop: {
      const CodeLabel retry = out_->NewLabel();
      out_->Bind(retry);
      EmitMove(first, kRax, 8);
      out_->Emit({.opcode = static_cast<Opcode>(inst.immediate), .regs = {first, second}});
      out_->Emit(
          {.opcode = kLockCmpxchgMR, .size = inst.size, .regs = {first}, .memory = instr.memory});
      return out_->JumpIf(Condition::kNotEqual, retry);
    }
    case kReadStackPointer: return EmitOffset(first, kRsp, code_->frame().outgoing_bytes);
    case kWriteStackPointer: return EmitOffset(kRsp, first, -code_->frame().outgoing_bytes);
    case kSetJump: return EmitSetJump(instr.memory);
    case kLongJump: return EmitLongJump();
    case kProbe: return EmitProbe(static_cast<Probe>(inst.immediate));
    default: return EmitFramePseudo(instr);
  }
}

}  // namespace floe::x86_64
