#include "src/input/bitcode/choose_optimization.h"
#include <algorithm>
#include <optional>
#include "src/input/bitcode/body/body_reader.h"
#include "src/ir/cfg.h"

namespace floe::bitcode {
namespace {

// Codes of a body's records.
constexpr uint64_t kDeclareBlocks = 1, kAlloca = 19, kStore = 44;

bool IsMarked(const Symbol& symbol) {
  if (symbol.global == kNo<GlobalId>) return false;
  return symbol.is_local_unnamed_addr ||
         (symbol.attributes != nullptr && symbol.attributes->is_inferred);
}

// That is how a front end keeps its parameters. It takes only the first few records.
bool StartsWithAllocaAndStore(const Stream& stream, const Block& body, Record& record) {
  FirstError errors;
  Cursor cursor(stream, body, errors);
  bool has_alloca = false;
  while (cursor.NextRecord(record)) {
    if (record.code() != kAlloca && record.code() != kDeclareBlocks)
      return has_alloca && record.code() == kStore;
    has_alloca |= record.code() == kAlloca;
  }
  return false;
}

// Whether the first store is to a slot that is only ever loaded and stored.
bool FirstVariableIsPromotable(const Cfg& cfg) {
  const auto entry = cfg.body(NodeId::kEntry);
  const auto store = std::ranges::find(entry, Op::kStore, [&](Value it) { return cfg[it].op(); });
  if (store == entry.end() || cfg[cfg[*store].a()].op() != Op::kSlot) return false;
  const Value slot = cfg[*store].a();
  int64_t other_uses = 0;
  for (const Value value : cfg.values()) {
    const Inst inst = cfg[value];
    cfg.ForEachOperand(inst, [&](Value operand) { other_uses += operand == slot; });
    other_uses -= inst.is_plain_load_or_store() && inst.a() == slot;
  }
  for (const EdgeId edge : cfg.all_edges())
    other_uses += std::ranges::count(cfg.list(cfg.edge(edge).args), slot);
  return other_uses == 0;
}

bool IsOptimizable(const Global& global) {
  return global.function != nullptr && !global.function->forbids_optimizing;
}

bool IsUnoptimized(const Module& module, const ModuleTables& tables) {
  if (std::ranges::none_of(tables.symbols, IsMarked)) return true;
  Record record;
  std::optional<BodyReader> reader;
  Cfg cfg;
  for (const GlobalId id : module.globals.ids()) {
    if (!IsOptimizable(module.globals[id]) || IsMarked(tables.symbol(id)) ||
        !StartsWithAllocaAndStore(tables.stream, tables.symbol(id).body, record)) {
      continue;
    }
    if (!reader) reader.emplace(module, tables);
    if (reader->Read(id, cfg).ok() && FirstVariableIsPromotable(cfg)) return true;
  }
  return false;
}

// LLVM leaves an alwaysinline function behind only for other modules, or for its address.
bool HasForcedInlining(const Module& module, const ModuleTables& tables) {
  const auto is_forced = [](const FunctionAttributes& function) {
    return function.inlining == Inlining::kAlways;
  };
  if (std::ranges::none_of(tables.attributes.lists(), is_forced, &AttributeList::function))
    return false;
  const auto has_no_other_definition = [&](const Global& global) {
    return !global.is_defined && global.function != nullptr && is_forced(*global.function);
  };
  return std::ranges::any_of(module.globals, has_no_other_definition) ||
         IsUnoptimized(module, tables);
}

}  // namespace

Optimization ChooseOptimization(const Module& module, const ModuleTables& tables,
                                OptimizerUse use) {
  if (use == OptimizerUse::kNever) return Optimization::kNone;
  if (use != OptimizerUse::kOnlyForcedInlining &&
      std::ranges::any_of(module.globals, IsOptimizable) &&
      (use == OptimizerUse::kAlways || IsUnoptimized(module, tables))) {
    return Optimization::kFull;
  }
  return HasForcedInlining(module, tables) ? Optimization::kForcedInlining : Optimization::kNone;
}

}  // namespace floe::bitcode
