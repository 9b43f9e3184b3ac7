// Removes the instructions and the phis that nothing with an effect needs, and the phis that can
// have only one value. Arithmetic whose overflow nothing asks about goes unchecked.

#ifndef FLOE_SRC_OPTIMIZE_REMOVE_DEAD_CODE_H_
#define FLOE_SRC_OPTIMIZE_REMOVE_DEAD_CODE_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "src/analysis/block_order.h"
#include "src/ir/editor.h"

namespace floe {

// Of an operation that checks for overflow, the one that only wraps.
constexpr Op UncheckedOf(Op op) {
  if (!ChecksSumOverflow(op)) return Op::kMul;
  return op == Op::kSAddOverflow || op == Op::kUAddOverflow ? Op::kAdd : Op::kSub;
}

class RemoveDeadCode {
 public:
  void Run(Cfg& cfg, const BlockOrder& order);

 private:
  struct PhiPlace {
    NodeId node;
    uint32_t index;
  };

  void FindPhis(const Cfg& cfg, const BlockOrder& order);
  void BypassTrivialPhis(Cfg& cfg, const BlockOrder& order, NodeId node);
  void MarkLive(const Cfg& cfg, const BlockOrder& order);
  bool IsNeeded(const Cfg& cfg, Value value) const;
  bool IsFlagDead(const Editor& editor) const;
  void KeepArguments(Cfg& cfg, const BlockOrder& order, NodeId node,
                     absl::FunctionRef<bool(Value phi)> is_kept);

  IdVector<Value, PhiPlace> places_;
  IdVector<Value, bool> is_live_;
  Vector<Value> worklist_;
  Vector<Value> args_;
};

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_REMOVE_DEAD_CODE_H_
