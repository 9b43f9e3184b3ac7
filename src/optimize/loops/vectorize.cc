// Vectors are as long as the plan says, and the legaliser splits them into registers.

#include "src/optimize/loops/vectorize.h"

#include <algorithm>
#include <optional>
#include <span>

#include "src/ir/editor.h"
#include "src/optimize/loops/loop_shape.h"
#include "src/optimize/loops/vector_plan.h"

namespace floe {
namespace {

using enum Op;
using enum IntPredicate;

class VectorLoopWriter {
 public:
  VectorLoopWriter(Cfg& cfg, const VectorPlan& plan)
      : cfg_(cfg),
        plan_(plan),
        e_(cfg),
        starts_(cfg.list(cfg.edge(plan.entry).args).begin(),
                cfg.list(cfg.edge(plan.entry).args).end()),
        scalars_(plan.body.size(), kNo<Value>),
        vectors_(plan.body.size(), kNo<Value>) {}

  void Run() {
    const NodeId header = cfg_.edge(plan_.entry).to;
    const NodeId guard = cfg_.AddNode();
    const NodeId before = cfg_.AddNode();
    const NodeId loop = cfg_.AddNode();
    const NodeId after = cfg_.AddNode();
    const NodeId rest = cfg_.AddNode();
    cfg_.Repoint(plan_.entry, guard);

    e_.Start(guard);
    const Value turns = CountTurns();
    e_.Branch(IsWorthEntering(turns), {before}, {rest, cfg_.AddList(starts_)});

    e_.Start(before);
    const Counter& counter = plan_.count.counter;
    const Value end = e_.Add(starts_[counter.index], e_.Mul(turns, counter.step));
    SpreadInvariants();
    e_.Jump({loop, cfg_.AddList(FirstValues())});

    e_.Start(loop);
    Values nexts = WriteBody();
    e_.Branch(e_.Compare(kNe, nexts[counter.index], end), {loop, cfg_.AddList(nexts)}, {after});

    e_.Start(after);
    for (uint32_t i = 0; i < nexts.size(); ++i) {
      if (CounterAt(i)) continue;
      const Op op = cfg_[NextAt(i)].op();
      nexts[i] =
          e_.Binary(op, e_.Append({kReduce, cfg_.type(starts_[i]), nexts[i], {}, op}), starts_[i]);
    }
    e_.Jump({rest, cfg_.AddList(nexts)});

    e_.Start(rest);
    for (Value& value : starts_) value = e_.Append({kPhi, cfg_.type(value)});
    e_.Jump({header, cfg_.AddList(starts_)});
  }

 private:
  std::optional<Counter> CounterAt(uint32_t phi) const {
    return AsCounter(cfg_, plan_.back_edge, phi);
  }
  Value NextAt(uint32_t phi) const { return cfg_.list(cfg_.edge(plan_.back_edge).args)[phi]; }
  Type VectorOf(Type lane) const {
    return lane.is_void() ? lane : Type::VectorOf(lane, plan_.lanes);
  }

  // Its value in the first lane.
  Value Scalar(Value value) const {
    const std::optional<uint32_t> place = plan_.PlaceOf(value);
    return place ? scalars_[*place] : value;
  }

  Value Vector(Value value) const {
    if (const std::optional<uint32_t> place = plan_.PlaceOf(value)) return vectors_[*place];
    return std::ranges::find(spread_, value, &Pair::first)->second;
  }

  // The turns for the vector loop: a multiple of the lanes, among those that are sure not to be
  // last.
  Value CountTurns() {
    const Counter& counter = plan_.count.counter;
    const Value distance = e_.Sub(e_.Sub(plan_.count.bound, starts_[counter.index]), 1);
    return e_.And(e_.LShr(distance, Log2(counter.step)), -int64_t{plan_.lanes});
  }

  Value IsWorthEntering(Value turns) {
    const CountedLoop& count = plan_.count;
    Value enters = e_.Compare(count.predicate, starts_[count.counter.index], count.bound);
    enters = e_.And(enters, e_.Compare(kNe, turns, 0));
    if (plan_.checks.empty()) return enters;
    std::ranges::copy(starts_, scalars_.begin());
    CopyEvenSteps();
    turns = e_.Resize(turns, cfg_.pointer_type());
    for (const auto& [first, second] : plan_.checks)
      enters = e_.And(enters, AreApart(cfg_[first], cfg_[second], turns));
    return enters;
  }

  // Accesses that move in step need only that the second doesn't lead by less than a vector.
  Value AreApart(Inst first, Inst second, Value turns) {
    const int64_t first_bytes = ElementOf(cfg_, first).bytes();
    const int64_t second_bytes = ElementOf(cfg_, second).bytes();
    const Value lead = e_.Sub(Scalar(second.a()), Scalar(first.a()));
    if (first_bytes == second_bytes)
      return e_.Compare(kUge, e_.Sub(lead, 1), plan_.lanes * first_bytes - 1);
    const Value is_after = e_.Compare(kUge, lead, e_.Mul(turns, first_bytes));
    const Value lag = e_.Sub(Scalar(first.a()), Scalar(second.a()));
    return e_.And(is_after, e_.Compare(kUge, lag, e_.Mul(turns, second_bytes)));
  }

  // The addresses, and what they are made of, from the counters in scalars_.
  void CopyEvenSteps() {
    for (size_t i = starts_.size(); i < plan_.body.size(); ++i) {
      if (plan_.roles[i].stride)
        scalars_[i] = e_.Append(
            MapOperands(cfg_, cfg_[plan_.body[i]], [this](Value x) { return Scalar(x); }));
    }
  }

  Value Spread(Value scalar) {
    const Type type = VectorOf(cfg_.type(scalar));
    const std::optional<int64_t> number = cfg_.AsConst(scalar);
    return number ? cfg_.Splat(type, *number) : e_.Splat(scalar, type);
  }

  void SpreadInvariants() {
    const auto spread = [this](Value operand) {
      if (!plan_.PlaceOf(operand) && std::ranges::count(spread_, operand, &Pair::first) == 0)
        spread_.push_back({operand, Spread(operand)});
    };
    for (size_t i = 0; i < plan_.body.size(); ++i) {
      const Inst inst = cfg_[plan_.body[i]];
      if (!plan_.roles[i].is_vector || inst.op() == kLoad) continue;
      inst.op() == kStore ? spread(inst.b()) : cfg_.ForEachOperand(inst, spread);
    }
  }

  // A reduction's start is taken in after the loop. Its lanes start with zeros or, where taking a
  // number in twice does no harm, with that start.
  Values FirstValues() {
    Values values = starts_;
    for (uint32_t i = 0; i < values.size(); ++i) {
      if (CounterAt(i)) continue;
      const Op op = cfg_[NextAt(i)].op();
      values[i] =
          op == kAdd || op == kXor ? cfg_.Zero(VectorOf(cfg_.type(values[i]))) : Spread(values[i]);
    }
    return values;
  }

  Value LanesOf(Value first, int64_t step) {
    const Type type = cfg_.type(first);
    llvm::SmallVector<uint64_t, 32> offsets;
    for (uint32_t lane = 0; lane < plan_.lanes; ++lane)
      offsets.push_back(lane * step & LowMask(type.bits()));
    const Value all = Spread(first);
    return e_.Add(all, cfg_.Words(VectorOf(type), offsets));
  }

  // Returns what the phis get in the next turn.
  Values WriteBody() {
    const uint32_t num_phis = starts_.size();
    for (uint32_t i = 0; i < num_phis; ++i) {
      const Type type = cfg_.type(starts_[i]);
      (CounterAt(i) ? scalars_[i] : vectors_[i]) =
          e_.Append({kPhi, CounterAt(i) ? type : VectorOf(type)});
    }
    CopyEvenSteps();
    for (uint32_t i = 0; i < plan_.body.size(); ++i) {
      if (!plan_.roles[i].is_vector) continue;
      if (i >= num_phis) {
        vectors_[i] = Widen(cfg_[plan_.body[i]]);
      } else if (const std::optional<Counter> counter = CounterAt(i)) {
        vectors_[i] = LanesOf(scalars_[i], counter->step);
      }
    }
    Values nexts;
    for (uint32_t i = 0; i < num_phis; ++i) {
      const std::optional<Counter> counter = CounterAt(i);
      nexts.push_back(counter ? e_.Add(scalars_[i], counter->step * plan_.lanes)
                              : Vector(NextAt(i)));
    }
    return nexts;
  }

  // A partial sum may wrap where the whole did not, so no flag is kept.
  Value Widen(Inst inst) {
    inst.set_type(VectorOf(inst.type()));
    if (inst.op() == kLoad || inst.op() == kStore) {
      inst.set_field(0, Scalar(inst.a()));
      if (inst.op() == kStore) inst.set_field(1, Vector(inst.b()));
      return e_.Append(inst);
    }
    if (HasIntFlags(inst.op())) inst.set_field(2, 0U);
    return e_.Append(MapOperands(cfg_, inst, [this](Value operand) { return Vector(operand); }));
  }

  Cfg& cfg_;
  const VectorPlan& plan_;
  Editor e_;
  Values starts_;  // Of the phis.
  // For each instruction of the old loop.
  Values scalars_;
  Values vectors_;
  llvm::SmallVector<Pair, 8> spread_;  // Each invariant, and its vector.
};

}  // namespace

bool Vectorize::Run(Cfg& cfg, const BlockOrder& order, const Legality& legality) {
  const FunctionAttributes& attributes = cfg.attributes();
  if (attributes.optimizes_for_size || attributes.forbids_implicit_floats ||
      !HasPlainLoops(cfg, order))
    return false;
  mark_private_slots_.Run(cfg, order);
  bool has_changed = false;
  for (const Loop& loop : order.loops()) {
    // Its vectors may take many registers each.
    if (cfg.size() > cfg.module().limits.function_size / 4) break;
    const std::optional<VectorPlan> plan = PlanVectors(cfg, order, loop, legality);
    if (!plan) continue;
    VectorLoopWriter(cfg, *plan).Run();
    has_changed = true;
  }
  return has_changed;
}

}  // namespace floe
