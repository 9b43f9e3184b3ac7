// Replaces each kSwitch with branches, bit tests and jump tables.

#ifndef FLOE_SRC_LOWER_LOWER_SWITCHES_H_
#define FLOE_SRC_LOWER_LOWER_SWITCHES_H_

#include <cstdint>
#include <optional>
#include <span>

#include "src/ir/cfg.h"
#include "src/ir/editor.h"
#include "src/lower/switch_clusters.h"
#include "src/support/id.h"

namespace floe {

struct SwitchPolicy {
  // Whether a table's index is checked even where the program promises that it is in range.
  bool always_checks_bounds = false;
};

// Runs after legalisation: operands are no wider than a pointer, and the new instructions work on
// i32 or at the pointer's width. A bit test is `icmp ne (and (shl 1, x), mask), 0`, all in one
// node.
class LowerSwitches {
 public:
  void Run(Cfg& cfg, SwitchPolicy policy = {});

 private:
  // What remains to be told apart at one point of the search.
  struct Search {
    std::span<Cluster> clusters;
    KeyRange bounds;
    uint64_t case_weight;
    uint64_t default_weight;
    NodeId node = kNo<NodeId>;
  };

  void Lower(NodeId node);
  void ReadCases(Inst inst, IdRange<EdgeId> edges);
  KeyRange ChooseKeys(Value operand);
  void MergeRanges(KeyRange bounds);
  void StretchEnds(std::span<Cluster> clusters, KeyRange bounds) const;

  bool IsCertain(const Cluster& cluster, const Search& search) const;
  Arm ArmTo(Search search);
  void EmitSplit(const Search& search);
  void EmitFirstTest(const Search& search);
  void EmitTable(const Cluster& cluster, Value index, uint64_t hole_weight);
  void EmitBitTests(const Cluster& cluster, Value index, uint64_t hole_weight);

  Value EmitIsInRange(KeyRange keys, KeyRange bounds);
  Value EmitIndex(KeyRange keys);
  void EmitJump(Arm arm);
  void EmitBranch(Value condition, Arm if_true, Arm if_false);
  Successor SuccessorFor(Arm arm) const;

  Cfg* cfg_ = nullptr;
  std::optional<Editor> editor_;
  SwitchPolicy policy_;
  SwitchClusterer clusterer_;

  // Of the switch at hand.
  Value operand_ = kNo<Value>;
  uint64_t bias_ = 0;  // A key less the value that it stands for.
  Arm default_ = {};
  bool default_is_unreachable_ = false;
  WeightSource weight_source_ = WeightSource::kGiven;
  unsigned weight_shift_ = 0;  // Brings weights down to an edge's 32 bits.
  Vector<CaseRange> ranges_;
  Vector<Search> searches_;

  // Of the table at hand.
  Vector<uint32_t> table_;
  Vector<Arm> table_arms_;
  IdVector<NodeId, uint32_t> arm_index_;  // Believed only if table_arms_ agrees.
};

}  // namespace floe

#endif  // FLOE_SRC_LOWER_LOWER_SWITCHES_H_
