#include "src/machine/use_facts.h"

namespace floe {

void UseFacts::Compute(const Cfg& cfg, const BlockOrder& order) {
  facts_.Assign(cfg.values().size(), {});
  uint32_t epoch = 0;
  for (const NodeId node : order.nodes()) {
    ++epoch;
    for (const Value value : cfg.body(node)) {
      const Inst inst = cfg[value];
      facts_[value].epoch = epoch;
      epoch += inst.has_effect() ? 1 : 0;
      bool is_address =
          inst.op() == Op::kLoad || inst.op() == Op::kStore || inst.op() == Op::kOffset;
      cfg.ForEachOperand(inst, [&](Value operand) {
        Facts& facts = facts_[operand];
        ++facts.num_uses;
        facts.escapes_addressing |= !is_address;
        is_address = false;
      });
    }
    for (const EdgeId edge : cfg.edges(node)) {
      for (const Value arg : cfg.list(cfg.edge(edge).args)) {
        Facts& facts = facts_[arg];
        ++facts.num_uses;
        facts.feeds_phi = facts.escapes_addressing = true;
      }
    }
  }
}

}  // namespace floe
