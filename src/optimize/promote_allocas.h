// Turns slots into SSA values.

#ifndef FLOE_SRC_OPTIMIZE_PROMOTE_ALLOCAS_H_
#define FLOE_SRC_OPTIMIZE_PROMOTE_ALLOCAS_H_

#include <cstdint>
#include <span>

#include "src/analysis/block_order.h"
#include "src/analysis/dominators.h"
#include "src/analysis/frontiers.h"
#include "src/ir/cfg.h"
#include "src/support/id.h"

namespace floe {

class VariableUpdater;

// Promotes each slot that is only ever the address of plain loads and stores of one type. The slot
// stays in the Cfg's table, unused.
class PromoteAllocas {
 public:
  // Returns whether it may have changed anything. A function with debug variables needs `updater`.
  bool Run(Cfg& cfg, VariableUpdater* updater = nullptr);

 private:
  enum class UseId : uint32_t {};

  struct Variable {
    Type type = kVoid;
    bool is_promotable = true;
    UseId first_use = kNo<UseId>;
  };

  // A load or a store. A variable's are chained in block order.
  struct Use {
    Value inst;
    NodeId node;
    UseId next;
    Value reaching = kNo<Value>;  // What a load gives.
  };

  // What the variable at hand does in a node; stale unless `variable` matches.
  struct NodeState {
    SlotId variable = kNo<SlotId>;
    bool is_join = false;  // Different definitions meet here.
    Value phi = kNo<Value>;
    Value last_stored = kNo<Value>;
  };

  // From this rank in the dominator tree to the next segment's, `definer` is the nearest dominator
  // that stores or joins.
  struct Segment {
    uint32_t rank;
    NodeId definer;
  };

  struct NewPhi {
    NodeId node;
    Value value;
    uint32_t first_arg = 0;  // In args_, which has one for each edge into the node.
  };

  bool FindVariables(const Cfg& cfg);
  void ListUses(const Cfg& cfg);

  void Promote(Cfg& cfg, SlotId slot);
  NodeState& Touch(NodeId node);
  bool ResolveWithinNodes(const Cfg& cfg);
  bool ResolveAcrossNodes(Cfg& cfg);
  void FindJoins(int64_t& budget);
  void ListContents(const Cfg& cfg, VariableUpdater& updater);
  void BuildSegments();
  Value PhiAt(Cfg& cfg, NodeId node);
  Value ValueAfter(Cfg& cfg, NodeId node);

  void DropTrivialPhis(Cfg& cfg);
  void AttachPhis(Cfg& cfg, std::span<const NewPhi> phis);

  BlockOrder order_;
  Dominators dominators_;
  IdVector<SlotId, Variable> variables_;
  IdVector<UseId, Use> uses_;
  Frontiers frontiers_;
  Vector<NewPhi> phis_;
  Vector<Value> args_;
  int64_t budget_ = 0;
  VariableUpdater* updater_ = nullptr;
  int64_t debug_budget_ = 0;

  // Of the variable at hand.
  SlotId slot_ = kNo<SlotId>;
  Value undef_ = kNo<Value>;
  IdVector<NodeId, NodeState> states_;
  Vector<NodeId> definers_;
  Vector<Segment> segments_;
  Vector<NodeId> open_definers_;
};

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_PROMOTE_ALLOCAS_H_
