#include "src/optimize/inline_roots.h"

#include <algorithm>

#include "src/ir/editor.h"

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

// Splits the node at the call, which becomes a phi.
void Guard(Editor& editor, Inst call) {
  Cfg& cfg = editor.cfg();
  const NodeId slow = cfg.AddNode();
  const NodeId after = cfg.AddNode();
  const Value argument = cfg.list(call.list())[0];
  const Value root = editor.Unary(Op::kSqrt, argument);
  // Testing the argument lets the branch be resolved before the root is ready.
  const Value is_defined =
      editor.Compare(FloatPredicate::kOge, argument, cfg.Const(call.type(), 0));
  editor.Branch(is_defined, {after, cfg.AddList({{root}})}, {slow});

  editor.Start(slow);
  cfg.call_site(call).is_cold = true;
  cfg.call_site(call).tail = TailKind::kNone;
  editor.Jump({after, cfg.AddList({{editor.Append(call)}})});

  editor.Start(after);
  editor.Redefine({Op::kPhi, call.type()});
}

}  // namespace

void InlineRoots(Cfg& cfg, const Legality& legality) {
  if (std::ranges::none_of(cfg.call_sites(), &CallSite::is_square_root)) return;
  Editor editor(cfg);
  for (const NodeId node : cfg.nodes()) {
    for (const Value value : editor.Walk(node)) {
      if (IsRoot(cfg, legality, cfg[value])) Guard(editor, cfg[value]);
    }
  }
}

}  // namespace floe
