#include "src/analysis/verifier.h"

#include "src/analysis/block_order.h"
#include "src/analysis/dominators.h"
#include "src/ir/verifier.h"

namespace floe {

absl::Status Verify(const Cfg& cfg) {
  if (absl::Status status = VerifyStructure(cfg); !status.ok()) return status;
  BlockOrder order;
  order.Compute(cfg);
  Dominators dominators;
  dominators.Compute(cfg, order);

  // Dominators come first in the order, so a value that has no home yet is used too soon.
  IdVector<Value, NodeId> homes;
  homes.Assign(cfg.values().size(), kNo<NodeId>);
  for (const NodeId node : order.nodes()) {
    const std::span<const Value> body = cfg.body(node);
    for (uint32_t i = 0; i < body.size(); ++i) {
      bool is_dominated = true;
      const auto check_use = [&](Value value) {
        if (cfg[value].is_floating()) return;
        is_dominated &= homes[value] != kNo<NodeId> && dominators.Dominates(homes[value], node);
      };
      cfg.ForEachOperand(cfg[body[i]], check_use);
      if (i + 1 == body.size()) {
        for (const EdgeId id : cfg.edges(node)) {
          for (const Value arg : cfg.list(cfg.edge(id).args)) check_use(arg);
        }
      }
      if (!is_dominated) return FaultAt(cfg, node, i, "uses a value that does not dominate it");
      homes[body[i]] = node;
    }
  }
  return absl::OkStatus();
}

}  // namespace floe
