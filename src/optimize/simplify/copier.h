// Writes a function anew through a Simplifier, in one walk. That propagates constants, drops the
// branches that they decide and the nodes that those cut off, and merges straight runs of nodes.
// Inlining is the same walk over the callee, in the middle of the caller's. A loop of a few turns
// is unrolled by walking it that often.

#ifndef FLOE_SRC_OPTIMIZE_SIMPLIFY_COPIER_H_
#define FLOE_SRC_OPTIMIZE_SIMPLIFY_COPIER_H_

#include <array>
#include <cstdint>
#include <span>

#include "src/analysis/alias.h"
#include "src/optimize/debug/stamp_copier.h"
#include "src/optimize/simplify/body.h"
#include "src/optimize/simplify/inline_policy.h"
#include "src/optimize/simplify/simplifier.h"
#include "src/support/hash_map.h"

namespace floe {

class Copier {
 public:
  void Simplify(Cfg& cfg, const BlockOrder& order) { Run(cfg, order, nullptr); }
  // Also tells the other calls what is known of their callees. Returns whether it has copied.
  bool Inline(Cfg& cfg, const BlockOrder& order, const Bodies& bodies, InlinePolicy::Scope scope) {
    InlinePolicy policy(cfg, bodies, scope);
    if (!policy.HasKnownCallees(cfg)) return false;
    Run(cfg, order, &policy);
    return true;
  }

 private:
  // A callee has had its own calls inlined, so this counts only those that its arguments reveal.
  static constexpr uint32_t kMaxDepth = 4;

  // A place that edges lead to: a node of the source, or the end of an inlined call.
  struct Join {
    NodeId node = kNo<NodeId>;       // Made for the first edge.
    NodeId dominator = kNo<NodeId>;  // Of the edges so far.
    EdgeId last_edge = kNo<EdgeId>;  // Starts a chain through previous_edges_.
    bool is_entered = false;
    bool is_cold = true;
    // The last switch that has led here, whose edges share their arguments.
    NodeId last_source = kNo<NodeId>;
    ValueList last_args = ValueList::kEmpty;
    EdgeId way_out = kNo<EdgeId>;  // If the node has the test of a loop that is being unrolled.
  };

  // Where the exceptions of a call go. Each arrival has the exception and the selector.
  struct Catcher {
    Join* pad = nullptr;  // Null if they leave the function.
    HandlerId handler = kNo<HandlerId>;
  };

  // One function that is being copied.
  struct Frame {
    const Cfg* source = nullptr;
    IdVector<Value, Value> values;
    IdVector<NodeId, Join> joins;
    IdVector<HandlerId, HandlerId> handlers;
    std::array<uint8_t, UINT8_MAX + 1> alias_tags = {};
    StampCopier stamps;
    // Of an inlined call.
    Join* exit = nullptr;
    Catcher catcher;
    bool never_unwinds = false;
    Vector<Value> unmarked_slots;  // Their lives last as long as the call.
  };

  // ----- copier.cc -----

  void Run(Cfg& cfg, const BlockOrder& order, InlinePolicy* policy);
  void StartFrame(Frame& frame, const Cfg& source);
  void CopyNodes(Frame& frame, const CopyOrder& order);
  void CopyRange(Frame& frame, const CopyOrder& order, uint32_t begin, uint32_t end);
  bool EnterNode(Frame& frame, NodeId node);
  bool StartLoop(Frame& frame, const CopyOrder& order, NodeId header, bool is_direct);
  bool TryUnrolling(Frame& frame, const CopyOrder& order, const CopyOrder::SmallLoop& loop);
  void CopyBody(Frame& frame, NodeId node);
  Inst CopyFields(Frame& frame, Inst inst);
  Value Map(Frame& frame, Value value) {
    const Value mapped = frame.values[value];
    return mapped != kNo<Value> ? mapped : frame.values[value] = CopyLeaf(*frame.source, value);
  }
  Values MapList(Frame& frame, ValueList list);
  Value CopyLeaf(const Cfg& source, Value value);
  Signature CopyOf(Signature signature, size_t num_args);
  // What is written from now on gets this stamp. Only for a function with debug information.
  void StampWith(Stamp stamp);
  bool HasStamps() const { return out_->debug() != nullptr; }
  static auto CopiesIn(const Frame& frame) {
    return [&frame](Value value) { return frame.values[value]; };
  }

  // ----- copy_control.cc -----

  void CopyTerminator(Frame& frame, NodeId node, Inst terminator);
  void DropDeadCases(const Cfg& source, Inst& copy);
  void Follow(Frame& frame, EdgeId edge);
  void GoTo(Join& join, std::span<const Value> args);
  void FlushJump();
  NodeId NodeOf(Join& join);
  void Link(EdgeId edge, Join& join);
  bool Enter(Join& join, std::span<const Type> types, Values& values);
  void EnterAfter(NodeId node, NodeId predecessor);
  void ListEdges(const Join& join);
  Value CommonArgument(uint32_t i) const;

  // ----- copy_calls.cc. Those that return bool say whether control goes on. -----

  bool CopyCall(Frame& frame, NodeId node, Value value);
  bool InlineCall(const Body& callee, const CallSite& site, std::span<const Value> args,
                  Catcher catcher, Value& result);
  void Invoke(Catcher catcher);
  Catcher CatcherOf(Frame& frame, NodeId node);
  HandlerId CopyHandler(const Cfg& source, HandlerId handler, HandlerId outer);
  uint32_t CopyTypeNumber(const Cfg& source, uint32_t number);

  Cfg* out_ = nullptr;
  Simplifier* editor_ = nullptr;
  InlinePolicy* policy_ = nullptr;
  std::array<Frame, kMaxDepth> frames_;
  uint32_t depth_ = 0;
  bool is_cold_ = false;  // The current node.
  uint32_t unrolling_budget_ = 0;
  Stamp stamp_;
  uint32_t num_stamped_ = 0;

  // The jump that ends the current node waits here, in case its target can simply go on there.
  Join* pending_join_ = nullptr;
  Values pending_args_;
  IdVector<EdgeId, EdgeId> previous_edges_;

  Cfg source_;
  CopyOrder source_order_;
  MarkPrivateSlots mark_private_slots_;
  Simplifier::Storage storage_;
  Vector<EdgeId> edges_;  // Of the join at hand.
  Vector<NodeId> predecessors_;
  Vector<EdgeId> ways_;  // The source's edges that the terminator at hand keeps.
  Vector<Successor> successors_;
  HashMap<GlobalId, uint32_t> type_numbers_;
};

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_SIMPLIFY_COPIER_H_
