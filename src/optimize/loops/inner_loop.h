// The loops that are worth rewriting: small innermost ones with one way in and one way round, whose
// only effects are plain stores and prefetches.

#ifndef FLOE_SRC_OPTIMIZE_LOOPS_INNER_LOOP_H_
#define FLOE_SRC_OPTIMIZE_LOOPS_INNER_LOOP_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include "absl/functional/function_ref.h"
#include "src/analysis/alias.h"
#include "src/analysis/block_order.h"
#include "src/ir/editor.h"
#include "src/optimize/loops/loop_cloner.h"

namespace floe {

// One such loop at a time, with the storage that its passes share.
class InnerLoop {
 public:
  // Where an instruction stands in a turn.
  struct Step {
    // Whether it runs whenever the loop is entered.
    bool surely_runs() const { return !is_conditional && !follows_exit; }

    Value value;
    uint8_t node;         // Among nodes().
    bool is_conditional;  // Some whole turn goes without it.
    bool follows_exit;
  };

  // Calls `transform` while this describes each loop, and then repairs SSA form. Each call, and the
  // whole, returns whether it changed anything.
  bool TransformEach(Cfg& cfg, const BlockOrder& order, absl::FunctionRef<bool()> transform);

  Cfg& cfg() const { return *cfg_; }
  // The header is first, and the latch last.
  std::span<const NodeId> nodes() const { return nodes_; }
  std::span<const EdgeId> in_edges(NodeId node) const { return order_->in_edges(node); }
  EdgeId entry() const { return in_edges(nodes_.front())[0]; }
  EdgeId back_edge() const { return in_edges(nodes_.front())[1]; }
  std::span<const EdgeId> exits() const { return exits_; }
  uint32_t IndexOfNode(NodeId node) const {
    return std::ranges::find(nodes_, node) - nodes_.begin();
  }
  bool Contains(NodeId node) const { return IndexOfNode(node) < nodes_.size(); }
  bool IsConditional(uint32_t node) const { return (conditional_nodes_ >> node & 1) != 0; }
  // Whether the node ends in a branch of which neither side is an exit.
  bool BranchesInside(NodeId node) const {
    return (*cfg_)[cfg_->terminator(node)].op() == Op::kBranch &&
           Contains(cfg_->Successor(node, 0)) && Contains(cfg_->Successor(node, 1));
  }
  // All but the terminators, in order.
  std::span<const Step> body() const { return body_; }
  uint32_t num_phis() const { return cfg_->phis(nodes_.front()).size(); }
  // What the edge gives to a phi.
  Value Argument(EdgeId edge, uint32_t phi) const { return cfg_->list(cfg_->edge(edge).args)[phi]; }
  // What each of in_edges gives to the phi at that place.
  Values InputsOf(uint32_t place) const;
  // In the body; none for a value from outside.
  std::optional<uint32_t> PlaceOf(Value value) const {
    const uint32_t place = IndexOf(value) < places_.size() ? places_[value] : kMaxSize;
    return place < body_.size() && body_[place].value == value ? std::optional(place)
                                                               : std::nullopt;
  }

  // By its weights. A remainder loop is marked so, which keeps later passes away from it.
  bool HasFewTurns() const;
  void MarkFewTurns();

  // These two look at the whole function once, so a pass must first call them before any change.
  void FindUsesOutside();
  void PrepareAliasAnalysis();
  bool IsUsedOutside(Value value) const { return uses_[value].is_outside; }

  LoopCloner& cloner() { return cloner_; }

 private:
  static constexpr uint32_t kMaxSize = 250;
  static constexpr uint32_t kMaxNodes = 32;

  struct Use {
    LoopId home = kNo<LoopId>;
    bool is_outside = false;
  };

  bool Describe(LoopId id);

  Cfg* cfg_ = nullptr;
  const BlockOrder* order_ = nullptr;
  std::span<const NodeId> nodes_;
  uint32_t conditional_nodes_ = 0;  // A bit for each.
  Vector<EdgeId> exits_;
  Vector<Step> body_;
  IdVector<Value, uint32_t> places_;  // Never cleared: body_ tells which are current.
  IdVector<Value, Use> uses_;
  bool has_changed_ = false;
  bool has_marked_slots_ = false;
  MarkPrivateSlots mark_private_slots_;
  LoopCloner cloner_;
};

// The type that a load or a store moves.
inline Type ElementOf(const Cfg& cfg, Inst access) {
  return access.op() == Op::kLoad ? access.type() : cfg.type(access.b());
}

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_LOOPS_INNER_LOOP_H_
