// How the emitter lowers one instruction.

#include <cstddef>

#include "src/machine/confinement.h"
#include "src/machine/select/asm_statement.h"
#include "src/support/check.h"
#include "src/target/arm32/emit/emitter.h"
#include "src/target/arm32/emit/expansions.h"
#include "src/target/arm32/isa/frame_registers.h"

namespace floe::arm32 {
namespace {

// The buffer that GCC and LLVM share for __builtin_setjmp.
constexpr MemoryOperand kFramePointerField = {kR0, 0};
constexpr MemoryOperand kResumeField = {kR0, 4};
constexpr MemoryOperand kStackPointerField = {kR0, 8};

bool IsInFrame(Anchor anchor) { return anchor >= Anchor::kSlot && anchor <= Anchor::kOutgoing; }

// An instruction of inline assembly, whose registers are in the order of the text.
Instr AsWritten(const MachineInst& line, std::span<const Operand> operands) {
  const Encoding& encoding = EncodingOf(line.opcode);
  Instr instr = Instr::Of(line.opcode, {}, line.immediate).Sized(line.size);
  for (unsigned i = 0; i < encoding.num_regs; ++i) instr.regs[i] = operands[i].reg;
  if (encoding.has_address()) instr.base = operands.back().reg;
  return instr;
}

}  // namespace

void Emitter::LowerInst(const MachineInst& inst) {
  IsPseudo(inst.opcode) ? LowerPseudo(inst) : LowerReal(inst);
}

void Emitter::LowerReal(const MachineInst& inst) {
  const Encoding& encoding = EncodingOf(inst.opcode);
  const std::span<const Operand> operands = code_->operands(inst);
  Instr instr = {
      .opcode = inst.opcode, .size = inst.size, .immediate = static_cast<uint32_t>(inst.immediate)};
  for (unsigned i = 0; i < encoding.num_regs; ++i) {
    const int8_t place = encoding.regs[i].operand;
    instr.regs[i] = place < 0 ? operands.back().reg : operands[place].reg;
  }
  if (encoding.has_address()) return LowerAccess(inst, instr);
  if (TakesPartsOfRegisters(encoding.detail) || Has(inst.opcode, FormTrait::kLong))
    return AddOnLanes(list_, instr);
  if (code_->descriptor(inst).has(Descriptor::kHasCondition))
    return list_.AddIf(ConditionOf(inst), instr);

  list_.Add(instr);
  if (inst.opcode == kVcmp || inst.opcode == kVcmpZero) list_.Add(kVmrs);
}

void Emitter::LowerAccess(const MachineInst& inst, const Instr& instr) {
  const MemoryOperand memory = Guard(inst, inst.opcode);
  if (EncodingOf(inst.opcode).indexing != Indexing::kOffset) return list_.Add(instr.At(memory));
  if (inst.opcode == kVldr) return list_.Load(instr.regs[0], memory);
  if (inst.opcode == kVstr) return list_.Store(instr.regs[0], memory);
  list_.Access(instr, memory);
}

void Emitter::LowerMultiple(const MachineInst& inst) {
  const MemoryOperand memory = Guard(inst, kLdr);
  Check(memory.displacement == 0 || memory.displacement == 4, "ldm and stm have no offset");
  uint32_t registers = 0;
  for (const Operand& operand :
       code_->operands(inst).first(inst.num_operands - inst.address.num_registers())) {
    registers |= UnitsOf(operand.reg);
  }
  const Opcode at_base = inst.opcode == kLoadMultiple ? kLdm : kStm;
  const Opcode past_base = inst.opcode == kLoadMultiple ? kLdmib : kStmib;
  list_.Add(memory.displacement == 0 ? at_base : past_base, {memory.base}, registers);
}

// The instruction's address. In a sandbox it is confined, in a form that `access` can encode.
MemoryOperand Emitter::Guard(const MachineInst& inst, Opcode access) {
  const bool is_guarded = policy_.is_sandboxed() && inst.address.has_base;
  return is_guarded ? list_.Confine(access, Locate(inst), policy_.region_bits) : Locate(inst);
}

void Emitter::LowerPseudo(const MachineInst& inst) {
  const std::span<const Operand> operands = code_->operands(inst);
  const auto reg = [&](size_t i) { return operands[i].reg; };
  switch (inst.opcode) {
    case Opcode::kNop: return;
    case kBarrier: return list_.Fence();
    case kInlineAsm:
      for (const MachineInst& line : AsmBody(inst)) {
        if (line.opcode != Opcode::kNop) list_.Add(AsWritten(line, code_->operands(line)));
      }
      return list_.Fence();
    case Opcode::kCopy:
    case Opcode::kMove: return list_.Move(reg(0), reg(1));
    case Opcode::kSpill: return list_.Store(reg(0), Locate(inst));
    case Opcode::kReload: return list_.Load(reg(0), Locate(inst));
    case kLoadMultiple:
    case kStoreMultiple: return LowerMultiple(inst);
    case kConstant: return list_.LoadConstant(reg(0), inst.immediate);
    case kQuadConstant: {
      const PoolEntry& entry = code_->pool()[PoolId{inst.address.id}];
      const uint64_t low = entry.words[0], high = entry.words[1];
      if (low == high) return list_.LoadConstant(reg(0), low);
      list_.LoadConstant(HalfOf(reg(0), 0), low);
      return list_.LoadConstant(HalfOf(reg(0), 1), high);
    }
    case kLoadAddress: return LowerAddress(inst, reg(0));
    case kCallSymbol: return list_.Add({.opcode = kCallSymbol, .id = inst.address.id});
    case kTableCall: LookUp(inst); return list_.Add(kBlx, {kIp});
    case kTlsCall:
      list_.Add({.opcode = kLoadAddress,
                 .regs = {kR0},
                 .anchor = kTlsIndexAnchor,
                 .id = inst.address.id});
      list_.Add({.opcode = kCallSymbol, .id = static_cast<uint32_t>(inst.immediate)});
      return list_.AddOffset(kR0, kR0, inst.address.displacement);
    case kVmovIf: return list_.Move(reg(0), reg(2), ConditionOf(inst));
    case kReadStackPointer: return list_.AddOffset(reg(0), kSp, code_->frame().outgoing_bytes);
    case kWriteStackPointer: return list_.AddOffset(kSp, reg(0), -code_->frame().outgoing_bytes);
    case kSetJump: return LowerSetJump(Locate(inst));
    case kLongJump: return LowerLongJump();
    case kProbe: return LowerProbe(static_cast<Probe>(inst.immediate));
    case kReadFramePointer: return list_.Move(reg(0), kFramePointer);
    default:
      if (!LowerFramePseudo(inst)) Expand(list_, inst, operands, policy_.region_bits);
  }
}

void Emitter::LowerAddress(const MachineInst& inst, Reg result) {
  const Address& address = inst.address;
  if (address.anchor == Anchor::kNone || IsInFrame(address.anchor)) {
    return list_.LoadAddress(result, Locate(inst));
  }
  const bool is_loaded = address.anchor == Anchor::kGot || address.anchor == Anchor::kTlsGot;
  list_.Add({.opcode = kLoadAddress,
             .regs = {result},
             .anchor = address.anchor,
             .immediate = static_cast<uint32_t>(is_loaded ? 0 : address.displacement),
             .id = address.anchor == Anchor::kLabel ? IndexOf(LabelOf(LabelId{address.id}))
                                                    : address.id});
  if (is_loaded) list_.AddOffset(result, result, address.displacement);
}

MemoryOperand Emitter::Locate(const MachineInst& inst) const {
  const Address& address = inst.address;
  Check(address.has_base ? address.anchor == Anchor::kNone : IsInFrame(address.anchor),
        "an address needs either a base or a place in the frame");
  const std::span<const Operand> registers = code_->operands(inst).last(address.num_registers());
  MemoryOperand memory = address.has_base
                             ? MemoryOperand{registers.front().reg, address.displacement}
                             : InFrame(address);
  if (address.scale != 0) {
    memory.index = registers.back().reg;
    memory.scale = address.scale;
  }
  return memory;
}

// ----- __builtin_setjmp and __builtin_longjmp, whose buffer is at r0 -----

void Emitter::LowerSetJump(const MemoryOperand& kept) {
  const auto transfer_kept = [&](auto transfer_double, Opcode transfer_words) {
    // The frame makes its own again, and the program's own keeps its latest value.
    const Units wanted = ~code_->frame().reserved;
    MemoryOperand place = kept;
    for (unsigned number = 8; number < 16; ++number) {
      if ((UnitsOf(D(number)) & ~wanted) != 0) continue;
      (list_.*transfer_double)(D(number), place);
      place.displacement += 8;
    }
    const uint32_t words = UnitsOf(kR4, kR5, kR6, kR7, kR8, kR9, kR10) & wanted;
    if (words == 0) return;
    list_.LoadAddress(kIp, place);
    list_.Add(transfer_words, {kIp}, words);
  };
  const CodeLabel resume = list_.NewLabel(), done = list_.NewLabel();
  transfer_kept(&InstrList::Store, kStm);
  list_.Add(
      {.opcode = kLoadAddress, .regs = {kR1}, .anchor = Anchor::kLabel, .id = IndexOf(resume)});
  list_.Store(kR1, kResumeField);
  list_.LoadConstant(kR0, 0);
  list_.Add(Instr::To(kLoopBranch, done));

  list_.Bind(resume);
  list_.AddOffset(kSp, kSp, -code_->frame().outgoing_bytes);
  RestoreBasePointer();
  transfer_kept(&InstrList::Load, kLdm);
  list_.LoadConstant(kR0, 1);
  list_.Bind(done);
}

// Thumb code has its frame pointer in r7. The buffer may lie in the part of the stack that is given
// up, so sp changes last.
void Emitter::LowerLongJump() {
  list_.Load(kFramePointer, kFramePointerField);
  list_.Move(kR7, kFramePointer);
  list_.Load(kR1, kResumeField);
  list_.Load(kSp, kStackPointerField);
  list_.Add(kBx, {kR1});
}

// ----- A sandbox's checks -----

// Turns the index in lr into the function's address in ip.
void Emitter::LookUp(const MachineInst& call) {
  CheckBelow(kLr, policy_.table_size);
  list_.Add(
      {.opcode = kLoadAddress, .regs = {kIp}, .anchor = Anchor::kSymbol, .id = call.address.id});
  list_.LoadAddress(kIp, {.base = kIp, .index = kLr, .scale = sizeof(FunctionTableEntry)});
  list_.Add(Instr::Of(kLdr, {kLr}, {kIp, offsetof(FunctionTableEntry, signature_number)}));
  list_.AddOffset(kLr, kLr, -call.address.displacement);
  list_.Add(kCmpRI, {kLr}, 0);
  TrapIf(Condition::kNotEqual);
  list_.Add(Instr::Of(kLdr, {kLr}, {.base = kIp}));
  list_.Add(kAddRR, {kIp, kIp, kLr});
}

void Emitter::CheckBelow(Reg index, uint32_t size) {
  list_.LoadConstant(kIp, size);
  list_.Add(kCmpRR, {index, kIp});
  TrapIf(Condition::kAboveOrEqual);
}

void Emitter::TrapIf(Condition condition) {
  if (trap_ == kNo<CodeLabel>) trap_ = list_.NewLabel();
  list_.Add(Instr::To(kBranch, trap_).If(condition));
}

}  // namespace floe::arm32
