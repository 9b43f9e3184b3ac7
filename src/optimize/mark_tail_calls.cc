#include "src/optimize/mark_tail_calls.h"

#include <algorithm>

namespace floe {
namespace {

bool HasByValue(const Signature& signature) {
  return std::ranges::any_of(signature.args, &ArgAttributes::is_byval);
}

}  // namespace

// Whether a marked call is in a place to jump is for the selector to find.
void MarkTailCalls::Run(Cfg& cfg, const BlockOrder& order) {
  if (cfg.call_sites().empty() || cfg.attributes().forbids_tail_calls ||
      HasByValue(cfg.signature()) || cfg.CallsReturnsTwice()) {
    return;
  }
  mark_private_slots_.Run(cfg, order);
  if (!std::ranges::all_of(cfg.slots(), &Slot::is_private)) return;
  for (const Value value : cfg.values()) {
    if (cfg[value].info().family == OpInfo::kFrame && cfg[value].op() != Op::kLifetime) return;
  }
  for (const NodeId node : order.nodes()) {
    for (const Value value : cfg.body(node)) {
      const Inst inst = cfg[value];
      if (inst.op() != Op::kCall || cfg.BuiltinCalled(inst) != nullptr ||
          cfg[inst.a()].op() == Op::kHelper)
        continue;
      CallSite& site = cfg.call_site(inst);
      if (site.tail == TailKind::kNone && !site.unwinds && !site.forbids_tail_call &&
          !HasByValue(site.signature))
        site.tail = TailKind::kMay;
    }
  }
}

}  // namespace floe
