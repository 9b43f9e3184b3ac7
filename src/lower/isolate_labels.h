// Gives the edges of indirect jumps, which cannot be split, a place for their moves.

#ifndef FLOE_SRC_LOWER_ISOLATE_LABELS_H_
#define FLOE_SRC_LOWER_ISOLATE_LABELS_H_

#include <cstdint>

#include "src/ir/cfg.h"
#include "src/support/id.h"

namespace floe {

// Afterwards an indirect jump's targets are distinct, have no phis, and are reached by indirect
// jumps alone. Run it after alloca promotion, which would undo its use of slots.
class IsolateLabels {
 public:
  void Run(Cfg& cfg);

 private:
  struct Target {
    NodeId trampoline = kNo<NodeId>;
    uint32_t num_jumps = 0;
    NodeId last_jump = kNo<NodeId>;
    ValueList slots = ValueList::kEmpty;  // One for each phi, where several jumps lead here.
    EdgeId new_edge = kNo<EdgeId>;        // The latest that leads to the trampoline.
  };

  void AddTrampoline(Cfg& cfg, const Edge& edge);
  void RedirectJump(Cfg& cfg, NodeId node);

  IdVector<NodeId, Target> targets_;
  Vector<NodeId> jumps_;
};

}  // namespace floe

#endif  // FLOE_SRC_LOWER_ISOLATE_LABELS_H_
