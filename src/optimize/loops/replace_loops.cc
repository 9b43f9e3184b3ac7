#include "src/optimize/loops/replace_loops.h"
#include <algorithm>
#include <cstdlib>
#include <optional>
#include <string_view>
#include "src/analysis/alias.h"
#include "src/ir/debug_values.h"
#include "src/optimize/loops/main_loop.h"

namespace floe {
namespace {

using enum Op;

struct Idiom {
  Op op;
  Inst store;
  Value source;  // An address, or a value whose bytes are all the same.
};

// The routines' own loops would come to call themselves.
bool MayCallLibrary(const Cfg& cfg) {
  constexpr std::string_view kRoutines[] = {"memset", "memcpy", "memmove"};
  return !cfg.attributes().forbids_builtins &&
         std::ranges::count(kRoutines, cfg.module().globals[cfg.function()].name) == 0;
}

bool RepeatsOneByte(const Cfg& cfg, Value value) {
  const Inst inst = cfg[value];
  if (inst.op() != kConst) return inst.type() == kI8 || inst.op() == kZero;
  const uint64_t bits = inst.unsigned_value();
  return bits == (bits & 0xff) * (LowMask(inst.type().bits()) / 0xff);
}

// Where it takes a check to tell the arrays apart, a vector loop is as quick, and needs no call.
std::optional<Idiom> MatchCopy(InnerLoop& loop, Inst store, Inst load, int64_t stride) {
  const Cfg& cfg = loop.cfg();
  loop.PrepareAliasAnalysis();
  const MemoryLocation to = Locate(cfg, store.a(), std::abs(stride));
  const MemoryLocation from = Locate(cfg, load.a(), std::abs(stride));
  if (!ShareAnchor(cfg, to, from))
    return MayAlias(cfg, to, from) ? std::nullopt : std::optional(Idiom{kMemCopy, store, load.a()});
  const int64_t lead = SignExtend(to.offset - from.offset, cfg.pointer_type().bits());
  return lead * stride < 0 ? std::optional(Idiom{kMemMove, store, load.a()}) : std::nullopt;
}

std::optional<Idiom> Match(InnerLoop& loop, const Inductions& inductions, Inst store) {
  const Cfg& cfg = loop.cfg();
  const Type element = ElementOf(cfg, store);
  const int64_t stride = inductions.StrideOf(store.a()).value_or(0);
  if (!FillsItsBytes(element) || std::abs(stride) != element.bytes() || !MayCallLibrary(cfg))
    return std::nullopt;
  const Value value = store.b();
  if (inductions.StrideOf(value) == 0)
    return RepeatsOneByte(cfg, value) ? std::optional(Idiom{kMemSet, store, value}) : std::nullopt;
  const Inst load = cfg[value];
  if (load.op() != kLoad || inductions.StrideOf(load.a()) != stride) return std::nullopt;
  return MatchCopy(loop, store, load, stride);
}

void WriteCall(Editor& e, MainLoop& main, const Idiom& idiom, int64_t stride, Value last_turn) {
  const Cfg& cfg = e.cfg();
  const auto lowest = [&](Value address) {
    return stride > 0 ? main.First(address) : main.At(address, last_turn);
  };
  const Value to = lowest(idiom.store.a());
  Value source = main.First(idiom.source);
  if (idiom.op != kMemSet) {
    source = lowest(idiom.source);
  } else if (cfg.type(source) != kI8) {
    source = e.Constant(kI8, cfg.AsConst(source).value_or(0));
  }
  const Value size = e.Mul(main.turns(), std::abs(stride));
  e.EmitList(idiom.op, kVoid, {{to, source, size}}, Access());
}

bool Replace(InnerLoop& loop) {
  Cfg& cfg = loop.cfg();
  const InnerLoop::Step* store = nullptr;
  for (const InnerLoop::Step& step : loop.body()) {
    if (cfg[step.value].op() != kStore) continue;
    if (store != nullptr || step.is_conditional || loop.HasFewTurns()) return false;
    store = &step;
  }
  const std::optional<Inductions> inductions = Inductions::Of(loop, Inductions::Loads::kVary);
  if (!inductions) return false;
  const auto has_stride = [&](Value value) { return inductions->StrideOf(value).has_value(); };
  if (!std::ranges::all_of(cfg.phis(loop.nodes().front()), has_stride)) return false;
  const std::optional<Idiom> idiom =
      store != nullptr ? Match(loop, *inductions, cfg[store->value]) : std::nullopt;
  if (store != nullptr && !idiom) return false;
  loop.FindUsesOutside();
  if (std::ranges::any_of(loop.body(), [&](const InnerLoop::Step& step) {
        return loop.IsUsedOutside(step.value) && !has_stride(step.value);
      }))
    return false;
  loop.PrepareAliasAnalysis();  // For the loops that are still to come.

  Editor e(cfg);
  MainLoop main(loop, *inductions, e, MainLoop::Goal::kAllTurns);
  if (!main.is_exact()) main.Require(e.Compare(IntPredicate::kNe, main.turns(), 0));
  const Value last_turn = e.Sub(main.turns(), 1);
  const uint32_t first = cfg.values().size();
  e.StampLike(idiom ? store->value : cfg.terminator(loop.nodes().back()));
  if (idiom) WriteCall(e, main, *idiom, *inductions->StrideOf(idiom->store.a()), last_turn);
  main.Leave([&](Value value) { return main.At(value, last_turn); }, false);
  main.Finish();
  ForgetStates(cfg, first);
  return true;
}

}  // namespace

bool ReplaceLoops(Cfg& cfg, const BlockOrder& order, InnerLoop& loop) {
  return loop.TransformEach(cfg, order, [&] { return Replace(loop); });
}

}  // namespace floe
