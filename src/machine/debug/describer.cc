// Instructions that came after selection have no stamps. A spill belongs to the instruction before
// it, and anything else to the one after it, for which it makes ready.

#include "src/machine/debug/describer.h"

#include <algorithm>
#include <utility>

#include "src/machine/ir/machine_debug_info.h"

namespace floe {
namespace {

constexpr int kMaxInheritance = 32;  // In nodes.

bool IsOnSameLine(const SourceLocation& a, const SourceLocation& b) {
  return a.line == b.line && a.inlined_at == b.inlined_at;
}

bool ComesToNoCode(const MachineCfg& code, const MachineInst& inst, NodeId node, NodeId next) {
  if (inst.opcode == Opcode::kJump) return code.Successor(node, 0) == next;
  if (&inst == &code.terminator(node)) return code.ending(node) == Ending::kUnreachable;
  return inst.opcode == Opcode::kEpilogue || code.NeedsNoCode(inst);
}

}  // namespace

// ----- In SSA form -----

void Describer::Survey(MachineCfg& code, bool is_scheduled) {
  code_ = &code;
  machine_ = code.debug();
  insts_.Assign(code.insts().size(), {});
  for (const NodeId node : code.nodes()) {
    for (const MachineInstId id : code.body(node)) insts_[id].node = node;
    if (is_scheduled) FindDisplaced(node);
  }
  variables_.TrackValues(code);
}

// Selection runs backwards, so the ids fall from each stamp to the next, unless the scheduler has
// been at work.
void Describer::FindDisplaced(NodeId node) {
  constexpr uint32_t kNone = 0;
  constexpr uint32_t kMaxGroup = 64;
  const std::span<const MachineInstId> body = code_->body(node);
  const IdVector<MachineInstId, Stamp>& stamps = machine_->stamps;
  ranks_.assign(body.size(), kNone);
  const auto stores = [&](size_t i) {
    return ranks_[i] != kNone && code_->descriptor((*code_)[body[i]]).has(Descriptor::kStores);
  };
  uint32_t latest_store = UINT32_MAX;
  for (size_t i = 1; i < body.size(); ++i) {
    const MachineInstId origin = SelectedOrigin(body[i]);
    if (origin == kNo<MachineInstId>) continue;
    uint32_t& rank = ranks_[i] = IndexOf(origin) + 1;
    const uint32_t end = std::min(stamps.size(), rank + kMaxGroup);
    while (rank < end && stamps[MachineInstId{rank}] == stamps[origin]) ++rank;
    insts_[body[i]].is_displaced = rank > latest_store;
    if (stores(i)) latest_store = std::min(latest_store, rank);
  }
  uint32_t earliest_store = 0;
  for (size_t i = body.size(); i-- > 1;) {
    insts_[body[i]].is_displaced |= ranks_[i] != kNone && ranks_[i] < earliest_store;
    if (stores(i)) earliest_store = std::max(earliest_store, ranks_[i]);
  }
}

// ----- Stamps -----

MachineInstId Describer::OriginOfLater(MachineInstId id) const {
  using Model = std::pair<MachineInstId, MachineInstId>;
  const Model* model = std::ranges::lower_bound(machine_->models, id, {}, &Model::first);
  id = model != machine_->models.end() && model->first == id ? model->second : code_->OriginOf(id);
  return IndexOf(id) < machine_->stamps.size() ? id : kNo<MachineInstId>;
}

void Describer::FindPredecessors() {
  predecessors_.Assign(code_->nodes().size(), kNo<NodeId>);
  arrivals_.Assign(code_->nodes().size(), kNo<LocationId>);
  for (const Placement& placement : code_->layout()) {
    const MachineInstId last = SelectedOrigin(code_->body(placement.node).back());
    const LocationId own =
        last != kNo<MachineInstId> ? std::min(machine_->stamps[last].location, kNoLine) : kNoLine;
    for (const EdgeId edge : code_->edges(placement.node)) {
      const NodeId to = code_->edge(edge).to;
      LocationId& arrival = arrivals_[to];
      const bool agrees = arrival < kNoLine && own < kNoLine &&
                          IsOnSameLine(debug_->locations[arrival], debug_->locations[own]);
      arrival = arrival == kNo<LocationId> || agrees ? own : kNoLine;
      NodeId& from = predecessors_[to];
      from = from == kNo<NodeId> || from == placement.node ? placement.node : to;
    }
  }
}

// For a node that has no stamp of its own, as on a split edge.
Stamp Describer::StampOnEntry(NodeId node) const {
  for (int i = 0; i < kMaxInheritance; ++i) {
    const NodeId from = predecessors_[node];
    if (from == kNo<NodeId> || std::exchange(node, from) == from) break;
    const MachineInstId last = SelectedOrigin(code_->body(node).back());
    if (last != kNo<MachineInstId> && machine_->stamps[last] != Stamp())
      return machine_->stamps[last];
  }
  return {};
}

void Describer::FindSources(NodeId node) {
  const std::span<const MachineInstId> body = code_->body(node);
  const auto facts_of = [this](MachineInstId id) {
    if (IndexOf(id) >= insts_.size()) id = code_->OriginOf(id);
    return IndexOf(id) < insts_.size() ? insts_[id] : InstFacts();
  };
  sources_.resize(body.size());
  Source next;
  Stamp first;  // Its location and its state are each the earliest in the node.
  for (size_t i = body.size(); i-- > 1;) {
    const MachineInst& inst = (*code_)[body[i]];
    const InstFacts facts = facts_of(body[i]);
    if (facts.node != kNo<NodeId>) next.node = facts.node;
    if (const MachineInstId origin = SelectedOrigin(body[i]); origin != kNo<MachineInstId>) {
      next.stamp = machine_->stamps[origin];
      next.may_be_statement = !facts.is_displaced && !inst.is_predicated;
      if (next.stamp != Stamp()) first.state = next.stamp.state;
      if (next.stamp.location != kNo<LocationId>) first.location = next.stamp.location;
    }
    sources_[i] = inst.opcode == Opcode::kSpill ? Source{.stamp = {}, .node = next.node} : next;
  }

  // In the entry, what has no location is part of the prologue.
  Source& last = sources_[0] = {first, facts_of(body[0]).node};
  if (node == NodeId::kEntry) {
    last.stamp.location = kNo<LocationId>;
  } else if (first.location == kNo<LocationId>) {
    last.stamp = first == Stamp() ? StampOnEntry(node) : first;
    if (last.stamp.location == kNo<LocationId>) last.stamp.location = kNoLine;
  }
  for (size_t i = 1; i < body.size(); ++i) {
    Source& source = sources_[i];
    const Source& before = sources_[i - 1];
    if (source.node == kNo<NodeId>) source.node = before.node;
    if (source.stamp == Stamp()) source.stamp.state = before.stamp.state;
    if (source.stamp.location != kNo<LocationId>) continue;
    source.stamp.location = before.stamp.location;
    source.may_be_statement = false;
  }
}

// ----- The walk -----

FunctionDebugInfo& Describer::Describe(MachineCfg& code, Arena& arena) {
  debug_ = code.cfg().debug();
  machine_->labels.Assign(code.insts().size(), 0);
  machine_->end_label = 0;
  locations_.assign(debug_->locations.begin(), debug_->locations.end());
  locations_.push_back({.scope = debug_->subprogram});
  rows_.clear();
  statement_ = {};
  has_statement_ = false;
  FindPredecessors();
  has_lists_ = variables_.Start(code);

  const std::span<const Placement> layout = code.layout();
  for (size_t i = 0; i < layout.size(); ++i)
    DescribeNode(layout[i].node, i + 1 < layout.size() ? layout[i + 1].node : kNo<NodeId>);

  const uint32_t end_label = ++machine_->end_label;
  return arena.NewArray<FunctionDebugInfo>(1)[0] = {
             .subprogram = debug_->subprogram,
             .frame_base = code.registers().dwarf(code.frame_layout().locals.base).number,
             .end_label = end_label,
             .locations = arena.Copy(locations_),
             .rows = arena.Copy(rows_),
             .variables = variables_.Finish(end_label, arena)};
}

uint32_t Describer::LabelAt(MachineInstId id) {
  uint32_t& label = machine_->labels[id];
  return label != 0 ? label : label = ++machine_->end_label;
}

void Describer::DescribeNode(NodeId node, NodeId next) {
  const MachineCfg& code = *code_;
  const std::span<const MachineInstId> body = code.body(node);
  FindSources(node);
  if (!ContinuesStatement(node)) statement_ = {};
  NodeId origin = sources_[0].node;
  if (has_lists_) variables_.EnterNode(origin);
  size_t i = 1;
  if (node == NodeId::kEntry) {
    while (code[body[i]].opcode != Opcode::kPrologueEnd) ++i;
    if (has_lists_) {
      variables_.MoveTo(sources_[i].stamp);
      variables_.Record([] { return CodePoint(); });
    }
    ++i;
  }
  if (has_lists_) variables_.MakeFrame();

  bool is_leaving = false;
  for (; i < body.size(); ++i) {
    const MachineInst& inst = code[body[i]];
    const bool has_code = !ComesToNoCode(code, inst, node, next);
    if (has_code) AddRow(body[i], sources_[i]);
    if (!has_lists_) continue;

    if (sources_[i].node != origin) variables_.EnterNode(origin = sources_[i].node);
    if (has_code) {
      variables_.MoveTo(sources_[i].stamp);
      variables_.Record([&] { return CodePoint{LabelAt(body[i])}; });
    }
    if (i + 1 == body.size()) break;
    if (code.descriptor(inst).has(Descriptor::kCalls)) {
      variables_.BeginCall();
      variables_.Record([&] { return CodePoint{LabelAt(body[i + 1]), true}; });
    }
    // If a predicated exit doesn't leave, it does nothing.
    if (!is_leaving || !inst.is_predicated) variables_.Step(inst);
    if (is_leaving && has_code && !inst.is_predicated) variables_.RemoveFrame();
    is_leaving = inst.opcode == Opcode::kEpilogue ||
                 (is_leaving && !code.descriptor(inst).has(Descriptor::kTerminates));
  }
}

// Whether all the ways into the node come from the line of the last statement.
bool Describer::ContinuesStatement(NodeId node) const {
  const LocationId location = arrivals_[node];
  return location < kNoLine && IsOnSameLine(debug_->locations[location], statement_);
}

// A statement begins wherever the line changes, and wherever control may come from another line.
void Describer::AddRow(MachineInstId id, const Source& source) {
  if (source.stamp.location == kNo<LocationId>) return;
  const uint32_t index = std::min<uint32_t>(IndexOf(source.stamp.location), locations_.size() - 1);
  const SourceLocation& location = locations_[index];
  const bool is_statement =
      source.may_be_statement && location.line != 0 && !IsOnSameLine(location, statement_);
  if (!is_statement && !rows_.empty() && locations_[IndexOf(rows_.back().location)] == location)
    return;
  const bool ends_prologue = is_statement && !std::exchange(has_statement_, true);
  if (is_statement) statement_ = location;
  rows_.push_back({LabelAt(id), LocationId{index}, is_statement, ends_prologue});
}

}  // namespace floe
