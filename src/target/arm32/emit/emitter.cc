// The emitter's walks over the layout: blocks, predication and branches.

#include "src/target/arm32/emit/emitter.h"

#include <algorithm>
#include <utility>

#include "src/machine/passes/register_use.h"

namespace floe::arm32 {
namespace {

// In instructions. A predicated one takes its time whether or not it runs.
constexpr uint32_t kMaxGuest = 4;
constexpr uint32_t kMaxGuestThatJumps = 2;
constexpr uint32_t kNeverGuest = kMaxGuest + 1;
// Each copy of an interpreter's dispatch gets its own entry in the branch predictor.
constexpr uint32_t kMaxCopiedDispatch = 12;

constexpr Units kArgumentUnits = UnitsOf(kR0, kR1, kR2, kR3, Q(0), Q(1), Q(2), Q(3));

bool IsPredicable(const Instr& instr) {
  if (instr.condition != Condition::kAlways ||
      DescriptorOf(instr.opcode).has(Descriptor::kReadsFlags | Descriptor::kWritesFlags)) {
    return false;
  }
  return instr.opcode != kLabel && EncodingOf(instr.opcode).is_conditional();
}

}  // namespace

absl::Status Emitter::Run(const MachineCfg& code, const Subtarget& subtarget, CodeOutput out) {
  if (absl::Status status = frame_.Compute(code, policy_); !status.ok()) return status;
  BeginWalk(code, out);
  const Features features(subtarget.features);
  out.SetFeatures(features.bits() |
                  (features.has(kStrictAlignment) ? kBaseline : kUnalignedAccess));
  list_.Reset(features, out);
  zeroed_ = RegistersToZero(code, kArgumentUnits, UnitsOf(kIp)) & ~UnitsOf(kLr);
  blocks_.Assign(code_->nodes().size(), Block());
  num_table_entries_ = 0;
  trap_ = kNo<CodeLabel>;

  frame_.EmitPrologue(list_);
  const uint32_t prologue_end = list_.size();
  for (size_t i = 0; i < code_->layout().size(); ++i) {
    if (i + 1 < code_->layout().size())
      blocks_[code_->layout()[i].node].next = code_->layout()[i + 1].node;
    blocks_[code_->layout()[i].node].likelier = code_->layout()[i].likelier;
    LowerNode(code_->layout()[i].node);
  }
  if (policy_.optimize) {
    for (const Placement& placement : code_->layout()) Predicate(placement.node);
    for (const Placement& placement : code_->layout()) CopyExit(placement.node);
  }

  const uint64_t max_instrs = list_.size() + uint64_t{kMaxCopiedDispatch} * code_->layout().size();
  out_.Start(out, Assembler::kMaxInstrBytes * max_instrs + kInstrBytes * num_table_entries_,
             policy_.is_sandboxed());
  if (features.has(kLongCalls)) out_.MakeCallsLong();
  for (const Instr& instr : list_.Slice(0, prologue_end)) out_.Emit(instr);
  out_.Describe(frame_.shape());
  Write();
  if (trap_ != kNo<CodeLabel>) {
    out_.Emit(Instr::To(kLabel, trap_));
    out_.Emit({kUdf});
  }
  EndWalk(out_, Unwinding::kArmIndex, [&] { out_.Emit({kUdf}); });
  out_.Finish();
  return absl::OkStatus();
}

// ----- Blocks -----

void Emitter::LowerNode(NodeId node) {
  list_.Fence();
  blocks_[node].begin = list_.size();
  const Insts body = code_->body(node);
  for (size_t i = 1; i + 1 < body.size(); ++i) {
    LowerInst((*code_)[body[i]]);
    if (body[i] == code_->invoked_call(node)) blocks_[node].invoke_end = list_.size();
  }
  LowerTerminator(node);
  blocks_[node].end = list_.size();
}

void Emitter::LowerTerminator(NodeId node) {
  const MachineInst& inst = code_->terminator(node);
  Block& block = blocks_[node];
  if (zeroed_ != 0 &&
      (inst.opcode == kReturn || inst.opcode == kTailCallSymbol || inst.opcode == kTailCallR))
    ZeroRegisters(inst);
  switch (inst.opcode) {
    case Opcode::kJump: block.ways[block.num_ways++].target = Successor(node, 0); return;
    case kBranch:
      for (const Condition condition : {ConditionOf(inst), Negated(ConditionOf(inst))}) {
        const NodeId target = Successor(node, block.num_ways);
        block.ways[block.num_ways++] = {.condition = condition, .target = target};
      }
      return;
    case kJumpTable:
      num_table_entries_ += TableOf(node).size();
      if (policy_.is_sandboxed()) CheckBelow(code_->operands(inst)[0].reg, TableOf(node).size());
      return;
    case kTableTailCall:
      LookUp(inst);
      frame_.EmitEpilogue(list_);
      return list_.Add(kBx, {kIp});
    case kReturn: return frame_.EmitReturn(list_);
    case kTailCallSymbol:
      frame_.EmitEpilogue(list_);
      return list_.Add({.opcode = kTailCallSymbol, .id = inst.address.id});
    case kTailCallR: {
      Reg target = code_->operands(inst).back().reg;
      if (target > kR3) list_.Move(kIp, std::exchange(target, kIp));
      frame_.EmitEpilogue(list_);
      return list_.Add(kBx, {target});
    }
    case kUnreachable:
      if (NeedsTrap(node, kUdf)) list_.Add(kUdf);
      return;
    default: return LowerReal(inst);
  }
}

void Emitter::ZeroRegisters(const MachineInst& exit) {
  const Units wanted = zeroed_ & ~RegistersOf(*code_, exit);
  const auto wants = [&](Reg reg) { return (wanted & UnitsOf(reg)) == UnitsOf(reg); };
  for (const Reg reg : {kR0, kR1, kR2, kR3}) {
    if (wants(reg)) list_.LoadConstant(reg, 0);
  }
  if (wants(kIp) || (wanted & ~kCoreUnits) != 0) list_.LoadConstant(kIp, 0);
  for (unsigned number = 0; number < 32; ++number) {
    if (wants(D(number))) list_.Add(kVmovToDouble, {D(number), kIp, kIp});
    if (wants(S(number)) && !wants(D(number / 2))) list_.Move(S(number), kIp);
  }
}

// ----- Predication -----

uint32_t Emitter::GuestCost(NodeId node) const {
  const Block& block = blocks_[node];
  if (block.num_ways > 1 || block.end - block.begin > kMaxGuest ||
      code_->terminator(node).opcode == kJumpTable) {
    return kNeverGuest;
  }
  uint32_t cost = 0;
  for (const Instr& instr : InstrsOf(node)) {
    if (!IsPredicable(instr)) return kNeverGuest;
    cost += instr.opcode == kLoadAddress ? 2 : 1;
  }
  // A lone return is no longer than a branch to it, so it may be copied.
  return num_entries_[node] == 1 || (block.num_ways == 0 && cost == 1) ? cost : kNeverGuest;
}

void Emitter::Host(Way& way) {
  way.guest = way.target;
  way.target = blocks_[way.guest].ways[0].target;
  --num_entries_[way.guest];
}

void Emitter::Predicate(NodeId node) {
  Block& block = blocks_[node];
  if (block.num_ways != 2 || block.ways[0].condition > Condition::kAlways) return;
  uint32_t costs[2];
  NodeId beyond[2];
  for (const int i : {0, 1}) {
    costs[i] = GuestCost(block.ways[i].target);
    beyond[i] = blocks_[block.ways[i].target].ways[0].target;
  }
  if (costs[0] + costs[1] <= kMaxGuest + 1 && std::max(costs[0], costs[1]) <= kMaxGuest &&
      beyond[0] == beyond[1] && beyond[0] != kNo<NodeId>) {
    Host(block.ways[0]);
    return Host(block.ways[1]);
  }
  // The guest's own way out must be one that would otherwise take a branch of its own.
  for (const int i : {0, 1}) {
    const NodeId guest = block.ways[i].target;
    const NodeId other = block.ways[1 - i].target;
    if (costs[i] > kMaxGuest || guest == other) continue;
    const bool is_between = block.next == guest && blocks_[guest].next == other;
    const bool saves_a_branch =
        beyond[i] == kNo<NodeId>
            ? is_between || (block.next == other && costs[i] <= kMaxGuestThatJumps)
            : beyond[i] == other ||
                  (costs[i] <= kMaxGuestThatJumps && blocks_[guest].next != beyond[i] &&
                   (block.next != guest || is_between));
    if (!saves_a_branch) continue;
    Host(block.ways[i]);
    if (i == 1) std::swap(block.ways[0], block.ways[1]);
    return;
  }
}

// Puts a copy of a lone return, or of a short dispatch, in place of a jump to it.
void Emitter::CopyExit(NodeId node) {
  Block& block = blocks_[node];
  if (block.num_ways != 1 || num_entries_[node] == 0) return;
  const NodeId target = block.ways[0].target;
  const Block& exit = blocks_[target];
  const Opcode last = code_->terminator(target).opcode;
  const std::span<const Instr> instrs = InstrsOf(target);
  if (exit.num_ways != 0 || last == kJumpTable || target == block.next ||
      instrs.size() > (last == kBx ? kMaxCopiedDispatch : 1) ||
      std::ranges::count(instrs, kLabel, &Instr::opcode) != 0) {
    return;
  }
  Host(block.ways[0]);
}

// ----- Writing -----

void Emitter::Write() {
  for (NodeId node = code_->layout().front().node; node != kNo<NodeId>;) {
    NodeId next = blocks_[node].next;
    while (next != kNo<NodeId> && num_entries_[next] == 0) next = blocks_[next].next;
    BindNode(node, out_);
    out_.NoteEntrance();
    WriteInstrs(node, Condition::kAlways);
    WriteWays(node, next);
    node = next;
  }
}

void Emitter::WriteInstrs(NodeId node, Condition condition) {
  const Block& block = blocks_[node];
  uint32_t end = block.begin;
  for (const Instr& instr : InstrsOf(node)) {
    ++end;
    if (code_->has_invokes() && DescriptorOf(instr.opcode).has(Descriptor::kCalls)) {
      NoteCall(node, end == block.invoke_end, out_);
    }
    out_.Emit(condition == Condition::kAlways ? instr : instr.If(condition));
  }
}

void Emitter::WriteWays(NodeId node, NodeId next) {
  const Block& block = blocks_[node];
  const MachineInst& terminator = code_->terminator(node);
  if (terminator.opcode == kJumpTable) {
    out_.JumpThroughTable(code_->operands(terminator).front().reg, TableOf(node));
  }
  for (const Way& way : std::span(block.ways, block.num_ways)) {
    if (way.guest != kNo<NodeId>) WriteInstrs(way.guest, way.condition);
  }

  Way first = block.ways[0];
  Way last = block.ways[1];
  if (last.target == kNo<NodeId> || first.target == next ||
      (last.target != next && last.target == block.likelier)) {
    std::swap(first, last);
  }
  if (last.target == kNo<NodeId>) std::swap(first, last);
  if (first.target != kNo<NodeId> && first.target != last.target)
    WriteBranch(first.condition, first.target);
  if (last.target == next && next != kNo<NodeId>) return;
  if (last.target != kNo<NodeId>) WriteBranch(Condition::kAlways, last.target);
  out_.NoteGap();
}

void Emitter::WriteBranch(Condition condition, NodeId target) {
  for (const Condition step : StepsOf(condition))
    out_.Emit(Instr::To(kBranch, LabelOf(target)).If(step));
}

}  // namespace floe::arm32
