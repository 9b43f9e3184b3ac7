// Keeps what debug information says of variables true, after a pass that can't leave it as it is.
//
// It makes the tree of states anew, on a walk down the dominator tree. A slot that has been
// promoted gives way to the values that were stored in it, and a value that no longer dominates is
// given up. That must happen at once: a later pass may fold such a value to what it is on its own
// paths.

#ifndef FLOE_SRC_OPTIMIZE_DEBUG_VARIABLE_UPDATER_H_
#define FLOE_SRC_OPTIMIZE_DEBUG_VARIABLE_UPDATER_H_

#include <cstdint>
#include <optional>

#include "src/analysis/block_order.h"
#include "src/analysis/dominators.h"
#include "src/ir/cfg.h"
#include "src/ir/debug_values.h"

namespace floe {

class VariableUpdater {
 public:
  // After a pass that may have led edges around definitions.
  void Repair(Cfg& cfg);
  // After one that has dropped stores. The variables that they were for are optimised out.
  void ForgetStaleObjects(Cfg& cfg);

  // ----- For promote-allocas -----

  void Start(Cfg& cfg);
  // Returns whether any variable depends on the slot. If so, it is to be told of the slot's stores
  // and joins. Until then the slot holds nothing.
  bool Promote(SlotId slot);
  void NoteStore(Value store, SlotId slot, Value value);
  void NoteJoin(NodeId node, SlotId slot, Value phi);
  // The stores must still be in their bodies, if only as copies.
  void Finish(const BlockOrder& order, const Dominators& dominators);

 private:
  enum class LinkId : uint32_t {};
  enum class WriteId : uint32_t {};

  struct SlotFacts {
    LinkId readers = kNo<LinkId>;
    Value contents = kNo<Value>;
    bool is_promoted = false;
  };
  struct Reader {
    VariableId variable;
    LinkId next;
  };
  struct Write {
    SlotId slot;
    Value value;
    WriteId next;  // In the same node.
  };
  struct ValueFacts {
    NodeId node = kNo<NodeId>;
    WriteId write = kNo<WriteId>;
    Value stand_in = kNo<Value>;
  };
  struct NodeFacts {
    WriteId joins = kNo<WriteId>;
    // At its end.
    StateId old_state = StateId::kRoot;
    StateId new_state = StateId::kRoot;
    uint32_t num_undos = 0;
  };

  void FindReaders();
  void UpdateNode(NodeId node);
  void Apply(const Write& write);
  void Touch(VariableId variable);
  Value Translate(Value value);
  std::optional<Value> Substitute(Value value);

  Cfg* cfg_ = nullptr;
  DebugInfo* debug_ = nullptr;
  const Dominators* dominators_ = nullptr;
  NodeId node_ = NodeId::kEntry;
  int64_t budget_ = 0;

  IdVector<SlotId, SlotFacts> slots_;
  IdVector<LinkId, Reader> readers_;
  IdVector<WriteId, Write> writes_;
  IdVector<Value, ValueFacts> values_;
  IdVector<NodeId, NodeFacts> nodes_;
  Vector<std::pair<SlotId, Value>> undos_;
  Vector<NodeId> preorder_;

  StateWalker walker_;
  IdVector<StateId, DebugAssignment> states_;
  IdVector<VariableId, bool> has_changed_;
  Vector<VariableId> changed_;
  BlockOrder own_order_;
  Dominators own_dominators_;
};

// Where a variable lies in a slot that is split, it comes to lie in the pieces. `pieces_of` visits
// those of a slot in order, if it has any.
using PieceVisitor = absl::FunctionRef<void(uint32_t offset, uint32_t bytes, Value slot)>;
void SplitDebugObjects(Cfg& cfg, absl::FunctionRef<void(SlotId, PieceVisitor)> pieces_of);

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_DEBUG_VARIABLE_UPDATER_H_
