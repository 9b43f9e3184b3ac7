// A strategy picks the next unit to place, going up from the end of the region. Any choice among
// the candidates is correct.

#ifndef FLOE_SRC_SCHEDULE_STRATEGY_H_
#define FLOE_SRC_SCHEDULE_STRATEGY_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "src/schedule/dag.h"

namespace floe {

struct Candidate {
  UnitId unit;
  int32_t excess = 0;              // How far past its limit the register pressure would be.
  int32_t stall = 0;               // The cycles that would pass idle.
  uint32_t depth = 0;              // The longest chain of latencies that leads to it.
  bool continues_cluster = false;  // That of the unit just placed.
  bool feeds_call = false;
};

class Strategy {
 public:
  virtual ~Strategy() = default;

  virtual void StartRegion(const Dag& /*dag*/) {}
  // Returns an index.
  virtual size_t Pick(std::span<const Candidate> candidates) = 0;
};

// Puts register pressure first, then clusters, then latency, and the input's order last.
class BalancedStrategy final : public Strategy {
 public:
  size_t Pick(std::span<const Candidate> candidates) override;
};

// For testing: it exposes any dependence that the DAG lacks. Its picks depend only on the seed and
// the region, so the output is the same from any number of threads.
class RandomStrategy final : public Strategy {
 public:
  explicit RandomStrategy(uint32_t seed) : seed_(seed) {}

  void StartRegion(const Dag& dag) override;
  size_t Pick(std::span<const Candidate> candidates) override;

 private:
  uint32_t seed_;
  uint64_t state_ = 0;
};

}  // namespace floe

#endif  // FLOE_SRC_SCHEDULE_STRATEGY_H_
