// Loop strength reduction.
//
// In an innermost loop, the accesses whose addresses follow a counter, and differ only by
// constants, get one pointer that steps with it. All of this holds in wrapping arithmetic, so it
// needs no promise about overflow. What it leaves unused, selection never asks for.
//
// The ABI says which accesses can scale an index. Some processors step a pointer for nothing.
// There, if the counter has nothing left to do but end the loop, it counts down to zero, which
// takes no comparison. Others prefer indices. Where their addresses can scale the counter, the
// pointer stays put, and serves only to do the rest of the sum before the loop.

#ifndef FLOE_SRC_OPTIMIZE_REDUCE_STRENGTH_H_
#define FLOE_SRC_OPTIMIZE_REDUCE_STRENGTH_H_

#include <cstdint>
#include <optional>
#include <span>

#include "src/analysis/block_order.h"
#include "src/ir/cfg.h"
#include "src/ir/editor.h"
#include "src/support/bits.h"
#include "src/support/id.h"

namespace floe {

class ReduceStrength {
 public:
  // For legal code. The order stays valid.
  void Run(Cfg& cfg, const BlockOrder& order, bool prefers_indices);

 private:
  struct Term {
    bool operator==(const Term&) const = default;

    Value value = kNo<Value>;
    uint64_t scale = 0;
  };
  // base + terms + step * the counter, where only the counter changes in the loop.
  struct Progression {
    bool operator==(const Progression&) const = default;

    Value base = kNo<Value>;
    Term terms[2] = {};
    Term step = {};  // Without a value, just its scale.
  };
  struct Pointer {
    Progression progression;
    Value last_access = {};
    uint64_t offset = 0;  // Of that access, which is the one to step the pointer.
    bool is_worthwhile = false;
    bool stays_put = false;
    Value phi = kNo<Value>;  // Or where it stays.
    Value next = kNo<Value>;
  };
  struct Facts {
    uint32_t num_uses = 0;
    LoopId loop = kNo<LoopId>;      // Only the one being reduced is sure to be noted.
    Value counter = kNo<Value>;     // The one that it is computed from.
    uint32_t pointer = kNoPointer;  // Of an access.
    uint64_t offset = 0;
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
  bool AddScaled(Value value, Term factor, unsigned depth, Progression& sum,
                 uint64_t& offset) const;
  bool AddTerm(Term term, Progression& sum) const;
  void StartPointers();
  void StartStepping(Pointer& pointer, Value origin);
  Value Advance(Value pointer, Term term);
  Value Advance(Value pointer, uint64_t bytes) {
    return Advance(pointer, {cfg_->Const(word_, 1), bytes});
  }
  int64_t Signed(uint64_t number) const { return SignExtend(number, word_.bits()); }
  void RewriteNode(NodeId node);
  void Extend(EdgeId edge, std::span<const Value> args);

  Cfg* cfg_ = nullptr;
  std::optional<Editor> editor_;
  const BlockOrder* order_ = nullptr;
  Type word_;
  bool prefers_indices_ = false;
  IdVector<Value, Facts> facts_;

  LoopId loop_ = {};
  std::span<const NodeId> nodes_;
  EdgeId entry_ = {};
  EdgeId back_ = {};
  Value counter_ = {};
  Value start_ = {};
  Value next_ = {};
  uint64_t step_ = 0;
  Value exit_test_ = kNo<Value>;  // If it is to count down.
  Value remaining_ = {};
  Vector<Pointer> pointers_;
  Vector<Value> args_;
};

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_REDUCE_STRENGTH_H_
