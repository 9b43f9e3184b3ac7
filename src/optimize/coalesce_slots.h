// Gives one slot to a variable and its copy, if neither is written while the other is still needed.
// Each move of a Rust value is such a copy.

#ifndef FLOE_SRC_OPTIMIZE_COALESCE_SLOTS_H_
#define FLOE_SRC_OPTIMIZE_COALESCE_SLOTS_H_

#include <array>
#include <cstdint>

#include "src/analysis/alias.h"
#include "src/analysis/block_order.h"
#include "src/ir/cfg.h"

namespace floe {

class CoalesceSlots {
 public:
  void Run(Cfg& cfg, const BlockOrder& order);

 private:
  // A bit for each of the slots in `members_`.
  using Set = uint64_t;
  static constexpr uint32_t kMaxMembers = 64;

  // What an instruction does to them.
  struct Event {
    Set read = 0;
    Set written = 0;
    Set killed = 0;
    bool is_copy = false;
    bool unwinds = false;
  };
  struct NodeFacts {
    uint32_t first_event = 0;
    uint32_t num_events = 0;
    Set live_in = 0;
  };

  bool FindCopies(Cfg& cfg, const BlockOrder& order);
  bool ListEvents(const Cfg& cfg, const BlockOrder& order);
  Event EventOf(const Cfg& cfg, Inst inst);
  Set SetOf(const Cfg& cfg, Value address);
  bool FindConflicts(const Cfg& cfg, const BlockOrder& order);
  Set StepBack(const Event& event, Set live, Set live_out);
  Set Merge(Cfg& cfg);
  void Rewrite(Cfg& cfg, const BlockOrder& order, Set merged);

  MarkPrivateSlots mark_private_slots_;
  Vector<Value> copies_;
  Vector<Value> members_;
  IdVector<SlotId, Set> bits_;
  bool has_lost_track_ = false;
  Vector<Event> events_;
  IdVector<NodeId, NodeFacts> nodes_;
  // For each member: those that it can't share with, and those that it does.
  std::array<Set, kMaxMembers> conflicts_ = {};
  std::array<Set, kMaxMembers> groups_ = {};
};

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_COALESCE_SLOTS_H_
