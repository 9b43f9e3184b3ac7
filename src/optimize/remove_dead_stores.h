// Dead store elimination: removes the stores, copies and fills whose bytes nothing reads, because
// they are overwritten first, their slot's life ends, or their slot is never read at all.

#ifndef FLOE_SRC_OPTIMIZE_REMOVE_DEAD_STORES_H_
#define FLOE_SRC_OPTIMIZE_REMOVE_DEAD_STORES_H_

#include <algorithm>
#include <cstdint>

#include "src/analysis/alias.h"
#include "src/analysis/block_order.h"
#include "src/ir/cfg.h"

namespace floe {

class RemoveDeadStores {
 public:
  void Run(Cfg& cfg, const BlockOrder& order);

 private:
  // A part of `saved_`.
  struct Saved {
    uint32_t begin = 0;
    uint32_t size = 0;
  };

  void FindReadSlots(const Cfg& cfg, const BlockOrder& order);
  void StartAtEnd(const Cfg& cfg, NodeId node);
  bool IsDead(const Cfg& cfg, Inst inst);
  void Add(const MemoryLocation& location);
  template <typename Predicate>
  void Revive(Predicate is_live) {
    dead_.erase(std::remove_if(dead_.begin(), dead_.end(), is_live), dead_.end());
  }

  MarkPrivateSlots mark_private_slots_;
  IdVector<SlotId, bool> is_read_;
  Vector<MemoryLocation> frame_;  // Some slots that are written, whole.
  Vector<MemoryLocation> dead_;   // At the point of the walk.
  IdVector<NodeId, Saved> dead_on_entry_;
  Vector<MemoryLocation> saved_;
  Vector<Value> removed_;  // In the node at hand, from last to first.
};

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_REMOVE_DEAD_STORES_H_
