#include "src/optimize/loops/vector_plan.h"
#include <algorithm>
#include <cstdlib>
#include <span>
#include <utility>
#include "src/optimize/loops/vector_cost.h"

namespace floe {
namespace {

using enum Op;
using Role = VectorPlan::Role;

constexpr int64_t kMaxFields = 4;
constexpr uint32_t kBranchCost = 3;
// A longer body has enough to do at once without interleaving, and would run out of registers.
constexpr uint32_t kMaxCostToInterleave = 24;
constexpr uint32_t kMinLanesForEpilogue = 16;

// What joins the partial results, if this may take them in any order.
std::optional<Op> ReductionFor(Inst inst, bool is_left) {
  const Op op = inst.op();
  if (MayReassociate(op) && inst.c<uint32_t>() != kReassociates) return std::nullopt;
  if (op == kSub || op == kFSub)
    return is_left ? std::optional(op == kSub ? kAdd : kFAdd) : std::nullopt;
  constexpr Op kAssociative[] = {kAdd,  kMul,  kAnd,  kOr,   kXor,    kSMin,  kSMax,
                                 kUMin, kUMax, kFAdd, kFMul, kMinNum, kMaxNum};
  return std::ranges::count(kAssociative, op) != 0 ? std::optional(op) : std::nullopt;
}

class Planner {
 public:
  Planner(InnerLoop& loop, const Inductions& inductions, const Legality& legality, VectorPlan& plan)
      : cfg_(loop.cfg()),
        loop_(loop),
        body_(loop.body()),
        inductions_(inductions),
        legality_(legality),
        plan_(plan) {}

  bool Run() {
    plan_.roles.resize(body_.size());
    if (!FindReductions()) return false;
    std::optional<LoopAccesses> accesses = ListAccesses(loop_, inductions_);
    if (!accesses) return false;
    plan_.accesses = std::move(*accesses);
    plan_.runs_backwards =
        std::ranges::none_of(plan_.accesses, [](const LoopAccess& x) { return x.stride > 0; });
    if (!std::ranges::all_of(plan_.accesses, [this](const LoopAccess& x) { return PlanAccess(x); }))
      return false;
    for (const NodeId node : loop_.nodes()) PlanBranch(node);
    for (uint32_t place = body_.size(); place-- > 0;) {
      if (!PlanStep(place)) return false;
    }
    if (widest_ < 8 || !ChooseLanes()) return false;

    loop_.PrepareAliasAnalysis();
    std::optional<OverlapChecks> checks = FindOverlapChecks(cfg_, plan_.accesses, plan_.lanes);
    if (!checks) return false;
    plan_.checks = std::move(*checks);

    loop_.FindUsesOutside();
    for (uint32_t place = 0; place < body_.size(); ++place) {
      const Value value = body_[place].value;
      const uint8_t phi = plan_.roles[place].reduction;
      const bool is_total = phi != VectorPlan::kNoReduction && NextOf(phi) == value;
      plan_.spares_last_turn |= loop_.IsUsedOutside(value) && !body_[place].is_conditional &&
                                !inductions_.StrideOf(value) && !is_total;
    }
    return true;
  }

 private:
  Value NextOf(uint32_t phi) const { return loop_.Argument(loop_.back_edge(), phi); }

  // ----- Reductions -----

  uint8_t ReductionOf(Value value) const {
    const std::optional<uint32_t> place = loop_.PlaceOf(value);
    return place ? plan_.roles[*place].reduction : VectorPlan::kNoReduction;
  }
  bool IsPartial(Value value) const { return ReductionOf(value) != VectorPlan::kNoReduction; }

  bool FindReductions() {
    plan_.reductions.assign(loop_.num_phis(), kUndef);
    for (uint32_t place = 0; place < body_.size(); ++place) {
      if (inductions_.StrideOf(body_[place].value)) continue;
      if (place < loop_.num_phis()) {
        plan_.roles[place].reduction = place;
      } else if (!FollowReduction(place)) {
        return false;
      }
    }
    for (uint32_t phi = 0; phi < loop_.num_phis(); ++phi) {
      if (!IsPartial(body_[phi].value)) continue;
      if (ReductionOf(NextOf(phi)) != phi || plan_.reductions[phi] == kUndef) return false;
      Need(NextOf(phi));
    }
    return std::ranges::none_of(loop_.nodes(), [this](NodeId node) {
      const Inst branch = cfg_[cfg_.terminator(node)];
      return branch.op() == kBranch && IsPartial(branch.a());
    });
  }

  // A partial result may only be added to, or chosen from among its like.
  bool FollowReduction(uint32_t place) {
    const Inst inst = cfg_[body_[place].value];
    uint8_t& phi = plan_.roles[place].reduction;
    uint32_t count = 0;
    cfg_.ForEachOperand(inst, [&](Value operand) { count += IsPartial(operand) ? 1 : 0; });
    if (inst.op() == kPhi || inst.op() == kSelect) {
      const Values choices = inst.op() == kPhi ? loop_.InputsOf(place) : Values{inst.b(), inst.c()};
      phi = ReductionOf(choices[0]);
      return (inst.op() == kPhi || !IsPartial(inst.a())) &&
             std::ranges::all_of(choices, [&](Value choice) { return ReductionOf(choice) == phi; });
    }
    if (count != 1) return count == 0;
    const bool is_left = inst.info().num_fixed() != 0 && IsPartial(inst.a());
    const std::optional<Op> op = ReductionFor(inst, is_left);
    if (!op) return false;
    phi = ReductionOf(is_left ? inst.a() : inst.b());
    const Op known = std::exchange(plan_.reductions[phi], *op);
    return known == kUndef || known == *op;
  }

  // ----- Accesses -----

  // Whether each path through a turn touches those bytes, and by a store if the access is one.
  bool IsOnAllPaths(const LoopAccess& access) const {
    const std::span<const NodeId> nodes = loop_.nodes();
    uint64_t covered = 0;  // A bit for each node: whether it is so by the node's end.
    for (const LoopAccess& other : plan_.accesses) {
      if (other.stream == access.stream && other.offset == access.offset &&
          other.bytes >= access.bytes && (other.stores || !access.stores))
        covered |= uint64_t{1} << body_[other.place].node;
    }
    const auto brings_it = [&](EdgeId edge) {
      return (covered >> loop_.IndexOfNode(cfg_.edge(edge).from) & 1) != 0;
    };
    for (size_t i = 1; i < nodes.size(); ++i) {
      if (std::ranges::all_of(loop_.in_edges(nodes[i]), brings_it)) covered |= uint64_t{1} << i;
    }
    return (covered >> (nodes.size() - 1) & 1) != 0;
  }

  bool PlanAccess(const LoopAccess& access) {
    const Inst inst = cfg_[access.value];
    const Type element = access.element;
    Role& role = plan_.roles[access.place];
    if (inductions_.StrideOf(access.value)) return true;  // It is done before the loop.
    if (!HasLanesOf(legality_, element)) return false;
    role.is_vector = true;
    narrowest_ = std::min(narrowest_, element.bits());
    NoteType(element);
    if (access.stores) Need(inst.b());
    const bool is_conditional = body_[access.place].is_conditional;
    role.is_masked = is_conditional && !IsOnAllPaths(access);
    if (access.stride == 0) return !access.stores && !role.is_masked;
    if (access.is_interleaved()) return !is_conditional && PlanField(access, element);
    if (std::abs(access.stride) != access.bytes) return false;

    uint32_t cost = is_conditional && access.stores ? 4 : 1;
    const bool is_reversed = (access.stride < 0) != plan_.runs_backwards;
    if (is_reversed) cost += ShuffleCost(legality_, element, -1);
    Charge(cost, element);
    return !role.is_masked || (!is_reversed && legality_.masked_accesses.Has(RegisterOf(element)));
  }

  // A store must be one of a whole record's. A load takes the whole record in any case.
  bool PlanField(const LoopAccess& access, Type element) {
    const int64_t count = access.stride / access.bytes;
    if (access.stride % access.bytes != 0 || count > kMaxFields) return false;
    uint32_t fields = 0;
    bool is_first = true;
    for (const LoopAccess& other : plan_.accesses) {
      if (!other.SharesRecord(access)) continue;
      fields |= 1U << other.field();
      is_first &= other.place >= access.place;
    }
    has_records_ = true;
    Charge((is_first ? count : 0) + (count - 1) * ShuffleCost(legality_, element, count), element);
    if (access.stores) return fields == LowMask(count);
    plan_.spares_last_turn |= fields >> (count - 1) == 0;
    return true;
  }

  // ----- Costs -----

  void Need(Value value) {
    if (const std::optional<uint32_t> place = loop_.PlaceOf(value))
      plan_.roles[*place].is_vector = true;
  }
  bool NoteType(Type type) {
    if (type != kI1 && !HasLanesOf(legality_, type)) return false;
    widest_ = std::max(widest_, type.bits());
    return true;
  }
  void Charge(uint32_t cost, Type lane) { costs_.emplace_back(cost, lane.bits()); }

  void PlanBranch(NodeId node) {
    if (!loop_.BranchesInside(node)) return;
    Need(cfg_[cfg_.terminator(node)].a());
    scalar_cost_ += kBranchCost;
    Charge(1, kI1);
  }

  // Asks for the vectors of its operands in turn.
  bool PlanStep(uint32_t place) {
    const Value value = body_[place].value;
    const Inst inst = cfg_[value];
    if (!plan_.roles[place].is_vector) return true;
    if (const std::optional<int64_t> stride = inductions_.StrideOf(value)) {
      if (*stride != 0) Charge(1, inst.type());
      return NoteType(inst.type());
    }
    // What a branch skips runs in about half of the turns.
    const uint32_t scalar_cost = ScalarCost(cfg_, inst);
    scalar_cost_ += body_[place].is_conditional ? (scalar_cost + 1) / 2 : scalar_cost;
    if (inst.is_plain_load_or_store()) return true;
    Values operands;
    cfg_.ForEachOperand(inst, [&](Value operand) { operands.push_back(operand); });
    if (inst.op() == kPhi && place >= loop_.num_phis()) {
      operands = loop_.InputsOf(place);
      Charge(2 * (operands.size() - 1), inst.type());
    }
    Type widest = inst.type();
    if (!NoteType(widest)) return false;
    for (const Value operand : operands) {
      if (!NoteType(cfg_.type(operand))) return false;
      if (cfg_.type(operand).bits() > widest.bits()) widest = cfg_.type(operand);
      Need(operand);
    }
    const bool has_uniform_count = IsShift(inst.op()) && inductions_.StrideOf(inst.b()) == 0;
    const std::optional<uint32_t> cost = VectorCost(cfg_, legality_, inst, has_uniform_count);
    if (cost) Charge(*cost, widest);
    return cost.has_value();
  }

  uint32_t CostOf(uint32_t lanes, uint32_t register_bits) const {
    uint32_t total = 0;
    for (const auto& [cost, bits] : costs_)
      total += cost * std::max(1U, lanes * (bits == 1 ? narrowest_ : bits) / register_bits);
    return total;
  }

  // The legaliser splits a long vector into registers, which is what interleaves the turns.
  bool ChooseLanes() {
    const bool stays_narrow =
        legality_.computes_on_wide_registers && cfg_.attributes().prefers_narrow_vectors;
    const uint32_t bits =
        legality_.computes_on_wide_registers && !stays_narrow ? 2 * kVectorBits : kVectorBits;
    const uint32_t least = bits / widest_;
    const bool sums_floats = std::ranges::any_of(
        plan_.reductions, [](Op op) { return InfoOf(op).family == OpInfo::kFloat; });
    const bool is_short = CostOf(least, bits) <= kMaxCostToInterleave && !has_records_;
    const uint32_t interleaving = !is_short ? 1 : sums_floats ? 4 : 2;
    plan_.lanes = stays_narrow
                      ? least
                      : std::min(interleaving * bits / std::min(narrowest_, widest_), 4 * least);
    // Each loop has a step and a test of its own. The scalar one could be unrolled.
    const auto pays = [&](uint32_t lanes) {
      return 5 * (CostOf(lanes, bits) + 2) < 4 * lanes * (scalar_cost_ + 1);
    };
    if (plan_.lanes >= kMinLanesForEpilogue && pays(plan_.lanes / 4))
      plan_.epilogue_lanes = plan_.lanes / 4;
    return pays(plan_.lanes);
  }

  const Cfg& cfg_;
  InnerLoop& loop_;
  std::span<const InnerLoop::Step> body_;
  const Inductions& inductions_;
  const Legality& legality_;
  VectorPlan& plan_;
  uint32_t narrowest_ = 64;  // Of the lanes in memory.
  uint32_t widest_ = 1;
  bool has_records_ = false;
  uint32_t scalar_cost_ = 0;
  // For a register, and its lanes' bits.
  llvm::SmallVector<std::pair<uint32_t, uint32_t>, 32> costs_;
};

}  // namespace

std::optional<VectorPlan> PlanVectors(InnerLoop& loop, const Inductions& inductions,
                                      const Legality& legality) {
  VectorPlan plan;
  if (!Planner(loop, inductions, legality, plan).Run()) return std::nullopt;
  return plan;
}

}  // namespace floe
