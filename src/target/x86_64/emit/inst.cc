// How the emitter writes one instruction.

#include <algorithm>
#include <utility>

#include "src/machine/select/asm_statement.h"
#include "src/support/check.h"
#include "src/target/x86_64/emit/emitter.h"
#include "src/target/x86_64/isa/pseudo.h"

namespace floe::x86_64 {
namespace {

// How far ahead the emitter looks for readers of the flags.
constexpr size_t kFlagsHorizon = 12;
// And how far back for the last write to a register.
constexpr ptrdiff_t kIdiomHorizon = 12;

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
    case Anchor::kOutgoing: memory = frame_.Locate(address); break;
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

// The generic instructions only carry a value from place to place.
inline void Emitter::EmitGeneric(const MachineInst& inst) {
  if (inst.opcode == Opcode::kNop) return;
  const std::span<const Operand> operands = code_->operands(inst);
  const Reg reg = operands[0].reg;
  if (inst.opcode <= Opcode::kMove) return EmitMove(reg, operands[1].reg, inst.size);
  const bool is_store = inst.opcode == Opcode::kSpill;
  Instr instr = {.opcode = is_store ? kMovMR : kMovRM,
                 .size = inst.size,
                 .regs = {reg},
                 .memory = frame_.Locate(inst.address)};
  if (!IsXmm(reg)) return out_->Emit(instr);
  instr.opcode = XmmAccess(inst.size, is_store);
  Write(instr);
}

void Emitter::EmitInst(const MachineInst& inst, Insts rest) {
  if (inst.opcode < Opcode::kFirstOfTarget) return EmitGeneric(inst);
  Instr instr = Lower(inst);
  switch (inst.opcode) {
    case kAddRR:
    case kAddRI: return EmitAdd(inst, instr);
    case kMovRI:
      if (inst.immediate == 0 && AreFlagsDead(rest)) {
        instr = {.opcode = kXorSelfR, .size = 4, .regs = {instr.regs[0]}};
        flags_ = nullptr;
      }
      break;
    case kCmpRI:
    case kCmpRR:
    case kTestRI:
    case kTestRR:
    case kUcomissRR:
    case kUcomisdRR:
      if (flags_ != nullptr && FlagsAnswer(inst, rest)) return;
      if (inst.opcode == kCmpRI && inst.immediate == 0) {
        instr.opcode = kTestRR;
        instr.regs[1] = instr.regs[0];
      }
      break;
    case kMovzx8RR:
      if (std::exchange(needless_extension_, nullptr) == &inst) return;
      break;
    case kPopcntRR:
    case kPopcntRM:
    case kLzcntRR:
    case kLzcntRM:
    case kTzcntRR:
    case kTzcntRM:
      if (subtarget_->has(kCountsWaitForResult)) BreakFalseDependence(inst, rest);
      break;
    default: break;
  }
  const bool writes_flags = code_->descriptor(inst).has(Descriptor::kWritesFlags);
  if (writes_flags) flags_ = &inst;
  const Encoding& encoding = EncodingOf(instr.opcode);
  if (encoding.sizing == Sizing::kPseudo) return EmitPseudo(inst, instr);
  if (writes_flags && (*code_)[rest.front()].opcode == kSetR && subtarget_->has(kKnowsIdioms)) {
    ClearForSet(inst, rest);
  }
  if (encoding.avx == Encoding::kNoAvx) return out_->Emit(instr);
  // It would wait for whatever last wrote the other lanes. With AVX, its source can give them.
  if (encoding.avx == Encoding::kOtherLanes && !(has_avx_ && IsXmm(instr.regs[1])) &&
      subtarget_->has(kKnowsIdioms)) {
    BreakFalseDependence(inst, rest);
  }
  has_avx_ ? WriteWithAvx(inst, instr) : out_->Emit(instr);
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

void Emitter::EmitAdd(const MachineInst& inst, Instr instr) {
  const Reg result = instr.regs[0];
  Reg first = code_->operands(inst)[1].reg;
  Reg second = inst.opcode == kAddRR ? instr.regs[1] : kNo<Reg>;
  if (second == result) std::swap(first, second);
  if (first != result) {
    const auto displacement = static_cast<int32_t>(inst.immediate);
    return out_->Emit({.opcode = kLeaRM,
                       .size = inst.size,
                       .regs = {result},
                       .memory = {.base = first, .index = second, .displacement = displacement}});
  }
  if (inst.opcode == kAddRR) instr.regs[1] = second;
  if (inst.immediate == 1) instr.opcode = kIncR;
  if (inst.immediate == -1) instr.opcode = kDecR;
  out_->Emit(instr);
  flags_ = &inst;
}

void Emitter::EmitPseudo(const MachineInst& inst, Instr instr) {
  const Reg first = instr.regs[0];
  const Reg second = instr.regs[1];
  switch (inst.opcode) {
    case kBarrier: return;
    case kInlineAsm:
      for (const MachineInst& line : AsmBody(inst)) {
        // It would destroy live values, and the emitter places its own.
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
    case kAlloca: return frame_.EmitAlloca(*out_, first, second, inst.immediate);
    case kReadStackPointer: return EmitOffset(first, kRsp, code_->frame().outgoing_bytes);
    case kWriteStackPointer: return EmitOffset(kRsp, first, -code_->frame().outgoing_bytes);
    case kSetJump: return EmitSetJump(instr.memory);
    case kLongJump: return EmitLongJump();
    default: Bug("no expansion for a pseudo-instruction");
  }
}

// Clears the result's register with a zero idiom, unless the instruction reads that register anyway
// or would find it ready. The flags are free to change, as a count is about to write them.
void Emitter::BreakFalseDependence(const MachineInst& inst, Insts rest) {
  const std::span<const Operand> operands = code_->operands(inst);
  Reg reg = operands.front().reg;
  if (std::ranges::count(operands, reg, &Operand::reg) > 1) return;

  // The body starts with its header, and `inst` stands just before `rest`.
  for (const MachineInstId* id = rest.data() - 2; rest.data() - id < kIdiomHorizon; --id) {
    const MachineInst& earlier = (*code_)[*id];
    if (earlier.opcode == Opcode::kHeader || code_->descriptor(earlier).has(Descriptor::kCalls))
      break;
    const std::span<const Operand> its = code_->operands(earlier);
    const auto writes = [&](const Operand& other) { return !other.is_use() && other.reg == reg; };
    if (std::ranges::none_of(its, writes)) continue;
    const Idiom idiom = subtarget_->IdiomOf(*code_, earlier);
    if (idiom == Idiom::kNone) break;
    if (idiom != Idiom::kMove) return;
    reg = its[1].reg;
  }
  const Reg result = operands.front().reg;
  Write({.opcode = IsXmm(result) ? kXorpsSelfR : kXorSelfR, .size = 4, .regs = {result}});
}

// The setcc that starts `rest` keeps all but a byte of its register, and so would wait for whatever
// last wrote that. The zero idiom changes the flags, so it goes before the comparison.
void Emitter::ClearForSet(const MachineInst& compare, Insts rest) {
  const Reg reg = code_->operands((*code_)[rest[0]]).front().reg;
  const auto reads_another = [&](const Operand& its) { return its.is_use() && its.reg != reg; };
  if (code_->descriptor(compare).has(Descriptor::kReadsFlags) ||
      !std::ranges::all_of(code_->operands(compare), reads_another)) {
    return;
  }
  out_->Emit({.opcode = kXorSelfR, .size = 4, .regs = {reg}});
  const MachineInst& after = (*code_)[rest[1]];
  if (after.opcode == kMovzx8RR &&
      std::ranges::count(code_->operands(after), reg, &Operand::reg) == 2) {
    needless_extension_ = &after;
  }
}

bool Emitter::AreFlagsDead(Insts rest) const {
  for (const MachineInstId id : rest.first(std::min(rest.size(), kFlagsHorizon))) {
    const Descriptor& descriptor = code_->descriptor((*code_)[id]);
    if (descriptor.has(Descriptor::kReadsFlags)) return false;
    if (descriptor.has(Descriptor::kWritesFlags | Descriptor::kTerminates)) return true;
  }
  return false;
}

// Whether the flags, as they stand, would tell the comparison's readers the same.
bool Emitter::FlagsAnswer(const MachineInst& compare, Insts rest) const {
  const MachineInst& last = *flags_;
  if (last.size != compare.size) return false;
  const std::span<const Operand> compared = code_->operands(compare);
  if (last.opcode == compare.opcode) {
    return last.immediate == compare.immediate &&
           std::ranges::equal(code_->operands(last), compared, {}, &Operand::vreg, &Operand::vreg);
  }

  // Arithmetic compares its own result with zero.
  if (compare.opcode != kCmpRI || compare.immediate != 0 || last.num_operands == 0 ||
      code_->operands(last).front().vreg != compared.front().vreg) {
    return false;
  }
  constexpr Opcode kLogic[] = {kAndRR, kAndRI, kAndRM, kOrRR, kOrRI, kOrRM, kXorRR, kXorRI, kXorRM};
  constexpr Opcode kSums[] = {kAddRR, kAddRI, kAddRM, kSubRR, kSubRI, kSubRM, kNegR};
  if (std::ranges::count(kLogic, last.opcode) != 0) return true;
  if (std::ranges::count(kSums, last.opcode) == 0) return false;

  // A sum leaves its own carry and overflow, so only zero and sign are right.
  for (const MachineInstId id : rest.first(std::min(rest.size(), kFlagsHorizon))) {
    const Descriptor& descriptor = code_->descriptor((*code_)[id]);
    if (descriptor.has(Descriptor::kReadsFlags)) {
      const auto holds = static_cast<Condition>((*code_)[id].condition & ~1);
      if (holds != Condition::kEqual && holds != Condition::kSign) return false;
    }
    if (descriptor.has(Descriptor::kWritesFlags | Descriptor::kTerminates)) return true;
  }
  return false;
}

}  // namespace floe::x86_64
