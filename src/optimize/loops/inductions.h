// Finds the values that gain a constant in each turn of a loop, and the exits that they decide.
//
// It relies on no promise about overflow. An extension steps evenly until its operand wraps, so
// main_loop.h stops before that.

#ifndef FLOE_SRC_OPTIMIZE_LOOPS_INDUCTIONS_H_
#define FLOE_SRC_OPTIMIZE_LOOPS_INDUCTIONS_H_

#include <cstdint>
#include <optional>
#include <span>
#include "src/optimize/loops/inner_loop.h"

namespace floe {

class Inductions {
 public:
  // A pass that takes loads from a fixed address for invariant must show that no store reaches
  // them.
  enum class Loads : uint8_t { kVary, kMayBeInvariant };

  // The loop goes on while `predicate(low, high)` holds. That is <, <= or !=, and the two approach
  // each other by `speed` in each turn. If the speed is 0, it is any test of invariants.
  struct Test {
    EdgeId exit;
    IntPredicate predicate;
    Value low;
    Value high;
    int64_t speed;
  };

  // None unless such tests decide all the exits, of which the last is the latch's.
  static std::optional<Inductions> Of(const InnerLoop& loop, Loads loads);

  // It is 0 for an invariant.
  std::optional<int64_t> StrideOf(Value value) const {
    const std::optional<uint32_t> place = loop_->PlaceOf(value);
    return place ? strides_[*place] : 0;
  }
  std::span<const Test> tests() const { return tests_; }

 private:
  explicit Inductions(const InnerLoop& loop) : loop_(&loop) {}

  std::optional<int64_t> StrideOf(Inst inst) const;
  bool AddTest(EdgeId exit);

  const InnerLoop* loop_;
  llvm::SmallVector<std::optional<int64_t>, 32> strides_;  // For each step of the body.
  llvm::SmallVector<Test, 4> tests_;
};

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_LOOPS_INDUCTIONS_H_
