#include "src/jit/link/unresolved.h"

#include <memory>
#include <string>

#include "src/analysis/block_order.h"
#include "src/ir/cfg.h"
#include "src/support/strings.h"

namespace floe {
namespace {

constexpr size_t kMaxNamesShown = 8;

using GlobalSet = IdVector<GlobalId, bool>;

void Mark(GlobalId id, GlobalSet& used) {
  if (id != kNo<GlobalId>) used[id] = true;
}

// Unreachable nodes get no code, so what they name doesn't count.
void MarkUsesOf(const Cfg& cfg, BlockOrder& order, GlobalSet& used) {
  const auto mark = [&](Value value) {
    const Inst inst = cfg[value];
    if (inst.op() == Op::kSymbol || inst.op() == Op::kTlsAddress) Mark(inst.a<GlobalId>(), used);
  };
  order.Compute(cfg);
  for (const NodeId node : order.nodes()) {
    for (const Value value : cfg.body(node)) {
      mark(value);
      cfg.ForEachOperand(cfg[value], mark);
    }
    for (const EdgeId edge : cfg.edges(node)) {
      for (const Value arg : cfg.list(cfg.edge(edge).args)) mark(arg);
    }
  }
  Mark(cfg.exceptions().personality, used);
  for (const GlobalId type : cfg.exceptions().types) Mark(type, used);
}

GlobalSet UsedGlobals(const ModuleSource& source) {
  const Module& module = source.module();
  GlobalSet used;
  used.Assign(module.globals.size(), false);
  for (const Structor& structor : module.constructors) Mark(structor.function, used);
  for (const Structor& structor : module.destructors) Mark(structor.function, used);
  const std::unique_ptr<FunctionReader> reader = source.NewReader();
  Cfg cfg;
  BlockOrder order;
  for (const GlobalId id : module.globals.ids()) {
    const Global& global = module.globals[id];
    if (!global.is_defined) continue;
    for (const DataFixup& fixup : global.fixups) {
      Mark(fixup.target, used);
      Mark(fixup.base, used);
    }
    // A body that can't be read will never run.
    if (global.kind == GlobalKind::kFunction && reader->Read(id, cfg).ok()) {
      MarkUsesOf(cfg, order, used);
    }
  }
  return used;
}

}  // namespace

absl::Status RefuseIfUsed(const ModuleSource& source, std::span<const GlobalId> missing) {
  if (missing.empty()) return absl::OkStatus();
  const GlobalSet used = UsedGlobals(source);
  std::string names;
  size_t count = 0;
  for (const GlobalId id : missing) {
    if (!used[id] || ++count > kMaxNamesShown) continue;
    AppendTo(names, count == 1 ? "" : ", ", Quoted(source.module().globals[id].name));
  }
  if (count == 0) return absl::OkStatus();
  if (count > kMaxNamesShown) AppendTo(names, " and ", count - kMaxNamesShown, " more");
  return absl::NotFoundError(Concat("unresolved symbol", count == 1 ? " " : "s ", names));
}

}  // namespace floe
