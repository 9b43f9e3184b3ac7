// Chooses the tables that leave the fewest clusters, by dynamic programming, and then finds bit
// tests greedily among the rest. The thresholds are LLVM's. To stay linear, the search looks only
// so far ahead, and neighbouring tables are joined afterwards.

#include "src/lower/switch_clusters.h"

#include <algorithm>

namespace floe {
namespace {

constexpr uint32_t kMinTableRanges = 4;
constexpr unsigned kMinDensityPercent = 10;
constexpr unsigned kMinDensityPercentForSize = 40;
constexpr uint32_t kLookahead = 128;
// For each number of targets, how many comparisons bit tests must replace.
constexpr unsigned kMinComparisons[SwitchClusterer::kMaxBitTests + 1] = {0, 3, 5, 6};

}  // namespace

std::span<Cluster> SwitchClusterer::Run(std::span<const CaseRange> ranges, unsigned word_bits,
                                        const FunctionAttributes& attributes) {
  ranges_ = ranges;
  word_bits_ = word_bits;
  min_density_percent_ =
      attributes.optimizes_for_size ? kMinDensityPercentForSize : kMinDensityPercent;
  clusters_.clear();
  if (attributes.forbids_jump_tables) {
    AddWithoutTables(0, ranges.size());
    return clusters_;
  }
  cases_before_.assign(1, 0);
  for (const CaseRange& range : ranges)
    cases_before_.push_back(cases_before_.back() + range.num_cases);
  ChooseTables();

  const uint32_t size = ranges.size();
  uint32_t done = 0;
  for (uint32_t begin = 0, end = 0; begin < size; begin = end) {
    end = choices_[begin].end;
    if (end == begin + 1) continue;
    while (end < size && SuitsTable(begin, choices_[end].end)) end = choices_[end].end;
    if (EndOfBitTests(begin, end) == end) continue;
    AddWithoutTables(done, begin);
    Add(Cluster::Kind::kTable, begin, end);
    done = end;
  }
  AddWithoutTables(done, size);
  return clusters_;
}

bool SwitchClusterer::SuitsTable(uint32_t begin, uint32_t end) const {
  const uint64_t num_cases = cases_before_[end] - cases_before_[begin];
  const uint64_t extent = ranges_[end - 1].keys.high - ranges_[begin].keys.low;
  return end - begin >= kMinTableRanges && extent < UINT32_MAX &&
         (extent + 1) * min_density_percent_ <= num_cases * 100;
}

// The end of the longest run from `begin` that is worth bit tests; `begin` if there is none.
uint32_t SwitchClusterer::EndOfBitTests(uint32_t begin, uint32_t limit) const {
  llvm::SmallVector<NodeId, kMaxBitTests> targets;
  unsigned num_comparisons = 0;
  uint32_t end = begin;
  for (uint32_t i = begin; i < limit; ++i) {
    const CaseRange& range = ranges_[i];
    if (range.keys.high - ranges_[begin].keys.low >= word_bits_) break;
    if (std::ranges::count(targets, range.arm.to) == 0) {
      if (targets.size() == kMaxBitTests) break;
      targets.push_back(range.arm.to);
    }
    num_comparisons += range.keys.low == range.keys.high ? 1 : 2;
    if (num_comparisons >= kMinComparisons[targets.size()]) end = i + 1;
  }
  return end;
}

void SwitchClusterer::ChooseTables() {
  const uint32_t size = ranges_.size();
  choices_.assign(size + 1, {0, size});
  if (size == 0 || SuitsTable(0, size)) return;
  for (uint32_t begin = size; begin-- > 0;) {
    Choice best = {choices_[begin + 1].num_clusters + 1, begin + 1};
    for (uint32_t end = std::min(size, begin + kLookahead); end >= begin + kMinTableRanges; --end) {
      if (choices_[end].num_clusters + 1 < best.num_clusters && SuitsTable(begin, end)) {
        best = {choices_[end].num_clusters + 1, end};
      }
    }
    choices_[begin] = best;
  }
}

void SwitchClusterer::AddWithoutTables(uint32_t begin, uint32_t end) {
  while (begin < end) {
    const uint32_t end_of_tests = EndOfBitTests(begin, end);
    const uint32_t next = std::max(end_of_tests, begin + 1);
    Add(end_of_tests > begin ? Cluster::Kind::kBitTests : Cluster::Kind::kRange, begin, next);
    begin = next;
  }
}

void SwitchClusterer::Add(Cluster::Kind kind, uint32_t begin, uint32_t end) {
  const std::span<const CaseRange> ranges = ranges_.subspan(begin, end - begin);
  uint64_t weight = 0;
  for (const CaseRange& range : ranges) weight += range.arm.weight;
  clusters_.push_back({kind, {ranges.front().keys.low, ranges.back().keys.high}, ranges, weight});
}

}  // namespace floe
