#include "src/lower/lower_hints.h"

#include "src/ir/editor.h"

namespace floe {

void LowerHints(Cfg& cfg) {
  Editor editor(cfg);
  for (const NodeId node : cfg.nodes()) {
    for (const Value value : editor.Walk(node)) {
      const Inst inst = cfg[value];
      if (inst.is_plain_load_or_store()) {
        cfg[value].set_field(2, inst.access().WithAliasTag(0));
      } else if (MayReassociate(inst.op())) {
        cfg[value].set_field(2, 0U);
      } else if (inst.op() == Op::kTypeNumber) {
        editor.Replace(cfg.Const(kI32, inst.a<uint32_t>()));
      } else if (inst.op() == Op::kLifetime || inst.op() == Op::kResume) {
        if (inst.op() == Op::kLifetime)
          cfg.lifetime_marks().push_back({node, inst.a(), inst.c<uint32_t>() != 0});
        editor.Remove();
        cfg[value] = {Op::kUndef, kI8};  // The legaliser looks at every value that was ever made.
      }
    }
  }
  cfg.RemoveCopies();
}

}  // namespace floe
