#include "src/machine/passes/eliminate_compares.h"
#include <algorithm>
#include <optional>
#include <ranges>

namespace floe {
namespace {

bool Repeats(const MachineCfg& code, const MachineInst& compare, const MachineInst& last) {
  return last.opcode == compare.opcode && last.size == compare.size &&
         last.immediate == compare.immediate &&
         std::ranges::equal(code.operands(last), code.operands(compare), {}, &Operand::vreg,
                            &Operand::vreg);
}

bool HasResult(const MachineCfg& code, const MachineInst& inst, VReg value) {
  const std::span<const Operand> operands = code.operands(inst);
  return !operands.empty() && !operands.front().is_use() && operands.front().vreg == value;
}

// The start of `rest`, up to the next writer of the flags, which may read them first.
std::span<const MachineInstId> ReachOfFlags(const MachineCfg& code,
                                            std::span<const MachineInstId> rest) {
  size_t count = 1;
  while (count < rest.size() &&
         !code.descriptor(code[rest[count - 1]]).has(Descriptor::kWritesFlags))
    ++count;
  return rest.first(count);
}

}  // namespace

void EliminateCompares::Run(MachineCfg& code, const BlockOrder& order, const FlagsRules& rules) {
  code_ = &code;
  rules_ = &rules;
  writer_at_end_.Assign(code.nodes().size(), nullptr);
  for (const NodeId node : order.nodes()) {
    MachineInst* writer = WriterAtStart(node, order);
    const Insts body = code.body(node);
    for (size_t i = 1; i + 1 < body.size(); ++i) {
      MachineInst& inst = code[body[i]];
      const Descriptor& form = code.descriptor(inst);
      if (!form.has(Descriptor::kWritesFlags)) continue;
      MachineInst* substitute =
          form.compares_registers() ? FindSubstitute(body, i, writer) : nullptr;
      if (substitute != nullptr) inst.opcode = Opcode::kNop;
      writer = substitute != nullptr ? substitute : &inst;
    }
    if (code.KeepsFlags(node)) writer_at_end_[node] = writer;
  }
}

// A dead end keeps its own comparisons, so that merge-blocks can give it more ways in.
MachineInst* EliminateCompares::WriterAtStart(NodeId node, const BlockOrder& order) const {
  const std::span<const EdgeId> edges = order.in_edges(node);
  if (edges.size() != 1 || code_->ending(node) == Ending::kUnreachable) return nullptr;
  const Edge& edge = code_->edge(edges.front());
  const bool is_split = edge.to != node;
  return is_split ? nullptr : writer_at_end_[edge.from];
}

// Returns the instruction whose flags now serve the readers of the comparison, if any does.
MachineInst* EliminateCompares::FindSubstitute(Insts body, size_t index, MachineInst* last_writer) {
  const MachineCfg& code = *code_;
  const MachineInst& compare = code[body[index]];
  if (last_writer != nullptr && Repeats(code, compare, *last_writer)) return last_writer;
  if (!rules_->compares_with_zero(code, compare)) return nullptr;

  const VReg value = code.operands(compare).front().vreg;
  const bool made_value = last_writer != nullptr && last_writer->size == compare.size &&
                          HasResult(code, *last_writer, value);
  const FlagsResult known =
      made_value ? code.descriptor(*last_writer).flags_result : FlagsResult::kNothing;
  if (known == FlagsResult::kLikeCompareWithZero) return last_writer;
  if (known == FlagsResult::kNothing && rules_->set_sign_and_zero == nullptr) return nullptr;

  const Insts reach = ReachOfFlags(code, body.subspan(index + 1));
  if (!NeedOnlySignAndZero(reach)) return nullptr;
  MachineInst* substitute =
      known == FlagsResult::kSignAndZero ? last_writer : SetFlagsBy(value, body.first(index));
  if (substitute != nullptr) ReadOnlySignAndZero(reach);
  return substitute;
}

bool EliminateCompares::NeedOnlySignAndZero(Insts insts) const {
  return std::ranges::all_of(insts, [&](MachineInstId id) {
    const MachineInst& inst = (*code_)[id];
    return !code_->descriptor(inst).has(Descriptor::kReadsFlags) ||
           rules_->by_sign_and_zero(inst).has_value();
  });
}

void EliminateCompares::ReadOnlySignAndZero(Insts insts) {
  for (const MachineInstId id : insts) {
    MachineInst& inst = (*code_)[id];
    if (!code_->descriptor(inst).has(Descriptor::kReadsFlags)) continue;
    if (const std::optional<uint8_t> condition = rules_->by_sign_and_zero(inst))
      inst.condition = *condition;
  }
}

// Looks back for an instruction that makes or moves the value, while nothing else uses the flags.
MachineInst* EliminateCompares::SetFlagsBy(VReg value, Insts earlier) {
  for (const MachineInstId id : earlier | std::views::reverse) {
    MachineInst& inst = (*code_)[id];
    if (HasResult(*code_, inst, value) && rules_->set_sign_and_zero(*code_, inst)) return &inst;
    if (code_->descriptor(inst).has(Descriptor::kReadsFlags | Descriptor::kWritesFlags)) break;
  }
  return nullptr;
}

}  // namespace floe
