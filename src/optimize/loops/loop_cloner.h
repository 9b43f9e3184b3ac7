// Copies a loop, or part of one, and then repairs SSA form.
//
// A value that has gained a second definition reaches its uses outside the original through a new
// slot, which promote-allocas then turns into phis. So no pass needs loop-closed SSA.

#ifndef FLOE_SRC_OPTIMIZE_LOOPS_LOOP_CLONER_H_
#define FLOE_SRC_OPTIMIZE_LOOPS_LOOP_CLONER_H_

#include <span>
#include "src/analysis/block_order.h"
#include "src/ir/editor.h"
#include "src/optimize/debug/stamp_copier.h"

namespace floe {

class LoopCloner {
 public:
  enum class Exits : uint8_t { kKept, kDropped };  // Only a kBranch can drop one.

  // Whether the instruction can stand in a node that is copied, or given other definitions.
  static bool CanClone(Inst inst);

  // A pass that never calls Redefine may ask for rematerialisation: a value that follows from a phi
  // is then computed again where it is used. A phi of its own would hide that it is a counter's.
  void Start(Cfg& cfg, bool rematerializes = false);
  // The copy starts in `first`, an empty node, and its edges to the header lead to `next`. `nodes`
  // are in block order, and none may belong to two different originals. `entry` is an edge that has
  // led to them from outside.
  void Clone(std::span<const NodeId> nodes, EdgeId entry, NodeId first, NodeId next, Exits exits);
  // In the latest copy. For a value from outside that, the value itself.
  Value CopyOf(Value value) const;
  // On the paths through the end of `node`, `value` stands for `original`, which is in `nodes`.
  void Redefine(std::span<const NodeId> nodes, Value original, NodeId node, Value value);
  // `order` is the one from the start.
  void RepairSsa(const BlockOrder& order);

 private:
  struct Original {
    NodeId header = kNo<NodeId>;
    Value copy = kNo<Value>;
    Value slot = kNo<Value>;
    NodeId last_user = kNo<NodeId>;
    Value load = kNo<Value>;  // In that node.
  };
  struct Definition {
    Value original;
    NodeId node;
    Value value;
  };

  void Adopt(std::span<const NodeId> nodes);
  void LoadAtUses(Editor& editor, NodeId node);
  Value Reload(Editor& editor, Value value);
  bool FollowsFromPhi(Value value) const;

  Cfg* cfg_ = nullptr;
  bool rematerializes_ = false;
  uint32_t num_old_nodes_ = 0;
  NodeId header_ = kNo<NodeId>;  // Of the latest original.
  IdVector<Value, Original> originals_;
  IdVector<NodeId, NodeId> headers_;  // Of the original that each node is in.
  Vector<Definition> definitions_;
  StampCopier stamps_;
};

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_LOOPS_LOOP_CLONER_H_
