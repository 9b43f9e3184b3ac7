// Turns the marks that assign variables into each instruction's state.
//
// It is SSA construction without new phis. Where different assignments meet, the variable has their
// common value, or a phi that the node has already, or else is optimised out.

#ifndef FLOE_SRC_INPUT_BITCODE_BODY_DEBUG_STATE_BUILDER_H_
#define FLOE_SRC_INPUT_BITCODE_BODY_DEBUG_STATE_BUILDER_H_

#include <cstdint>
#include <span>

#include "src/analysis/block_order.h"
#include "src/analysis/dominators.h"
#include "src/analysis/frontiers.h"
#include "src/ir/cfg.h"
#include "src/ir/debug_values.h"

namespace floe::bitcode {

// An assignment, just before the first of the node's instructions that is `before` or later.
struct DebugMark {
  NodeId node;
  Value before;
  VariableId variable;
  Value value;
};

class StateBuilder {
 public:
  // The marks are in the order of the code. Returns false, and makes no states, if that would take
  // more than linear time.
  bool Run(Cfg& cfg, std::span<const DebugMark> marks);

 private:
  enum class LinkId : uint32_t {};

  template <typename T>
  struct Link {
    T item;
    LinkId next;
  };
  struct NodeFacts {
    std::span<const DebugMark> marks;
    LinkId joined = kNo<LinkId>;  // The variables whose assignments meet here.
    // The last variable that was seen to be assigned here, and to need no join.
    VariableId assigned = kNo<VariableId>;
    VariableId settled = kNo<VariableId>;
    IdRange<StateId> joins;
    uint32_t first_input = 0;  // For each edge, and then each join.
    StateId exit = StateId::kRoot;
  };

  void PlaceJoins(VariableId variable);
  void AddStates(NodeId node);
  void FindInputs();
  bool ResolveJoins();
  Value Meet(NodeId node, uint32_t join) const;
  Value ValueAfter(StateId assignment, StateId join) const;
  bool AreEqual(Value a, Value b, int depth = 0) const;

  Cfg* cfg_ = nullptr;
  DebugInfo* debug_ = nullptr;
  int64_t budget_ = 0;
  BlockOrder order_;
  Dominators dominators_;
  Frontiers frontiers_;
  StateWalker walker_;

  IdVector<NodeId, NodeFacts> nodes_;
  Vector<NodeId> preorder_;
  IdVector<VariableId, LinkId> first_marks_;
  IdVector<LinkId, Link<const DebugMark*>> marks_;
  IdVector<LinkId, Link<VariableId>> joined_;
  Vector<NodeId> definers_;
  IdVector<EdgeId, uint32_t> edge_numbers_;  // Among the edges to the same node.
  Vector<StateId> inputs_;
};

}  // namespace floe::bitcode

#endif  // FLOE_SRC_INPUT_BITCODE_BODY_DEBUG_STATE_BUILDER_H_
