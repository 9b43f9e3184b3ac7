// Writes what surrounds a main loop: code that does the first turns of a loop more quickly.
//
// Before it, the turns are counted that are sure to reach the latch. So the main loop needs none of
// the exits, such as checks of bounds. The old loop stays as the remainder loop: it does the turns
// that are left, or all of them if some requirement fails.

#ifndef FLOE_SRC_OPTIMIZE_LOOPS_MAIN_LOOP_H_
#define FLOE_SRC_OPTIMIZE_LOOPS_MAIN_LOOP_H_

#include <cstdint>
#include "absl/functional/function_ref.h"
#include "src/ir/editor.h"
#include "src/optimize/loops/inductions.h"
#include "src/optimize/loops/inner_loop.h"

namespace floe {

class MainLoop {
 public:
  enum class Goal : uint8_t { kMostTurns, kAllTurns };

  // Goes on writing in the loop's entry, where it counts the turns.
  MainLoop(InnerLoop& loop, const Inductions& inductions, Editor& editor, Goal goal);

  // A word. It may be too low, unless it is exact.
  Value turns() const { return turns_; }
  // If so, there are no more turns than those, and no requirements.
  bool is_exact() const { return is_exact_; }
  // What the header's phis get on the way in.
  std::span<const Value> starts() const { return starts_; }
  // Of a value that has a stride: in the first turn, and in the one that a word gives.
  Value First(Value value) const;
  Value At(Value value, Value turn);

  // Unless the condition holds, the old loop does everything.
  void Require(Value condition);
  // Ends the current node, once some turns are done. `last` gives a value as the last of those
  // leaves it: the phis' next ones and, unless a turn is sure to follow, those used outside.
  void Leave(absl::FunctionRef<Value(Value)> last, bool has_more);
  // Leads from the remainder's entry into another main loop.
  void Restart();
  // Ends the remainder's entry.
  void Finish();

 private:
  void CountTurns();
  void EvaluateFirst(uint32_t place);
  Value CountPasses(const Inductions::Test& test);
  Value Quotient(Value distance, int64_t divisor);
  void Limit(Value turns);
  void EnterRemainder();

  InnerLoop& loop_;
  const Inductions& inductions_;
  Editor& e_;
  Cfg& cfg_;
  Values starts_;
  Values firsts_;  // For each step of the body.
  Value turns_ = kNo<Value>;
  bool is_exact_;
  NodeId fallback_ = kNo<NodeId>;  // Where a requirement that fails leads.
  NodeId remainder_ = kNo<NodeId>;
};

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_LOOPS_MAIN_LOOP_H_
