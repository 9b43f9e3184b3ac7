// Loop strength reduction, for targets whose loads and stores can step a pointer but not always
// scale an index.
//
// In an innermost loop, the accesses whose addresses follow a counter, and differ only by
// constants, get one pointer that steps with it. If that leaves the counter nothing to do but end
// the loop, it counts down to zero instead, which takes no comparison. All of this holds in
// wrapping arithmetic, so it needs no promise about overflow. What it leaves unused, selection
// never asks for.

#ifndef FLOE_SRC_TRANSFORM_REDUCE_STRENGTH_H_
#define FLOE_SRC_TRANSFORM_REDUCE_STRENGTH_H_

#include <cstdint>
#include <optional>
#include <span>

#include "src/analysis/block_order.h"
#include "src/ir/cfg.h"
#include "src/support/id.h"

namespace floe {

class ReduceStrength {
 public:
  // For legal code, and only where pointers have 32 bits. The order stays valid.
  void Run(Cfg& cfg, const BlockOrder& order);

 private:
  struct Term {
    bool operator==(const Term&) const = default;

    Value value = kNo<Value>;
    uint32_t scale = 0;
  };
  // base + terms + scale * the counter, where only the counter changes in the loop.
  struct Progression {
    bool operator==(const Progression&) const = default;

    Value base = kNo<Value>;
    Term terms[2] = {};
    uint32_t scale = 0;
  };
  struct Pointer {
    Progression progression;
    Value last_access = {};
    uint32_t offset = 0;  // Of that access, which is the one to step the pointer.
    bool is_worthwhile = false;
    Value phi = kNo<Value>;
    Value next = kNo<Value>;
  };
  struct Facts {
    uint32_t num_uses = 0;
    LoopId loop = kNo<LoopId>;      // Only the one being reduced is sure to be noted.
    Value counter = kNo<Value>;     // The one that it is computed from.
    uint32_t pointer = kNoPointer;  // Of an access.
    uint32_t offset = 0;
  };
  static constexpr uint32_t kNoPointer = ~uint32_t{0};

  void CountUses();
  bool Enter(LoopId loop);
  bool IsInvariant(Value value) const {
    return IndexOf(value) >= facts_.size() || facts_[value].loop != loop_;
  }
  bool Plan(uint32_t phi);
  int32_t UsesSparedBy(Value value);
  bool NoteAccess(Value access);
  bool AddScaled(Value value, uint32_t scale, unsigned depth, Progression& sum,
                 uint32_t& offset) const;
  void StartPointers();
  Value Advance(Value pointer, Term term);
  void RewriteNode(NodeId node);
  void Extend(EdgeId edge, std::span<const Value> args);

  Cfg* cfg_ = nullptr;
  const BlockOrder* order_ = nullptr;
  IdVector<Value, Facts> facts_;

  LoopId loop_ = {};
  std::span<const NodeId> nodes_;
  EdgeId entry_ = {};
  EdgeId back_ = {};
  Value counter_ = {};
  Value start_ = {};
  Value next_ = {};
  uint32_t step_ = 0;
  Value exit_test_ = kNo<Value>;  // If it is to count down.
  Value remaining_ = {};
  Vector<Pointer> pointers_;
  Vector<Value> args_;
};

}  // namespace floe

#endif  // FLOE_SRC_TRANSFORM_REDUCE_STRENGTH_H_
