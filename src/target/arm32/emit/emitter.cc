// The emitter's two walks over the layout: to expand each node, and to write it with its branches.

#include "src/target/arm32/emit/emitter.h"
#include <utility>
#include "src/target/arm32/emit/prologue.h"

namespace floe::arm32 {
namespace {

// A condition may take two branches, and the other edge a third.
constexpr uint32_t kMaxBranches = 3;

}  // namespace

void Emitter::Run(const MachineCfg& code, const Subtarget& subtarget, CodeOutput out) {
  BeginWalk(code, out);
  const Features features(subtarget.features);
  out.SetFeatures(features.bits() |
                  (features.has(kStrictAlignment) ? kBaseline : kUnalignedAccess));
  list_.Reset(features, &out);
  shape_ = {};
  trap_ = kNo<CodeLabel>;

  const std::span<const Placement> layout = code.layout();
  blocks_.clear();
  pending_labels_.clear();
  uint64_t num_table_entries = 0;
  for (const Placement& placement : layout) {
    blocks_.push_back(LowerNode(placement.node, UINT32_MAX));
    num_table_entries += code.jump_table(placement.node).size();
  }

  const uint64_t max_instrs = list_.size() + uint64_t{kMaxBranches} * layout.size();
  out_.Start(out, Assembler::kMaxInstrBytes * max_instrs + kInstrBytes * num_table_entries,
             policy_.is_sandboxed());
  if (features.has(kLongCalls)) out_.MakeCallsLong();
  if (cfg_->module().debug != nullptr) {
    WriteDescribedPrologue(list_.Slice(0, prologue_end_), shape_, out_);
  } else {
    for (const Instr& instr : list_.Slice(0, prologue_end_)) out_.Emit(instr);
  }
  out_.Describe(shape_);
  blocks_.front().begin = prologue_end_;
  for (size_t i = 0; i < layout.size(); ++i) {
    WriteBlock(layout[i].node, blocks_[i]);
    WriteBranches(layout[i], i + 1 < layout.size() ? layout[i + 1].node : kNo<NodeId>);
  }
  if (trap_ != kNo<CodeLabel>) {
    out_.Emit(Instr::To(kLabel, trap_));
    out_.Emit({kUdf});
  }
  EndWalk(out_, Unwinding::kArmIndex, [&] { out_.Emit({kUdf}); });
  out_.Finish();
  BindEndLabel(out_);
}

std::span<const Instr> Emitter::Preview(const MachineCfg& code, const Subtarget& subtarget,
                                        NodeId node, uint32_t limit) {
  code_ = &code;
  cfg_ = &code.cfg();
  debug_labels_ = {};
  list_.Reset(Features(subtarget.features), nullptr);
  return list_.Slice(0, LowerNode(node, limit).end);
}

// ----- Expanding -----

Emitter::Block Emitter::LowerNode(NodeId node, uint32_t limit) {
  node_ = node;
  list_.BeginRun(Condition::kAlways);
  Block block = {.begin = list_.size(),
                 .first_debug_label = static_cast<uint32_t>(pending_labels_.size())};
  const MachineInstId invoked = code_->invoked_call(node);
  const Insts body = code_->body(node);
  Condition predicate = Condition::kAlways;
  for (size_t i = 1; i + 1 < body.size() && list_.size() <= limit; ++i) {
    const MachineInst& inst = (*code_)[body[i]];
    const Condition its = inst.is_predicated ? ConditionOf(inst) : Condition::kAlways;
    if (its != predicate) list_.BeginRun(predicate = its);
    NoteDebugLabel(body[i]);
    LowerInst(inst);
    if (body[i] == invoked) block.invoke_end = list_.size();
  }
  if (predicate != Condition::kAlways) list_.BeginRun(Condition::kAlways);
  NoteDebugLabel(body.back());
  LowerTerminator(code_->terminator(node));
  block.end = list_.size();
  block.num_debug_labels = pending_labels_.size() - block.first_debug_label;
  return block;
}

inline void Emitter::NoteDebugLabel(MachineInstId id) {
  if (const CodeLabel label = DebugLabelOf(id); label != CodeLabel{0}) [[unlikely]]
    pending_labels_.push_back({list_.size(), label});
}

void Emitter::LowerTerminator(const MachineInst& inst) {
  switch (inst.opcode) {
    case Opcode::kJump:
    case kBranch: return;
    case kJumpTable:
      if (policy_.is_sandboxed())
        CheckBelow(code_->operands(inst)[0].reg, code_->jump_table(node_).size());
      return;
    case kUnreachable:
      if (NeedsTrap(node_, kUdf)) list_.Add(kUdf);
      return;
    default: return LowerInst(inst);
  }
}

// ----- Writing -----

void Emitter::WriteBlock(NodeId node, const Block& block) {
  BindNode(node, out_);
  out_.NoteEntrance();
  uint32_t end = block.begin;
  auto labels = std::span(pending_labels_).subspan(block.first_debug_label, block.num_debug_labels);
  const auto bind_labels = [&] {
    for (; !labels.empty() && labels.front().before <= end; labels = labels.subspan(1))
      out_.Bind(labels.front().label);
  };
  for (const Instr& instr : list_.Slice(block.begin, block.end)) {
    bind_labels();
    ++end;
    if (code_->has_invokes() && DescriptorOf(instr.opcode).has(Descriptor::kCalls)) {
      NoteCall(node, end == block.invoke_end, out_);
    }
    out_.Emit(instr);
  }
  bind_labels();
}

void Emitter::WriteBranches(const Placement& placement, NodeId next) {
  const NodeId node = placement.node;
  const MachineInst& terminator = code_->terminator(node);
  if (terminator.opcode == kJumpTable) {
    out_.JumpThroughTable(code_->operands(terminator).front().reg, TableOf(node));
  } else if (terminator.opcode == kBranch || terminator.opcode == Opcode::kJump) {
    NodeId last = Successor(node, 0);
    if (terminator.opcode == kBranch && Successor(node, 1) != last) {
      NodeId taken = std::exchange(last, Successor(node, 1));
      Condition condition = ConditionOf(terminator);
      if (taken == next || (last != next && last == placement.likelier)) {
        std::swap(taken, last);
        condition = Negated(condition);
      }
      for (const Condition step : StepsOf(condition))
        out_.Emit(Instr::To(kBranch, LabelOf(taken)).If(step));
    }
    if (last == next) return;
    out_.Emit(Instr::To(kBranch, LabelOf(last)));
  }
  out_.NoteGap();
}

}  // namespace floe::arm32
