#include "src/machine/ir/machine_cfg.h"

#include <algorithm>

namespace floe {

void MachineCfg::Reset(Cfg& cfg, const RegisterFile& registers,
                       std::span<const Descriptor> descriptors) {
  cfg_ = &cfg;
  registers_ = &registers;
  descriptors_ = descriptors;
  frame_ = {};
  vregs_.Clear();
  pool_.Clear();
  insts_.Clear();
  operands_.clear();
  bodies_.Assign(cfg.nodes().size(), {});
  entries_.clear();
  first_arg_.Assign(cfg.all_edges().size(), 0);
  args_.clear();
  invoked_calls_.Clear();
  bare_clobbers_.clear();
}

PoolId MachineCfg::AddToPool(const PoolEntry& entry) {
  // Repeats are nearly always recent, and looking no further keeps this linear.
  constexpr uint32_t kLookBack = 32;
  for (uint32_t i = pool_.size() - std::min(pool_.size(), kLookBack); i < pool_.size(); ++i) {
    if (pool_[PoolId{i}] == entry) return PoolId{i};
  }
  return pool_.Add(entry);
}

NodeId MachineCfg::SplitEdge(EdgeId edge) {
  const NodeId middle = cfg_->SplitEdge(edge);
  bodies_.Add({});
  first_arg_.Add(first_arg_[edge]);
  return middle;
}

}  // namespace floe
