// Gives one slot to variables that are never alive at once.
//
// Inlining leaves a function with the variables of all that it has taken in, and the input counts
// on its code generator to overlay them. Only those with lifetime marks take part.

#ifndef FLOE_SRC_OPTIMIZE_SHARE_SLOTS_H_
#define FLOE_SRC_OPTIMIZE_SHARE_SLOTS_H_

#include <bitset>
#include <cstdint>
#include <span>

#include "src/ir/cfg.h"
#include "src/support/id.h"

namespace floe {

class ShareSlots {
 public:
  // Past this many variables, the smallest keep their own slots. That keeps the pass linear.
  static constexpr uint32_t kMaxVariables = 256;

  // The marks' nodes may have been split since they were made, but not merged or copied.
  void Run(Cfg& cfg);

 private:
  using Variables = std::bitset<kMaxVariables>;
  struct Variable {
    Value address;
    Variables rivals = {};  // Those that may be alive as its life begins.
  };
  struct NodeState {
    Variables alive;  // On some path to the node's start.
    std::span<const LifetimeMark> marks;
    bool is_queued = false;
  };
  struct Group {
    SlotId slot;
    Variables members = {};
    Variables rivals = {};
  };

  bool ChooseVariables(const Cfg& cfg);
  void FindRivals(const Cfg& cfg);
  void Queue(NodeId node);
  void FormGroups(Cfg& cfg);

  Vector<Variable> variables_;  // The largest first.
  IdVector<SlotId, uint32_t> numbers_;
  IdVector<NodeId, NodeState> nodes_;
  Vector<NodeId> queue_;  // A heap, since the input's order mostly leads forwards.
  Vector<Group> groups_;
};

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_SHARE_SLOTS_H_
