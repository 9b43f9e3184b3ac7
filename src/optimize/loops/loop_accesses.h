// Groups a loop's loads and stores by their addresses, and finds the dependences between turns.

#ifndef FLOE_SRC_OPTIMIZE_LOOPS_LOOP_ACCESSES_H_
#define FLOE_SRC_OPTIMIZE_LOOPS_LOOP_ACCESSES_H_

#include <cstdint>
#include <optional>
#include <span>
#include "src/optimize/loops/inductions.h"
#include "src/optimize/loops/inner_loop.h"

namespace floe {

struct LoopAccess {
  // Whether it takes one field of each record in an array.
  bool is_interleaved() const { return stride > bytes; }
  bool SharesRecord(const LoopAccess& other) const {
    return stream == other.stream && record == other.record && stores == other.stores &&
           element == other.element;
  }
  uint32_t field() const { return (offset - record) / bytes; }

  Value value;
  uint32_t place;
  bool stores;
  Type element;
  int64_t bytes;
  int64_t stride;
  // Addresses that differ by constants form a stream, named by the address of its first access.
  Value stream;
  int64_t offset;  // From that.
  // Of the record: the offset of an access of the same kind, at most a stride before this one.
  int64_t record;
};

// The vector loop is wrong only if `second - first` is strictly between `low` and `high`. If the
// two streams' strides differ, those bounds are for the first turn.
struct OverlapCheck {
  Value first;
  Value second;
  int64_t low;
  int64_t high;
};

using LoopAccesses = llvm::SmallVector<LoopAccess, 8>;
using OverlapChecks = llvm::SmallVector<OverlapCheck, 8>;

// In the body's order. None if there are too many, or if some address has no stride.
std::optional<LoopAccesses> ListAccesses(const InnerLoop& loop, const Inductions& inductions);

// For a loop that does `lanes` turns of each access before any of the next, and that may put off an
// interleaved store. None if it is sure to be wrong, or if the checks would be too many.
std::optional<OverlapChecks> FindOverlapChecks(const Cfg& cfg, std::span<const LoopAccess> accesses,
                                               int64_t lanes);

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_LOOPS_LOOP_ACCESSES_H_
