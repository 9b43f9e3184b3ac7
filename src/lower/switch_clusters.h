// Groups a switch's cases into ranges, jump tables and bit tests.

#ifndef FLOE_SRC_LOWER_SWITCH_CLUSTERS_H_
#define FLOE_SRC_LOWER_SWITCH_CLUSTERS_H_

#include <cstdint>
#include <span>

#include "src/ir/cfg.h"
#include "src/ir/module.h"
#include "src/support/id.h"

namespace floe {

// Where an edge is to lead, and how often.
struct Arm {
  NodeId to;
  ValueList args = ValueList::kEmpty;
  uint64_t weight = 0;
};

// Keys from `low` to `high`, both included. A key is a case's value, shifted if need be so that
// unsigned order is the order in which the cases are searched.
struct KeyRange {
  bool operator==(const KeyRange&) const = default;

  uint64_t low;
  uint64_t high;
};

// Neighbouring cases with one target.
struct CaseRange {
  KeyRange keys;
  uint32_t num_cases;
  Arm arm;
};

// Neighbouring ranges that one test dispatches. The keys between them go to the default.
struct Cluster {
  enum class Kind : uint8_t { kRange, kTable, kBitTests };

  Kind kind;
  KeyRange keys;
  std::span<const CaseRange> ranges;
  uint64_t weight;
};

class SwitchClusterer {
 public:
  static constexpr unsigned kMaxBitTests = 3;

  // `ranges` are sorted, and must outlive the clusters. A bit test's mask has `word_bits`.
  std::span<Cluster> Run(std::span<const CaseRange> ranges, unsigned word_bits,
                         const FunctionAttributes& attributes);

 private:
  struct Choice {
    uint32_t num_clusters;  // The least that cover the ranges from this one on.
    uint32_t end;           // Of the first of those.
  };

  bool SuitsTable(uint32_t begin, uint32_t end) const;
  uint32_t EndOfBitTests(uint32_t begin, uint32_t limit) const;
  void ChooseTables();
  void AddWithoutTables(uint32_t begin, uint32_t end);
  void Add(Cluster::Kind kind, uint32_t begin, uint32_t end);

  std::span<const CaseRange> ranges_;
  unsigned word_bits_ = 0;
  unsigned min_density_percent_ = 0;
  Vector<uint32_t> cases_before_;
  Vector<Choice> choices_;
  Vector<Cluster> clusters_;
};

}  // namespace floe

#endif  // FLOE_SRC_LOWER_SWITCH_CLUSTERS_H_
