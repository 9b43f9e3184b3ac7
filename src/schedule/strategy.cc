#include "src/schedule/strategy.h"

namespace floe {
namespace {

bool IsBetter(const Candidate& a, const Candidate& b) {
  if (a.excess != b.excess) return a.excess < b.excess;
  if (a.continues_cluster != b.continues_cluster) return a.continues_cluster;
  // Hiding latency starts more work at once, which there are no registers for.
  if (a.excess == 0) {
    if (a.stall != b.stall) return a.stall < b.stall;
    if (a.depth != b.depth) return a.depth > b.depth;
  }
  // An argument holds its fixed register from where it is made.
  if (a.feeds_call != b.feeds_call) return a.feeds_call;
  return a.unit > b.unit;
}

}  // namespace

size_t BalancedStrategy::Pick(std::span<const Candidate> candidates) {
  size_t best = 0;
  for (size_t i = 1; i < candidates.size(); ++i) {
    if (IsBetter(candidates[i], candidates[best])) best = i;
  }
  return best;
}

void RandomStrategy::StartRegion(const Dag& dag) {
  state_ = (uint64_t{seed_} << 32) + IndexOf(dag.region().insts.front());
}

// Knuth's linear congruential generator, whose high bits are its best.
size_t RandomStrategy::Pick(std::span<const Candidate> candidates) {
  state_ = state_ * 6364136223846793005U + 1442695040888963407U;
  return (state_ >> 40) % candidates.size();
}

}  // namespace floe
