#include "src/optimize/loops/main_loop.h"
#include <cstdlib>

namespace floe {
namespace {

using enum Op;
using enum IntPredicate;

constexpr uint32_t kLikelyWeight = 63;

}  // namespace

MainLoop::MainLoop(InnerLoop& loop, const Inductions& inductions, Editor& editor, Goal goal)
    : loop_(loop),
      inductions_(inductions),
      e_(editor),
      cfg_(loop.cfg()),
      is_exact_(goal == Goal::kAllTurns) {
  for (uint32_t i = 0; i < loop.num_phis(); ++i) starts_.push_back(loop.Argument(loop.entry(), i));
  e_.Start(cfg_.AddNode());
  cfg_.Repoint(loop.entry(), e_.node());
  CountTurns();
}

// It goes through the first turn, so that a load comes after the exits that guard it.
void MainLoop::CountTurns() {
  remainder_ = cfg_.AddNode();
  fallback_ = cfg_.AddNode();
  turns_ = kNo<Value>;
  firsts_.assign(loop_.body().size(), kNo<Value>);
  const NodeId latch = loop_.nodes().back();
  uint32_t place = 0;
  for (const Inductions::Test& test : inductions_.tests()) {
    const NodeId node = cfg_.edge(test.exit).from;
    const uint32_t index = loop_.IndexOfNode(node);
    for (; place < firsts_.size() && loop_.body()[place].node <= index; ++place)
      EvaluateFirst(place);
    const Value passes = e_.Compare(test.predicate, First(test.low), First(test.high));
    if (node != latch) {
      // A test that the loop may skip may be of poison, from which nothing must be inferred.
      Require(loop_.IsConditional(index) ? e_.Unary(kFreeze, passes) : passes);
      if (test.speed != 0) Limit(CountPasses(test));
      continue;
    }
    is_exact_ &=
        test.speed == 1 && test.predicate != kUle && test.predicate != kSle && turns_ == kNo<Value>;
    Value count = CountPasses(test);
    if (test.predicate != kNe && is_exact_) {
      count = e_.Select(passes, count, 0);
    } else if (test.predicate != kNe) {
      Require(passes);
    }
    Limit(e_.Add(count, 1));
  }
}

// What is conditional in the loop may wrap here, so no flag is kept.
void MainLoop::EvaluateFirst(uint32_t place) {
  const Value value = loop_.body()[place].value;
  const std::optional<int64_t> stride = inductions_.StrideOf(value);
  if (!stride) return;
  if (place < starts_.size()) {
    firsts_[place] = starts_[place];
    return;
  }
  Inst inst = MapOperands(cfg_, cfg_[value], [this](Value operand) { return First(operand); });
  if (HasIntFlags(inst.op())) inst.set_field(2, 0U);
  firsts_[place] = e_.Append(inst);
  if (*stride == 0 || (inst.op() != kZExt && inst.op() != kSExt)) return;
  // It steps evenly until its operand wraps.
  const Value above_least = inst.op() == kZExt ? inst.a() : e_.Xor(inst.a(), INT32_MIN);
  const Value room = *stride > 0 ? e_.Not(above_least) : above_least;
  Limit(e_.Add(Quotient(room, std::abs(*stride)), 1));
}

// How often in a row it is sure to hold, if it holds at first.
Value MainLoop::CountPasses(const Inductions::Test& test) {
  const Value distance = e_.Sub(First(test.high), First(test.low));
  const bool is_strict = test.predicate == kUlt || test.predicate == kSlt;
  if (test.predicate == kNe || (is_strict && test.speed == 1))
    return Quotient(distance, test.speed);
  return e_.Add(Quotient(is_strict ? e_.Sub(distance, 1) : distance, test.speed), 1);
}

Value MainLoop::Quotient(Value distance, int64_t divisor) {
  const Value word = e_.Resize(distance, cfg_.pointer_type());
  return divisor == 1 ? word : e_.Binary(kUDiv, word, divisor);
}

void MainLoop::Limit(Value turns) {
  turns_ = turns_ == kNo<Value> ? turns : e_.Binary(kUMin, turns_, turns);
}

Value MainLoop::First(Value value) const {
  const std::optional<uint32_t> place = loop_.PlaceOf(value);
  return place ? firsts_[*place] : value;
}

Value MainLoop::At(Value value, Value turn) {
  const int64_t stride = *inductions_.StrideOf(value);
  if (stride == 0) return First(value);
  const uint32_t place = *loop_.PlaceOf(value);
  const Inst step = cfg_[place < starts_.size() ? loop_.Argument(loop_.back_edge(), place) : value];
  if (step.info().family != OpInfo::kAddress)
    return e_.Add(First(value), e_.Mul(e_.Resize(turn, step.type()), stride));
  if (stride < 0) turn = e_.Sub(cfg_.Zero(step.type()), turn);
  return e_.Append(
      {kIndex, step.type(), First(value), turn, static_cast<uint32_t>(std::abs(stride))});
}

void MainLoop::Require(Value condition) {
  is_exact_ = false;
  const NodeId next = cfg_.AddNode();
  e_.Branch(condition, {.to = next, .weight = kLikelyWeight}, {.to = fallback_, .weight = 1});
  e_.Start(next);
}

void MainLoop::Leave(absl::FunctionRef<Value(Value)> last, bool has_more) {
  const auto map = [&](Value value) { return loop_.PlaceOf(value) ? last(value) : value; };
  const Successor remainder = {remainder_, MapList(cfg_, cfg_.edge(loop_.back_edge()).args, map)};
  if (has_more) return e_.Jump(remainder);
  for (const InnerLoop::Step& step : loop_.body()) {
    if (!step.is_conditional && loop_.IsUsedOutside(step.value))
      loop_.cloner().Redefine(loop_.nodes(), step.value, e_.node(), last(step.value));
  }
  const Inductions::Test& test = inductions_.tests().back();
  const Successor exit = {cfg_.edge(test.exit).to, MapList(cfg_, cfg_.edge(test.exit).args, map)};
  if (is_exact_) return e_.Jump(exit);
  const Value low = map(test.low);
  e_.Branch(e_.Compare(test.predicate, low, map(test.high)), remainder, exit);
}

void MainLoop::EnterRemainder() {
  e_.Start(fallback_);
  e_.Jump({remainder_, cfg_.AddList(starts_)});
  e_.Start(remainder_);
  for (Value& value : starts_) value = e_.Append({kPhi, cfg_.type(value)});
}

void MainLoop::Restart() {
  EnterRemainder();
  CountTurns();
}

void MainLoop::Finish() {
  EnterRemainder();
  e_.Jump({loop_.nodes().front(), cfg_.AddList(starts_)});
  loop_.MarkFewTurns();
}

}  // namespace floe
