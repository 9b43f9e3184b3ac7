// Lowers a switch to a binary search among its clusters, balanced by weight, that ends in short
// chains of tests with the likeliest first. The search tracks the bounds that the operand is known
// to lie in, and leaves out each comparison that they decide.

#include "src/lower/lower_switches.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

namespace floe {
namespace {

using enum IntPredicate;

constexpr size_t kMaxChain = 3;
// How many entries a table may gain in order to save a subtraction or a bounds check.
constexpr uint64_t kMaxStretch = 8;
// Leaves room to halve the default's weight on the way down the tree.
constexpr uint64_t kWeightScale = 64;

// The legaliser need not have visited a switch that cannot be reached.
bool IsLegalSwitch(const Cfg& cfg, NodeId node) {
  if (cfg.edges(node).empty()) return false;
  const Inst inst = cfg[cfg.terminator(node)];
  return inst.op() == Op::kSwitch && cfg.type(inst.a()).is_int() &&
         cfg.type(inst.a()).bits() <= cfg.pointer_type().bits();
}

// The greatest that the value can be, read as unsigned.
uint64_t UpperBound(const Cfg& cfg, Value value) {
  const Inst inst = cfg[value];
  const uint64_t all_ones = LowMask(inst.type().bits());
  if (inst.op() == Op::kZExt) return LowMask(cfg.type(inst.a()).bits());
  if (inst.info().num_fixed() != 2 || cfg[inst.b()].op() != Op::kConst) return all_ones;
  const uint64_t constant = cfg[inst.b()].unsigned_value();
  switch (inst.op()) {
    case Op::kAnd: return constant;
    case Op::kLShr: return constant < inst.type().bits() ? all_ones >> constant : all_ones;
    case Op::kURem: return (constant - 1) & all_ones;
    default: return all_ones;
  }
}

bool HasHoles(const Cluster& cluster) {
  uint64_t num_keys = 0;
  for (const CaseRange& range : cluster.ranges) num_keys += range.keys.high - range.keys.low + 1;
  return num_keys <= cluster.keys.high - cluster.keys.low;
}

}  // namespace

void LowerSwitches::Run(Cfg& cfg, SwitchPolicy policy) {
  cfg_ = &cfg;
  editor_.emplace(cfg);
  policy_ = policy;
  for (const NodeId node : cfg.nodes()) {
    if (IsLegalSwitch(cfg, node)) Lower(node);
  }
}

void LowerSwitches::Lower(NodeId node) {
  const IdRange<EdgeId> edges = cfg_->edges(node);
  const Value original = editor_->Reopen(node);
  editor_->StampLike(original);
  const Inst inst = (*cfg_)[original];
  ReadCases(inst, edges);
  const KeyRange bounds = ChooseKeys(inst.a());
  MergeRanges(bounds);
  const std::span<Cluster> clusters =
      clusterer_.Run(ranges_, cfg_->pointer_type().bits(), cfg_->attributes());
  if (clusters.empty()) return EmitJump(default_);
  StretchEnds(clusters, bounds);

  uint64_t case_weight = 0;
  for (const Cluster& cluster : clusters) case_weight += cluster.weight;
  weight_shift_ = std::bit_width((case_weight + default_.weight) >> 32);
  searches_.push_back({clusters, bounds, case_weight, default_.weight, node});
  while (!searches_.empty()) {
    const Search search = searches_.pop_back_val();
    if (search.node != node) editor_->Start(search.node);
    search.clusters.size() > kMaxChain ? EmitSplit(search) : EmitFirstTest(search);
  }
}

// ----- From cases to ranges -----

// Leaves each case's unsigned value as its key.
void LowerSwitches::ReadCases(Inst inst, IdRange<EdgeId> edges) {
  bool has_weights = false;
  for (const EdgeId id : edges) has_weights |= cfg_->edge(id).weight != 0;
  weight_source_ = has_weights ? WeightSource::kGiven : WeightSource::kGuessed;
  const auto arm_of = [&](EdgeId id) {
    const Edge& edge = cfg_->edge(id);
    return Arm{edge.to, edge.args, has_weights ? edge.weight * kWeightScale + 1 : kWeightScale};
  };

  default_ = arm_of(edges[0]);
  const std::span<const Value> body = cfg_->body(default_.to);
  default_is_unreachable_ = !policy_.always_checks_bounds && body.size() == 1 &&
                            (*cfg_)[body[0]].op() == Op::kUnreachable;
  ranges_.clear();
  const std::span<const Value> cases = cfg_->list(inst.list());
  for (uint32_t i = 0; i < cases.size(); ++i) {
    const Arm arm = arm_of(edges[i + 1]);
    const uint64_t value = (*cfg_)[cases[i]].unsigned_value();
    if (arm.to == default_.to) {
      default_.weight += arm.weight;
    } else {
      ranges_.push_back({{value, value}, 1, arm});
    }
  }
  if (default_is_unreachable_) default_.weight = 0;
}

// Reads the operand as signed if that brings the cases closer together, widens it to at least 32
// bits, and returns the keys that it can have.
KeyRange LowerSwitches::ChooseKeys(Value operand) {
  const unsigned bits = cfg_->type(operand).bits();
  const uint64_t sign_bit = uint64_t{1} << (bits - 1);
  const auto extent = [this](uint64_t flip) {
    KeyRange keys = {UINT64_MAX, 0};
    for (const CaseRange& range : ranges_) {
      keys = {std::min(keys.low, range.keys.low ^ flip),
              std::max(keys.high, range.keys.low ^ flip)};
    }
    return keys.high - keys.low;
  };
  const uint64_t upper_bound = UpperBound(*cfg_, operand);
  const bool is_signed = upper_bound == LowMask(bits) && extent(sign_bit) < extent(0);
  bias_ = is_signed ? sign_bit : 0;
  for (CaseRange& range : ranges_) range.keys.low = range.keys.high ^= bias_;
  operand_ =
      bits < 32 ? editor_->Append({is_signed ? Op::kSExt : Op::kZExt, kI32, operand}) : operand;
  return {0, upper_bound};
}

void LowerSwitches::MergeRanges(KeyRange bounds) {
  std::ranges::sort(ranges_, {}, [](const CaseRange& range) { return range.keys.low; });
  size_t kept = 0;
  for (const CaseRange& range : ranges_) {
    if (range.keys.low > bounds.high) break;
    CaseRange* const last = kept == 0 ? nullptr : &ranges_[kept - 1];
    if (last != nullptr && last->arm.to == range.arm.to &&
        (last->keys.high + 1 == range.keys.low || default_is_unreachable_)) {
      last->keys.high = range.keys.high;
      last->arm.weight += range.arm.weight;
      ++last->num_cases;
    } else {
      ranges_[kept++] = range;
    }
  }
  ranges_.truncate(kept);
}

// The keys beyond the first and last clusters go to the default, so those two may take some on.
void LowerSwitches::StretchEnds(std::span<Cluster> clusters, KeyRange bounds) const {
  Cluster& first = clusters.front();
  if (first.keys.low > bias_) {
    const bool fits = first.kind == Cluster::Kind::kTable
                          ? first.keys.low - bias_ <= kMaxStretch
                          : first.kind == Cluster::Kind::kBitTests &&
                                first.keys.high - bias_ < cfg_->pointer_type().bits();
    if (fits) first.keys.low = bias_;
  }
  Cluster& last = clusters.back();
  if (last.kind == Cluster::Kind::kTable && bounds.high - last.keys.high <= kMaxStretch) {
    last.keys.high = bounds.high;
  }
}

// ----- The search -----

// Whether the operand must lie in the cluster.
bool LowerSwitches::IsCertain(const Cluster& cluster, const Search& search) const {
  if (cluster.kind == Cluster::Kind::kTable && policy_.always_checks_bounds) return false;
  return search.clusters.size() == 1 && (default_is_unreachable_ || cluster.keys == search.bounds);
}

// Leads to a new node that will carry on the search, or to its outcome if that is known.
Arm LowerSwitches::ArmTo(Search search) {
  const uint64_t weight = search.case_weight + search.default_weight;
  if (search.clusters.empty()) return {default_.to, default_.args, weight};
  const Cluster& first = search.clusters[0];
  if (first.kind == Cluster::Kind::kRange && IsCertain(first, search)) return first.ranges[0].arm;
  search.node = cfg_->AddNode();
  searches_.push_back(search);
  return {.to = search.node, .weight = weight};
}

// Each side's weight shrinks geometrically, which bounds the depth and so the cost of these scans.
void LowerSwitches::EmitSplit(const Search& search) {
  const std::span<Cluster> clusters = search.clusters;
  size_t split = 1;
  uint64_t left_weight = clusters[0].weight;
  while (split + 1 < clusters.size() &&
         2 * left_weight + clusters[split].weight < search.case_weight) {
    left_weight += clusters[split++].weight;
  }
  const uint64_t pivot = clusters[split].keys.low;
  const uint64_t default_weight = search.default_weight / 2;
  const Arm left =
      ArmTo({clusters.first(split), {search.bounds.low, pivot - 1}, left_weight, default_weight});
  const Arm right = ArmTo({clusters.subspan(split),
                           {pivot, search.bounds.high},
                           search.case_weight - left_weight,
                           default_weight});
  EmitBranch(editor_->Compare(bias_ != 0 ? kSlt : kUlt, operand_, pivot - bias_), left, right);
}

// Tests for the likeliest cluster, and leaves the others to a further search.
void LowerSwitches::EmitFirstTest(const Search& search) {
  const auto likeliest = std::ranges::max_element(search.clusters, {}, &Cluster::weight);
  std::rotate(search.clusters.begin(), likeliest, likeliest + 1);
  const Cluster& cluster = search.clusters[0];
  const bool is_range = cluster.kind == Cluster::Kind::kRange;
  const uint64_t hole_weight = HasHoles(cluster) ? search.default_weight / 2 : 0;

  Search rest = {search.clusters.subspan(1), search.bounds, search.case_weight - cluster.weight,
                 search.default_weight - hole_weight};
  if (cluster.keys.low == rest.bounds.low) {
    rest.bounds.low = cluster.keys.high + 1;
  } else if (cluster.keys.high == rest.bounds.high) {
    rest.bounds.high = cluster.keys.low - 1;
  }

  if (is_range) {
    if (IsCertain(cluster, search)) return EmitJump(cluster.ranges[0].arm);
    return EmitBranch(EmitIsInRange(cluster.keys, search.bounds), cluster.ranges[0].arm,
                      ArmTo(rest));
  }
  const Value index = EmitIndex(cluster.keys);
  if (!IsCertain(cluster, search)) {
    const Arm inside = {.to = cfg_->AddNode(), .weight = cluster.weight + hole_weight};
    EmitBranch(editor_->Compare(kUle, index, cluster.keys.high - cluster.keys.low), inside,
               ArmTo(rest));
    editor_->Start(inside.to);
  }
  cluster.kind == Cluster::Kind::kTable ? EmitTable(cluster, index, hole_weight)
                                        : EmitBitTests(cluster, index, hole_weight);
}

void LowerSwitches::EmitTable(const Cluster& cluster, Value index, uint64_t hole_weight) {
  if (arm_index_.size() < cfg_->nodes().size()) arm_index_.Resize(cfg_->nodes().size());
  table_arms_.clear();
  const auto add_arm = [this](Arm arm) {
    uint32_t& position = arm_index_[arm.to];
    if (position < table_arms_.size() && table_arms_[position].to == arm.to) {
      table_arms_[position].weight += arm.weight;
    } else {
      position = table_arms_.size();
      table_arms_.push_back(arm);
    }
    return position;
  };

  // Holes take edge 0. If they cannot happen, any target will do.
  if (!default_is_unreachable_ && HasHoles(cluster))
    add_arm({default_.to, default_.args, hole_weight});
  table_.assign(cluster.keys.high - cluster.keys.low + 1, 0);
  for (const CaseRange& range : cluster.ranges) {
    std::fill_n(&table_[range.keys.low - cluster.keys.low], range.keys.high - range.keys.low + 1,
                add_arm(range.arm));
  }
  llvm::SmallVector<Successor, 16> successors;
  for (const Arm& arm : table_arms_) successors.push_back(SuccessorFor(arm));
  index = editor_->Resize(index, cfg_->pointer_type());
  editor_->Terminate({Op::kJumpTable, kVoid, index, weight_source_, cfg_->AddNumbers(table_)},
                     successors);
}

void LowerSwitches::EmitBitTests(const Cluster& cluster, Value index, uint64_t hole_weight) {
  struct Test {
    Arm arm;
    uint64_t mask;
  };
  llvm::SmallVector<Test, SwitchClusterer::kMaxBitTests> tests;
  for (const CaseRange& range : cluster.ranges) {
    Test* test =
        std::ranges::find(tests, range.arm.to, [](const Test& each) { return each.arm.to; });
    if (test == tests.end()) test = &tests.emplace_back(Test{{range.arm.to, range.arm.args}, 0});
    test->arm.weight += range.arm.weight;
    test->mask |= LowMask(range.keys.high - range.keys.low + 1)
                  << (range.keys.low - cluster.keys.low);
  }
  std::ranges::sort(tests, std::greater(), [](const Test& test) { return test.arm.weight; });

  const bool needs_last_test = !default_is_unreachable_ && HasHoles(cluster);
  const Arm last =
      needs_last_test ? Arm{default_.to, default_.args, hole_weight} : tests.pop_back_val().arm;
  if (tests.empty()) return EmitJump(last);
  if (cluster.keys.high - cluster.keys.low >= 32)
    index = editor_->Resize(index, cfg_->pointer_type());
  const Type type = cfg_->type(index);
  uint64_t weight_left = cluster.weight + hole_weight;
  for (const Test& test : tests) {
    weight_left -= test.arm.weight;
    const bool is_last = &test == &tests.back();
    const Arm next = is_last ? last : Arm{.to = cfg_->AddNode(), .weight = weight_left};
    const Value bit = editor_->Shl(cfg_->Const(type, 1), index);
    const Value masked = editor_->And(bit, test.mask);
    EmitBranch(editor_->Compare(kNe, masked, 0), test.arm, next);
    if (!is_last) editor_->Start(next.to);
  }
}

// ----- Instructions -----

Value LowerSwitches::EmitIsInRange(KeyRange keys, KeyRange bounds) {
  const bool is_signed = bias_ != 0;
  if (keys.low == keys.high) return editor_->Compare(kEq, operand_, keys.low - bias_);
  if (keys.low == bounds.low)
    return editor_->Compare(is_signed ? kSle : kUle, operand_, keys.high - bias_);
  if (keys.high == bounds.high)
    return editor_->Compare(is_signed ? kSge : kUge, operand_, keys.low - bias_);
  return editor_->Compare(kUle, EmitIndex(keys), keys.high - keys.low);
}

// The operand's distance from the first of the keys.
Value LowerSwitches::EmitIndex(KeyRange keys) {
  if (keys.low == bias_) return operand_;
  return editor_->Sub(operand_, keys.low - bias_);
}

void LowerSwitches::EmitJump(Arm arm) { editor_->Jump({arm.to, arm.args}); }

void LowerSwitches::EmitBranch(Value condition, Arm if_true, Arm if_false) {
  editor_->Branch(condition, SuccessorFor(if_true), SuccessorFor(if_false), weight_source_);
}

Successor LowerSwitches::SuccessorFor(Arm arm) const {
  return {arm.to, arm.args,
          static_cast<uint32_t>(std::max<uint64_t>(arm.weight >> weight_shift_, 1))};
}

}  // namespace floe
