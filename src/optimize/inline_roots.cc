#include "src/optimize/inline_roots.h"

#include <algorithm>

namespace floe {
namespace {

bool IsRoot(const Cfg& cfg, const Legality& legality, Inst inst) {
  if (inst.op() != Op::kCall || !cfg.call_site(inst).is_square_root) return false;
  const Type type = inst.type();
  const std::span<const Value> arguments = cfg.list(inst.list());
  const CallSite& site = cfg.call_site(inst);
  return legality.Allows(Op::kSqrt, type) && arguments.size() == 1 &&
         cfg.type(arguments[0]) == type && !site.unwinds && site.tail != TailKind::kMust;
}

// Ends the current node, and starts the one where `call` has become a phi.
void Guard(Cfg& cfg, Value call) {
  const Inst inst = cfg[call];
  const NodeId before = cfg.current_node();
  const NodeId slow = cfg.AddNode();
  const NodeId after = cfg.AddNode();
  cfg.TransferEdges(before, after);

  const Value root = cfg.Append({Op::kSqrt, inst.type(), cfg.list(inst.list())[0]});
  // Testing the argument lets the branch be resolved before the root is ready.
  const Value is_defined = cfg.Append(
      {Op::kFCmp, kI1, cfg.list(inst.list())[0], cfg.Const(inst.type(), 0), FloatPredicate::kOge});
  cfg.Append({Op::kBranch, kVoid, is_defined});
  cfg.AddEdge({.from = before, .to = after, .args = cfg.AddList({&root, 1})});
  cfg.AddEdge({.from = before, .to = slow});

  cfg.StartBody(slow);
  cfg.call_site(inst).is_cold = true;
  cfg.call_site(inst).tail = TailKind::kNone;
  const Value checked = cfg.Append(inst);
  cfg.Append({Op::kJump, kVoid});
  cfg.AddEdge({.from = slow, .to = after, .args = cfg.AddList({&checked, 1})});

  cfg.StartBody(after);
  cfg[call] = {Op::kPhi, inst.type()};
  cfg.Place(call);
}

}  // namespace

void InlineRoots(Cfg& cfg, const Legality& legality) {
  if (std::ranges::none_of(cfg.call_sites(), &CallSite::is_square_root)) return;
  const auto is_root = [&](Value value) { return IsRoot(cfg, legality, cfg[value]); };
  for (const NodeId node : cfg.nodes()) {
    if (std::ranges::none_of(cfg.body(node), is_root)) continue;
    const CfgNode old = cfg.node(node);
    cfg.StartBody(node);
    for (uint32_t i = old.body_begin; i < old.body_end; ++i) {
      const Value value = cfg.body_entry(i);
      is_root(value) ? Guard(cfg, value) : cfg.Place(value);
    }
  }
}

}  // namespace floe
