#include "src/input/bitcode/choose_optimization.h"
#include <algorithm>
#include <optional>
#include "src/input/bitcode/body/body_reader.h"
#include "src/ir/cfg.h"

namespace floe::bitcode {
namespace {

// Codes of a body's records.
constexpr uint64_t kDeclareBlocks = 1, kAlloca = 19, kStore = 44;
constexpr uint32_t kFastConvention = 8;  // LLVM gives it to local functions.

bool IsMarked(const Symbol& symbol) {
  if (symbol.global == kNo<GlobalId>) return false;
  return symbol.is_local_unnamed_addr ||
         (symbol.attributes != nullptr && symbol.attributes->is_inferred);
}

// A front end starts by storing the parameters in variables, and LLVM leaves few functions that ask
// to be inlined. This takes only a body's first few records.
bool IsSuspect(const Stream& stream, const Symbol& function, Record& record) {
  if (IsMarked(function) || function.convention == kFastConvention) return false;
  const bool is_hinted = function.attributes->function.inlining == Inlining::kHinted;
  FirstError errors;
  Cursor cursor(stream, function.body, errors);
  bool has_alloca = false;
  while (cursor.NextRecord(record)) {
    if (record.code() != kAlloca && record.code() != kDeclareBlocks)
      return has_alloca && (is_hinted || record.code() == kStore);
    has_alloca |= record.code() == kAlloca;
  }
  return false;
}

// Whether some slot is loaded, and its address serves for nothing but loads and stores.
bool HasPromotableSlot(const Cfg& cfg) {
  struct Uses {
    int others = 0;
    bool is_loaded = false;
  };
  IdVector<SlotId, Uses> slots;
  slots.Resize(cfg.slots().size());
  const auto count = [&](Value value) {
    if (cfg[value].op() == Op::kSlot) ++slots[cfg[value].a<SlotId>()].others;
  };
  for (const Value value : cfg.values()) {
    const Inst inst = cfg[value];
    cfg.ForEachOperand(inst, count);
    if (!inst.is_plain_load_or_store() || cfg[inst.a()].op() != Op::kSlot) continue;
    Uses& uses = slots[cfg[inst.a()].a<SlotId>()];
    --uses.others;
    uses.is_loaded |= inst.op() == Op::kLoad;
  }
  for (const EdgeId edge : cfg.all_edges())
    std::ranges::for_each(cfg.list(cfg.edge(edge).args), count);
  return std::ranges::any_of(slots, [](Uses uses) { return uses.is_loaded && uses.others == 0; });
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
    if (!IsOptimizable(module.globals[id]) || !IsSuspect(tables.stream, tables.symbol(id), record))
      continue;
    if (!reader) reader.emplace(module, tables);
    if (reader->Read(id, cfg).ok() && HasPromotableSlot(cfg)) return true;
  }
  return false;
}

bool MentionsForcedInlining(const ModuleTables& tables) {
  return std::ranges::any_of(tables.attributes.lists(), [](const AttributeList& list) {
    return list.function.inlining == Inlining::kAlways;
  });
}

bool MustBeInlined(const Global& global) {
  return !global.is_defined && global.is_always_inlined();
}

}  // namespace

Optimization ChooseOptimization(const Module& module, const ModuleTables& tables,
                                OptimizerUse use) {
  if (use == OptimizerUse::kNever) return Optimization::kNone;
  const bool may_optimize = use != OptimizerUse::kOnlyForcedInlining &&
                            std::ranges::any_of(module.globals, IsOptimizable);
  if (may_optimize && (use == OptimizerUse::kAlways || IsUnoptimized(module, tables)))
    return Optimization::kFull;
  if (!MentionsForcedInlining(tables)) return Optimization::kNone;
  // LLVM leaves an alwaysinline function behind only for other modules, or for its address.
  const bool has_calls_to_inline = std::ranges::any_of(module.globals, MustBeInlined) ||
                                   (!may_optimize && IsUnoptimized(module, tables));
  return has_calls_to_inline ? Optimization::kForcedInlining : Optimization::kNone;
}

void KeepAllButForced(Module& module) {
  for (Global& global : module.globals) global.is_discardable &= global.is_always_inlined();
}

}  // namespace floe::bitcode
