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
// The longest bodies that are copied, header and terminator included. Each copy of an interpreter's
// dispatch gets its own entry in the branch predictor, which is worth a good deal.
constexpr size_t kMaxCopiedDispatch = 24;
constexpr size_t kMaxCopiedReturn = 4;

}  // namespace

absl::Status Emitter::Run(const MachineCfg& code, const Subtarget& subtarget, CodeOutput output) {
  if (absl::Status status = frame_.Compute(code, policy_, FeaturesOf(subtarget)); !status.ok())
    return status;
  trace_.clear();
  Assembler out(output, policy_.is_sandboxed() ? &trace_ : nullptr);
  BeginWalk(code, out);
  subtarget_ = &subtarget;
  out_ = &out;
  table_labels_ = out.NewLabels(code_->nodes().size());
  pool_labels_ = out.NewLabels(code.pool().size());
  trap_ = kNo<CodeLabel>;
  has_avx_ = FeaturesOf(subtarget).has(kAvx);

  if (absl::Status status = PlanHardening(); !status.ok()) return status;

  if (!cfg_->attributes().is_untracked) MarkBranchTarget();
  frame_.EmitPrologue(out);
  for (size_t i = 0; i < code_->layout().size(); ++i) {
    const NodeId node = code_->layout()[i].node;
    if (num_entries_[node] == 0) continue;  // Every jump to it has a copy instead.
    next_ = i + 1 < code_->layout().size() ? code_->layout()[i + 1].node : kNo<NodeId>;
    likelier_ = code_->layout()[i].likelier;
    if (code_->layout()[i].is_aligned) out.Align(kLoopAlignLog2, (1 << kLoopAlignLog2) - 1);
    BindNode(node, out);
    out.NoteEntrance();
    if (!is_branch_target_.empty() && is_branch_target_[node]) MarkBranchTarget();
    EmitBody(node);
  }
  EmitData();
  return absl::OkStatus();
}

void Emitter::EmitBody(NodeId node) {
  const Insts body = code_->body(node);
  for (size_t i = 1; i + 1 < body.size(); ++i) {
    const MachineInst& inst = (*code_)[body[i]];
    const bool calls = code_->descriptor(inst).has(Descriptor::kCalls);
    if (calls && code_->has_invokes()) NoteCall(node, body[i] == code_->invoked_call(node), *out_);
    EmitInst(inst);
    if (calls && inst.immediate == kReturnsTwice) MarkBranchTarget();
  }
  EmitTerminator(node);
}

bool Emitter::ShouldCopy(NodeId node) const {
  if (!policy_.optimize) return false;
  const Opcode last = code_->terminator(node).opcode;
  const size_t size = code_->body(node).size();
  if (last == kReturn) return size <= kMaxCopiedReturn && frame_.has_short_epilogue();
  return (last == kJmpR || last == kJmpM || last == kNotrackJmpR || last == kTableJump) &&
         size <= kMaxCopiedDispatch;
}

void Emitter::EmitTerminator(NodeId node) {
  const MachineInst& inst = code_->terminator(node);
  switch (inst.opcode) {
    case Opcode::kJump: {
      const NodeId target = Successor(node, 0);
      if (target == next_) return;
      if (!ShouldCopy(target)) return out_->Jump(LabelOf(target));
      --num_entries_[target];
      return EmitBody(target);
    }
    case kBranch: return EmitBranch(node, static_cast<Condition>(inst.condition));
    case kTableJump: return EmitTableJump(node);
    case kTableTailCall:
    case kReturn:
    case kTailCallR:
    case kTailCallSymbol: return EmitExit(inst);
    case kUnreachable:
      if (NeedsTrap(node, kUd2)) out_->Emit({.opcode = kUd2});
      return;
    default: out_->Emit(Lower(inst));
  }
}

void Emitter::EmitBranch(NodeId node, Condition condition) {
  NodeId taken = Successor(node, 0);
  NodeId other = Successor(node, 1);
  if (taken == next_ || (other != next_ && other == likelier_)) {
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
  if (inst.opcode == kTableTailCall) EmitLookUp(inst);
  // The code that follows still has its frame.
  const bool resumes = (next_ != kNo<NodeId> || trap_ != kNo<CodeLabel>) && !frame_.is_empty();
  if (resumes) out_->Frame(Cfi::RememberState());
  frame_.EmitEpilogue(*out_);
  if (zeroed_ != 0) ZeroRegisters(inst);
  if (inst.opcode == kReturn) {
    out_->Emit({.opcode = kRet});
  } else if (inst.address.anchor == Anchor::kGot) {
    out_->Emit({.opcode = kJmpM, .memory = Locate(inst)});
  } else if (inst.opcode == kTailCallSymbol) {
    out_->JumpSymbol(SymbolId{inst.address.id});
  } else {
    out_->Emit({.opcode = kJmpR, .regs = {code_->operands(inst).back().reg}});
  }
  if (resumes) out_->Frame(Cfi::RestoreState());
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

void Emitter::EmitTableJump(NodeId node) {
  const auto [table, target, index, unused] = Lower(code_->terminator(node)).regs;
  const MemoryOperand start = MemoryOperand::At(table_labels_[IndexOf(node)]);
  out_->Emit({.opcode = kCmpRI, .regs = {index}, .immediate = std::ssize(TableOf(node))});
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
  for (const PoolId id : code_->pool().ids()) {
    const PoolEntry& entry = code_->pool()[id];
    out_->AddConstant(pool_labels_[IndexOf(id)],
                      {reinterpret_cast<const uint8_t*>(entry.words), entry.size},
                      Log2(entry.size));
  }
  for (const Placement& placement : code_->layout()) {
    const std::span<const CodeLabel> table = TableOf(placement.node);
    if (!table.empty()) out_->AddJumpTable(table_labels_[IndexOf(placement.node)], table);
  }
}

}  // namespace floe::x86_64
