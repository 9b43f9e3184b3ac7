// Loop rotation: turns `while (test) body` into `if (test) do body while (test)`.
//
// Each turn then takes one branch, and the body is sure to run, so its loads can be hoisted.

#ifndef FLOE_SRC_OPTIMIZE_LOOPS_ROTATE_LOOPS_H_
#define FLOE_SRC_OPTIMIZE_LOOPS_ROTATE_LOOPS_H_

#include "src/analysis/block_order.h"
#include "src/ir/editor.h"

namespace floe {

// It copies the header onto the loop's entry. The header's values reach other nodes through new
// slots, which promote-allocas then turns into phis.
class RotateLoops {
 public:
  bool Run(Cfg& cfg, const BlockOrder& order);

 private:
  struct Definition {
    NodeId header = kNo<NodeId>;
    Value slot = kNo<Value>;
    NodeId last_user = kNo<NodeId>;
    Value load = kNo<Value>;  // In that node.
    Value copy = kNo<Value>;
  };

  void LoadAtUses(Editor& editor, NodeId node);
  void StoreAtEnd(Editor& editor, NodeId header);
  void CopyHeader(Editor& editor, EdgeId entry);

  Vector<EdgeId> entries_;
  IdVector<Value, Definition> definitions_;
};

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_LOOPS_ROTATE_LOOPS_H_
