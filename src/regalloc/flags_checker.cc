#include "src/regalloc/flags_checker.h"
#include <algorithm>
#include <string>
#include <utility>
#include <vector>
#include "absl/strings/str_cat.h"
#include "src/machine/ir/printer.h"

namespace floe {
namespace {

// How many edges lead into each node from those that can run. The function's entry counts as two.
IdVector<NodeId, uint32_t> CountEntries(const MachineCfg& code) {
  IdVector<NodeId, uint32_t> entries;
  entries.Assign(code.nodes().size(), 0);
  std::vector<NodeId> pending = {NodeId::kEntry};
  entries[NodeId::kEntry] = 2;
  while (!pending.empty()) {
    const NodeId node = pending.back();
    pending.pop_back();
    for (const EdgeId edge : code.edges(node)) {
      if (entries[code.edge(edge).to]++ == 0) pending.push_back(code.edge(edge).to);
    }
  }
  return entries;
}

}  // namespace

absl::Status FlagsChecker::Check(const MachineCfg& code, const InstRules& rules, Form form) {
  code_ = &code;
  rules_ = &rules;
  found_.clear();
  const IdVector<NodeId, uint32_t> entries = CountEntries(code);

  // Each node, with the writer of the flags that it starts with.
  std::vector<std::pair<NodeId, MachineInstId>> pending;
  for (const NodeId node : code.nodes()) {
    if (entries[node] > 1) pending.emplace_back(node, kNo<MachineInstId>);
  }
  while (!pending.empty()) {
    auto [node, writer] = pending.back();
    pending.pop_back();
    for (const MachineInstId id : code.body(node)) {
      const Descriptor& descriptor = code.descriptor(code[id]);
      if (descriptor.has(Descriptor::kReadsFlags) || code[id].is_predicated) {
        if (absl::Status status = CheckRead(node, id, writer, form); !status.ok()) return status;
      }
      if (descriptor.has(Descriptor::kWritesFlags)) writer = id;
    }
    if (!code.KeepsFlags(node)) writer = kNo<MachineInstId>;
    for (const EdgeId edge : code.edges(node)) {
      if (entries[code.edge(edge).to] == 1) pending.emplace_back(code.edge(edge).to, writer);
    }
  }
  std::swap(reads_, found_);
  return absl::OkStatus();
}

absl::Status FlagsChecker::CheckRead(NodeId node, MachineInstId reader, MachineInstId writer,
                                     Form form) {
  const MachineCfg& code = *code_;
  const auto text = [&](const MachineInst& inst) {
    return absl::StrCat("'", PrintMachineInst(code, inst), "'");
  };
  const auto fail = [&](const std::string& reason) {
    return absl::InternalError(
        absl::StrCat("wrong flags in n", IndexOf(node), " at ", text(code[reader]), ": ", reason));
  };
  if (writer == kNo<MachineInstId>) return fail("no one instruction has written them");
  const Read after = {code[reader], code[writer], code.OriginOf(writer)};
  found_.insert_or_assign(code.OriginOf(reader), after);

  const auto known = reads_.find(code.OriginOf(reader));
  if (known == reads_.end()) return absl::OkStatus();
  const Read& before = known->second;
  if (before.writer_origin == after.writer_origin
          ? IsSameOperation(before.writer, after.writer)
          : form == Form::kSsa && GivesSameAnswer(before, after)) {
    return absl::OkStatus();
  }
  return fail(absl::StrCat("they came from ", text(before.writer), ", and now come from ",
                           text(after.writer)));
}

// Its operands may have moved between registers and memory. The allocation's checker follows those.
bool FlagsChecker::IsSameOperation(const MachineInst& before, const MachineInst& after) const {
  if (before.size != after.size || before.condition != after.condition ||
      before.immediate != after.immediate) {
    return false;
  }
  const Descriptor& form = code_->descriptor(before);
  const auto unfolds = [&](const Unfolding& row) {
    return row.folded == before.opcode && row.on_registers == after.opcode;
  };
  return after.opcode == before.opcode || after.opcode == form.memory_form ||
         after.opcode == form.rmw_form || std::ranges::any_of(rules_->unfoldings, unfolds) ||
         (rules_->flags.compares_with_zero(*code_, before) &&
          rules_->flags.compares_with_zero(*code_, after));
}

bool FlagsChecker::GivesSameAnswer(const Read& before, const Read& after) const {
  if (!code_->descriptor(before.writer).compares_registers()) return false;
  const std::span<const Operand> compared = code_->operands(before.writer);
  const std::span<const Operand> operands = code_->operands(after.writer);
  const FlagsResult result = code_->descriptor(after.writer).flags_result;
  const bool asks_the_same = before.reader.condition == after.reader.condition;
  if (code_->descriptor(after.writer).compares_registers()) {
    return asks_the_same && IsSameOperation(before.writer, after.writer) &&
           std::ranges::equal(compared, operands, {}, &Operand::vreg, &Operand::vreg);
  }
  if (result == FlagsResult::kNothing || !rules_->flags.compares_with_zero(*code_, before.writer) ||
      before.writer.size != after.writer.size || operands.empty() || operands[0].is_use() ||
      operands[0].vreg != compared[0].vreg) {
    return false;
  }
  if (result == FlagsResult::kLikeCompareWithZero) return asks_the_same;
  return rules_->flags.by_sign_and_zero(before.reader) == after.reader.condition;
}

}  // namespace floe
