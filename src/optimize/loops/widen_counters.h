// Induction variable widening: counts in a whole word where C counts in an int and indexes with it.
//
// That spares an extension in each turn, and shows the addresses as multiples of the counter.

#ifndef FLOE_SRC_OPTIMIZE_LOOPS_WIDEN_COUNTERS_H_
#define FLOE_SRC_OPTIMIZE_LOOPS_WIDEN_COUNTERS_H_

#include <cstdint>
#include <utility>

#include "src/analysis/block_order.h"
#include "src/ir/editor.h"
#include "src/optimize/loops/counted_loop.h"

namespace floe {

// Only signed counters that can't wrap qualify. It leaves repeats for the simplifier.
class WidenCounters {
 public:
  bool Run(Cfg& cfg, const BlockOrder& order);

 private:
  struct Facts {
    Value counter = kNo<Value>;  // The phi of which it is a sum or a product that doesn't wrap.
    Value wide = kNo<Value>;     // Of such a phi.
    uint8_t depth = 0;
    bool is_extended = false;  // Of such a phi: some value of its own is.
  };

  void FindCounters(const Cfg& cfg, const BlockOrder& order);
  void Note(const Cfg& cfg, Value value);
  void MarkExtended(const Cfg& cfg, Value value);
  void AddWidePhi(Editor& editor, const BlockOrder& order, EdgeId back_edge,
                  const Counter& counter);
  bool IsWidened(Value value) const;
  Value Widen(Editor& editor, Value value);

  IdVector<Value, Facts> facts_;
  Vector<std::pair<EdgeId, Counter>> counters_;  // Each with its back edge.
};

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_LOOPS_WIDEN_COUNTERS_H_
