#include "src/optimize/module/references.h"

#include <algorithm>
#include <utility>

#include "src/ir/instrumentation.h"

namespace floe {
namespace {

// A linker may find a section's members by its bounds.
bool IsRoot(const Global& global) {
  if (global.kind == GlobalKind::kLabel || !global.is_defined) return false;
  return !global.is_discardable || !global.section.empty() || global.associated != kNo<GlobalId>;
}

void ForEachRoot(const Module& module, absl::FunctionRef<void(GlobalId)> visit) {
  for (const GlobalId id : module.globals.ids()) {
    if (IsRoot(module.globals[id])) visit(id);
  }
  for (const Vector<Structor>* structors : {&module.constructors, &module.destructors}) {
    for (const Structor& structor : *structors) {
      visit(structor.function);
      visit(structor.key);
    }
  }
}

// Links the members of each comdat in a ring, since the linker keeps all of them or none.
IdVector<GlobalId, GlobalId> LinkComdats(const Module& module) {
  IdVector<GlobalId, GlobalId> next;
  IdVector<ComdatId, GlobalId> first;
  first.Assign(module.comdats.size(), kNo<GlobalId>);
  for (const GlobalId id : module.globals.ids()) {
    next.Add(id);
    const ComdatId comdat = module.globals[id].comdat;
    if (comdat == kNo<ComdatId>) continue;
    if (first[comdat] == kNo<GlobalId>) first[comdat] = id;
    std::swap(next[id], next[first[comdat]]);
  }
  return next;
}

void ListReferencesIn(const Cfg& cfg, const auto& nodes, Vector<GlobalId>& references) {
  references.clear();
  const auto note = [&](Value value) {
    if (cfg[value].op() == Op::kSymbol) references.push_back(cfg[value].a<GlobalId>());
  };
  for (const NodeId node : nodes) {
    for (const Value value : cfg.body(node)) {
      if (cfg[value].op() == Op::kTlsAddress) references.push_back(cfg[value].a<GlobalId>());
      cfg.ForEachOperand(cfg[value], note);
    }
    for (const EdgeId edge : cfg.edges(node)) {
      for (const Value arg : cfg.list(cfg.edge(edge).args)) note(arg);
    }
  }
  if (const Instrumentation* added = cfg.attributes().instrumentation)
    added->ForEachReference([&](GlobalId id) { references.push_back(id); });
  for (const GlobalId type : cfg.exceptions().types) {
    if (type != kNo<GlobalId>) references.push_back(type);
  }
  if (cfg.exceptions().personality != kNo<GlobalId>)
    references.push_back(cfg.exceptions().personality);
}

}  // namespace

void ListReferences(const Cfg& cfg, Vector<GlobalId>& references) {
  ListReferencesIn(cfg, cfg.nodes(), references);
}

void ListReferences(const Cfg& cfg, std::span<const NodeId> nodes, Vector<GlobalId>& references) {
  ListReferencesIn(cfg, nodes, references);
}

void ForEachPinned(const Module& module, absl::FunctionRef<void(GlobalId)> visit) {
  ForEachRoot(module, visit);
  const IdVector<GlobalId, GlobalId> next_in_comdat = LinkComdats(module);
  for (const GlobalId id : module.globals.ids()) {
    if (next_in_comdat[id] != id) visit(id);
    visit(module.globals[id].associated);
    for (const DataFixup& fixup : module.globals[id].fixups) visit(fixup.base);
  }
}

IdVector<GlobalId, bool> FindReached(
    const Module& module, absl::FunctionRef<void(std::span<const GlobalId>)> read,
    absl::FunctionRef<std::span<const GlobalId>(GlobalId)> references_of) {
  IdVector<GlobalId, bool> is_reached;
  is_reached.Assign(module.globals.size(), false);
  Vector<GlobalId> queue;
  const auto reach = [&](GlobalId id) {
    if (id != kNo<GlobalId> && !std::exchange(is_reached[id], true)) queue.push_back(id);
  };
  ForEachRoot(module, reach);
  const IdVector<GlobalId, GlobalId> next_in_comdat = LinkComdats(module);
  Vector<GlobalId> wave;
  for (size_t i = 0; i < queue.size(); ++i) {
    const GlobalId id = queue[i];
    const Global& global = module.globals[id];
    for (const GlobalId other : {global.target, global.associated, next_in_comdat[id]})
      reach(other);
    for (const DataFixup& fixup : global.fixups) {
      reach(fixup.target);
      reach(fixup.base);
    }
    if (global.function != nullptr) wave.push_back(id);
    if (i + 1 < queue.size()) continue;
    read(wave);
    for (const GlobalId function : wave) std::ranges::for_each(references_of(function), reach);
    wave.clear();
  }
  return is_reached;
}

void DiscardUnreached(Module& module, const IdVector<GlobalId, bool>& is_reached) {
  for (const GlobalId id : module.globals.ids()) {
    Global& global = module.globals[id];
    if (!global.is_defined || is_reached[global.kind == GlobalKind::kLabel ? global.target : id])
      continue;
    const std::string_view name = global.name;
    global = {};
    global.name = name;
    global.is_discarded = true;
  }
}

}  // namespace floe
