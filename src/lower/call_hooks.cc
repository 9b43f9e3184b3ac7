#include "src/lower/call_hooks.h"

#include "src/ir/editor.h"

namespace floe {
namespace {

void Call(Editor& editor, Hooks::Hook hook) {
  Cfg& cfg = editor.cfg();
  const Type pointer = cfg.pointer_type();
  Values args;
  if (hook.takes_addresses) {
    args.push_back(cfg.New({Op::kSymbol, pointer, cfg.function()}));
    args.push_back(editor.Append({Op::kReturnAddress, pointer, 0U}));
  }
  const Value callee = cfg.New({Op::kSymbol, pointer, hook.function});
  // A hook may look at the frame, or at its own return address.
  const CallSiteId site =
      cfg.AddCallSite({.forbids_tail_call = true, .inlining = Inlining::kNever});
  editor.Append({Op::kCall, kVoid, callee, cfg.AddList(args), site});
  editor.Close();
}

}  // namespace

void CallHooks(Cfg& cfg, Hooks Instrumentation::* phase) {
  const Hooks& hooks = cfg.attributes().instrumentation->*phase;
  Editor editor(cfg);
  if (hooks.entry.function != kNo<GlobalId>) {
    editor.Open(NodeId::kEntry);
    Call(editor, hooks.entry);
  }
  if (hooks.exit.function == kNo<GlobalId>) return;
  for (const NodeId node : cfg.nodes()) {
    if (cfg.body(node).empty() || cfg[cfg.terminator(node)].op() != Op::kReturn) continue;
    editor.OpenAtExit(node);
    Call(editor, hooks.exit);
  }
}

}  // namespace floe
