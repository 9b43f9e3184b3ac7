// Folds constants, identities, branches on constants, and repeats within a node.

#ifndef FLOE_SRC_OPTIMIZE_FOLD_H_
#define FLOE_SRC_OPTIMIZE_FOLD_H_

#include <array>
#include <cstdint>

#include "src/ir/cfg.h"

namespace floe {

// Also leaves a constant on the right of each comparison and commutative operation that has one.
class Fold {
 public:
  void Run(Cfg& cfg);

 private:
  static constexpr unsigned kTableBits = 7;

  struct Entry {
    Value value;
    uint32_t epoch;
  };

  void FoldPure(Cfg& cfg, Value value);
  Value FindRepeat(const Cfg& cfg, Value value);

  // Recent instructions by their hash. Those of an earlier epoch are out of reach.
  std::array<Entry, 1 << kTableBits> table_;
  uint32_t epoch_ = 0;
};

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_FOLD_H_
