#include "src/optimize/loops/widen_counters.h"

#include <algorithm>
#include <optional>

#include "src/optimize/loops/loop_shape.h"

namespace floe {
namespace {

using enum Op;

constexpr uint32_t kMaxCounters = 4;  // For each loop.
constexpr uint8_t kMaxDepth = 4;

bool CannotWrap(Inst inst) {
  const Op op = inst.op();
  return (op == kAdd || op == kSub || op == kMul || op == kShl) &&
         (inst.c<uint32_t>() & kNoSignedWrap) != 0;
}

}  // namespace

bool WidenCounters::Run(Cfg& cfg, const BlockOrder& order) {
  if (!HasPlainLoops(cfg, order)) return false;
  FindCounters(cfg, order);
  if (counters_.empty()) return false;
  for (const NodeId node : order.nodes()) {
    for (const Value value : cfg.body(node)) Note(cfg, value);
  }
  Editor editor(cfg);
  bool has_changed = false;
  for (const auto& [back_edge, counter] : counters_) {
    if (!facts_[counter.phi].is_extended) continue;
    AddWidePhi(editor, order, back_edge, counter);
    has_changed = true;
  }
  if (!has_changed) return false;

  for (const NodeId node : order.nodes()) {
    for (const Value value : editor.Walk(node)) {
      Inst inst = cfg[value];
      if (inst.op() == kSExt && inst.type() == cfg.pointer_type() && IsWidened(inst.a())) {
        editor.Replace(Widen(editor, inst.a()));
      } else if (inst.op() == kICmp && (IsWidened(inst.a()) || IsWidened(inst.b()))) {
        // Sign extension keeps the unsigned order too.
        for (const unsigned i : {0, 1}) inst.set_field(i, Widen(editor, inst.operand(i)));
        editor.Redefine(inst);
      }
    }
  }
  cfg.RemoveCopies();
  return true;
}

void WidenCounters::FindCounters(const Cfg& cfg, const BlockOrder& order) {
  facts_.Assign(cfg.values().size(), {});
  counters_.clear();
  for (const Loop& loop : order.loops()) {
    const NodeId header = order.nodes()[loop.begin];
    if (order.in_edges(header).size() != 2) continue;
    const EdgeId back_edge = order.in_edges(header)[1];
    uint32_t count = 0;
    for (uint32_t i = 0; i < cfg.phis(header).size() && count < kMaxCounters; ++i) {
      const std::optional<Counter> counter = AsCounter(cfg, back_edge, i);
      if (!counter || !CannotWrap(cfg[counter->next]) ||
          cfg.type(counter->phi).bits() >= cfg.pointer_type().bits())
        continue;
      facts_[counter->phi].counter = counter->phi;
      counters_.emplace_back(back_edge, *counter);
      ++count;
    }
  }
}

// Of two counters, the value is noted under the first; Widen takes in both.
void WidenCounters::Note(const Cfg& cfg, Value value) {
  const Inst inst = cfg[value];
  if (inst.op() == kSExt && inst.type() == cfg.pointer_type()) MarkExtended(cfg, inst.a());
  if (!CannotWrap(inst)) return;
  const Facts& x = facts_[inst.a()];
  const Facts& y = facts_[inst.b()];
  const uint8_t depth = std::max(x.depth, y.depth) + 1;
  const Value counter = x.counter != kNo<Value> || inst.op() == kShl ? x.counter : y.counter;
  if (counter != kNo<Value> && depth <= kMaxDepth)
    facts_[value] = {.counter = counter, .depth = depth};
}

void WidenCounters::MarkExtended(const Cfg& cfg, Value value) {
  if (facts_[value].counter == kNo<Value>) return;
  facts_[facts_[value].counter].is_extended = true;
  if (cfg[value].op() == kPhi) return;
  MarkExtended(cfg, cfg[value].a());
  MarkExtended(cfg, cfg[value].b());
}

// The wide phi takes the old one's place, and that becomes its low part.
void WidenCounters::AddWidePhi(Editor& editor, const BlockOrder& order, EdgeId back_edge,
                               const Counter& counter) {
  Cfg& cfg = editor.cfg();
  const NodeId header = cfg.edge(back_edge).to;
  const Type type = cfg.type(counter.phi);
  const Value wide = facts_[counter.phi].wide = cfg.New({kPhi, cfg.pointer_type()});
  editor.Open(header);
  for (; cfg[editor.current()].op() == kPhi; editor.Advance()) {
    if (editor.current() != counter.phi) continue;
    editor.Remove();
    editor.Place(wide);
  }
  cfg[counter.phi] = {kTrunc, type, wide};
  editor.Place(counter.phi);
  editor.Close();

  for (const EdgeId edge : order.in_edges(header)) {
    Values args(cfg.list(cfg.edge(edge).args).begin(), cfg.list(cfg.edge(edge).args).end());
    editor.OpenAtEnd(cfg.edge(edge).from);
    args[counter.index] = Widen(editor, args[counter.index]);
    editor.Close();
    cfg.edge(edge).args = cfg.AddList(args);
  }
}

bool WidenCounters::IsWidened(Value value) const {
  if (IndexOf(value) >= facts_.size() || facts_[value].counter == kNo<Value>) return false;
  return facts_[facts_[value].counter].wide != kNo<Value>;
}

// Where the narrow value would have wrapped it was poison, so any wide one will do.
Value WidenCounters::Widen(Editor& editor, Value value) {
  const Type word = editor.cfg().pointer_type();
  if (!IsWidened(value)) return editor.SExt(value, word);
  if (facts_[value].wide != kNo<Value>) return facts_[value].wide;
  const Inst inst = editor.cfg()[value];
  const Value x = Widen(editor, inst.a());
  const Value y = Widen(editor, inst.b());
  return editor.Append({inst.op(), word, x, y, kNoSignedWrap});
}

}  // namespace floe
