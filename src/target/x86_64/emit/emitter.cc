// The emitter's walk over the layout: labels, branches, exits and data.

#include "src/target/x86_64/emit/emitter.h"

#include <cstddef>
#include <utility>

#include "src/machine/confinement.h"
#include "src/support/bits.h"
#include "src/target/x86_64/isa/pseudo.h"
#include "src/target/x86_64/subtarget.h"

namespace floe::x86_64 {
namespace {

constexpr unsigned kLoopAlignLog2 = 4;
constexpr uint32_t kReturnAddressBytes = 8;

}  // namespace

void Emitter::Run(const MachineCfg& code, const Subtarget& subtarget, CodeOutput output) {
  trace_.clear();
  Assembler out(output, print_, policy_.is_sandboxed() ? &trace_ : nullptr);
  BeginWalk(code, out);
  out_ = &out;
  table_labels_ = out.NewLabels(code.nodes().size());
  pool_labels_ = out.NewLabels(code.pool().size());
  trap_ = kNo<CodeLabel>;
  has_avx_ = FeaturesOf(subtarget).has(kAvx);

  const std::span<const Placement> layout = code.layout();
  for (size_t i = 0; i < layout.size(); ++i) {
    node_ = layout[i].node;
    next_ = i + 1 < layout.size() ? layout[i + 1].node : kNo<NodeId>;
    if (layout[i].is_aligned) out.Align(kLoopAlignLog2, (1 << kLoopAlignLog2) - 1);
    if (node_ != NodeId::kEntry) BeginNode();
    EmitBody();
    EmitTerminator(layout[i].likelier);
  }
  EmitData();
}

void Emitter::BeginNode() {
  BindNode(node_, *out_);
  out_->NoteEntrance();
}

void Emitter::EmitBody() {
  const Insts body = code_->body(node_);
  const bool has_invokes = code_->has_invokes();
  for (const MachineInstId id : body.subspan(1, body.size() - 2)) {
    const MachineInst& inst = (*code_)[id];
    if (has_invokes && code_->descriptor(inst).has(Descriptor::kCalls)) {
      NoteCall(node_, id == code_->invoked_call(node_), *out_);
    }
    BindDebugLabel(id, *out_);
    EmitInst(inst);
  }
  BindDebugLabel(body.back(), *out_);
}

void Emitter::EmitMarker(Opcode marker) {
  if (marker == Opcode::kPrologue && policy_.is_sandboxed()) GuardStack();
  if (marker == Opcode::kPrologueEnd) BeginNode();
  if (marker != Opcode::kEpilogue) return;
  // A failed check traps with the frame still in place.
  if (const MachineInst& exit = code_->terminator(node_); exit.opcode == kTableTailCall)
    EmitLookUp(exit);
  if (FrameResumes()) out_->Frame(Cfi::RememberState());
}

// Whether code follows this exit, and has a frame to describe.
bool Emitter::FrameResumes() const {
  return (next_ != kNo<NodeId> || trap_ != kNo<CodeLabel>) &&
         code_->frame_layout().depth != kReturnAddressBytes;
}

void Emitter::EmitTerminator(NodeId likelier) {
  const MachineInst& inst = code_->terminator(node_);
  switch (inst.opcode) {
    case Opcode::kJump:
      if (Successor(node_, 0) != next_) out_->Jump(LabelOf(Successor(node_, 0)));
      return;
    case kBranch: return EmitBranch(static_cast<Condition>(inst.condition), likelier);
    case kTableJump: return EmitTableJump(inst);
    case kTableTailCall:
    case kReturn:
    case kTailCallR:
    case kTailCallSymbol: return EmitExit(inst);
    case kUnreachable:
      if (NeedsTrap(node_, kUd2)) out_->Emit({.opcode = kUd2});
      return;
    default: out_->Emit(Lower(inst));
  }
}

void Emitter::EmitBranch(Condition condition, NodeId likelier) {
  NodeId taken = Successor(node_, 0);
  NodeId other = Successor(node_, 1);
  if (taken == next_ || (other != next_ && other == likelier)) {
    std::swap(taken, other);
    condition = Negated(condition);
  }
  if (condition == kUnequalOrUnordered) {
    out_->JumpIf(Condition::kNotEqual, LabelOf(taken));
    condition = Condition::kParity;
  } else if (condition == kEqualAndOrdered) {
    out_->JumpIf(Condition::kNotEqual, LabelOf(other));
    condition = Condition::kNoParity;
  }
  out_->JumpIf(condition, LabelOf(taken));
  if (other != next_) out_->Jump(LabelOf(other));
}

void Emitter::EmitExit(const MachineInst& inst) {
  if (inst.opcode == kReturn) {
    out_->Emit({.opcode = kRet});
  } else if (inst.address.anchor == Anchor::kGot) {
    out_->Emit({.opcode = kJmpM, .memory = Locate(inst)});
  } else if (inst.opcode == kTailCallSymbol) {
    out_->JumpSymbol(SymbolId{inst.address.id});
  } else {
    out_->Emit({.opcode = kJmpR, .regs = {code_->operands(inst).back().reg}});
  }
  if (FrameResumes()) out_->Frame(Cfi::RestoreState());
}

// Turns the index in kTailCallTarget into the function's address.
void Emitter::EmitLookUp(const MachineInst& call) {
  const MemoryOperand table = MemoryOperand::At(Anchor::kSymbol, SymbolId{call.address.id});
  const MemoryOperand entry = {
      .base = kTableEntry, .index = kTailCallTarget, .scale = sizeof(FunctionTableEntry)};
  out_->Emit({.opcode = kCmpRI, .regs = {kTailCallTarget}, .immediate = policy_.table_size});
  TrapIf(Condition::kAboveOrEqual);
  out_->Emit({.opcode = kLeaRM, .regs = {kTableEntry}, .memory = table});
  out_->Emit({.opcode = kLeaRM, .regs = {kTableEntry}, .memory = entry});
  out_->Emit(
      {.opcode = kCmpMI,
       .size = 4,
       .memory = MemoryOperand::At(kTableEntry, offsetof(FunctionTableEntry, signature_number)),
       .immediate = call.address.displacement});
  TrapIf(Condition::kNotEqual);
  out_->Emit(
      {.opcode = kMovsx32RM, .regs = {kTailCallTarget}, .memory = MemoryOperand::At(kTableEntry)});
  out_->Emit({.opcode = kAddRR, .regs = {kTailCallTarget, kTableEntry}});
}

void Emitter::EmitTableJump(const MachineInst& jump) {
  const NodeId owner = TableOwner(node_);
  const auto [table, target, index, unused] = Lower(jump).regs;
  const MemoryOperand start = MemoryOperand::At(table_labels_[IndexOf(owner)]);
  out_->Emit(
      {.opcode = kCmpRI, .regs = {index}, .immediate = std::ssize(code_->jump_table(owner))});
  TrapIf(Condition::kAboveOrEqual);
  out_->Emit({.opcode = kLeaRM, .regs = {table}, .memory = start});
  out_->Emit({.opcode = kMovsx32RM,
              .regs = {target},
              .memory = {.base = table, .index = index, .scale = 4}});
  out_->Emit({.opcode = kAddRR, .regs = {target, table}});
  out_->Emit({.opcode = kJmpR, .regs = {target}});
}

void Emitter::TrapIf(Condition condition) {
  if (trap_ == kNo<CodeLabel>) trap_ = out_->NewLabel();
  out_->JumpIf(condition, trap_);
}

void Emitter::EmitData() {
  if (trap_ != kNo<CodeLabel>) {
    out_->Bind(trap_);
    out_->Emit({.opcode = kUd2});
  }
  EndWalk(*out_, Unwinding::kEhFrame, [&] { out_->Emit({.opcode = kUd2}); });
  BindEndLabel(*out_);
  for (const PoolId id : code_->pool().ids()) {
    const PoolEntry& entry = code_->pool()[id];
    out_->AddConstant(pool_labels_[IndexOf(id)],
                      {reinterpret_cast<const uint8_t*>(entry.words), entry.size},
                      Log2(entry.size));
  }
  const auto add_table = [&](NodeId owner) {
    if (code_->ending(owner) == Ending::kJumpTable)
      out_->AddJumpTable(table_labels_[IndexOf(owner)], TableOf(owner));
  };
  for (const Placement& placement : code_->layout()) add_table(placement.node);
  for (const NodeId node : code_->nodes()) {
    if (code_->IsFactoredJump(node)) add_table(node);
  }
}

}  // namespace floe::x86_64
