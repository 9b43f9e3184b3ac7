// Decides comparisons from what is known of their operands: the bits that may be set, and the
// branches and assumptions that dominate. Each value has a chain of such facts, of which a query
// reads only the latest few.

#include <algorithm>
#include <optional>

#include "src/optimize/simplify/simplifier.h"

namespace floe {
namespace {

using enum Op;
using enum IntPredicate;

constexpr int kMaxFactsRead = 6;

// Two integers are equal, or one is less or greater as a signed number and as an unsigned one.
enum Outcome : uint8_t {
  kEqual = 1 << 0,
  kLessBelow = 1 << 1,
  kLessAbove = 1 << 2,
  kGreaterBelow = 1 << 3,
  kGreaterAbove = 1 << 4,

  kLess = kLessBelow | kLessAbove,
  kGreater = kGreaterBelow | kGreaterAbove,
  kBelow = kLessBelow | kGreaterBelow,
  kAbove = kLessAbove | kGreaterAbove,
  kAny = kEqual | kLess | kGreater,
};

uint8_t OutcomesOf(IntPredicate predicate) {
  switch (predicate) {
    case kEq: return kEqual;
    case kUlt: return kBelow;
    case kUgt: return kAbove;
    case kSlt: return kLess;
    case kSgt: return kGreater;
    default: return kAny & ~OutcomesOf(Negated(predicate));
  }
}

// With the operands exchanged.
uint8_t Mirrored(uint8_t outcomes) {
  const auto turn = [&](Outcome from, Outcome to) { return (outcomes & from) != 0 ? to : 0; };
  return (outcomes & kEqual) | turn(kLessBelow, kGreaterAbove) | turn(kGreaterAbove, kLessBelow) |
         turn(kLessAbove, kGreaterBelow) | turn(kGreaterBelow, kLessAbove);
}

// Of x and z, given those of x and y and those of y and z.
uint8_t Chained(uint8_t first, uint8_t second) {
  uint8_t outcomes = kAny;
  for (const Outcome order : {kLess, kGreater, kBelow, kAbove}) {
    if (((first | second) & ~(order | kEqual)) == 0) outcomes &= order | (first & second & kEqual);
  }
  return outcomes;
}

// The least and the greatest that a value may be, in one of the two orders.
template <typename Int>
struct Interval {
  // Keeps what may compare so with something in `other`.
  void Restrict(uint8_t outcomes, Interval other, Outcome less, Outcome greater) {
    const bool is_strict = (outcomes & kEqual) == 0;
    if ((outcomes & greater) == 0) most = std::min(most, other.most);
    if ((outcomes & less) == 0) least = std::max(least, other.least);
    if (!is_strict || least >= most) return;
    const bool is_single = other.least == other.most;
    if (most == other.most && (is_single || (outcomes & greater) == 0)) --most;
    if (least == other.least && (is_single || (outcomes & less) == 0)) ++least;
  }

  uint8_t Compare(Interval other, Outcome less, Outcome greater) const {
    return (least < other.most ? less : 0) | (most > other.least ? greater : 0) |
           (least <= other.most && most >= other.least ? kEqual : 0);
  }

  Int least;
  Int most;
};

bool IsWord(Type type) { return type.is_int() && type.bits() <= 64; }

}  // namespace

struct Simplifier::Range {
  static Range UpTo(uint64_t most, uint32_t bits) { return Between(0, most, bits); }
  // From `first` upwards to `last`, wrapping if need be.
  static Range Between(uint64_t first, uint64_t last, uint32_t bits) {
    const uint64_t all = LowMask(bits);
    Range range = {{first & all, last & all},
                   {static_cast<int64_t>(SignExtend(first, bits)),
                    static_cast<int64_t>(SignExtend(last, bits))}};
    if (range.as_unsigned.least > range.as_unsigned.most) range.as_unsigned = {0, all};
    const auto greatest = static_cast<int64_t>(all >> 1);
    if (range.as_signed.least > range.as_signed.most) range.as_signed = {~greatest, greatest};
    return range;
  }

  void Restrict(Outcomes outcomes, const Range& other) {
    as_unsigned.Restrict(outcomes, other.as_unsigned, kBelow, kAbove);
    as_signed.Restrict(outcomes, other.as_signed, kLess, kGreater);
  }
  // What each order's interval says of the other's, once both have been moved by `step`.
  Range Plus(uint64_t step, uint32_t bits) const {
    Range range = Between(as_unsigned.least + step, as_unsigned.most + step, bits);
    range.Restrict(kEqual, Between(as_signed.least + step, as_signed.most + step, bits));
    return range;
  }
  Outcomes Compare(const Range& other) const {
    const bool orders_agree = as_signed.least >= 0 && other.as_signed.least >= 0;
    return as_unsigned.Compare(other.as_unsigned, kBelow, kAbove) &
           as_signed.Compare(other.as_signed, kLess, kGreater) &
           (orders_agree ? kEqual | kLessBelow | kGreaterAbove : kAny);
  }

  Interval<uint64_t> as_unsigned;
  Interval<int64_t> as_signed;
};

// ----- Facts -----

void Simplifier::Assume(Value condition, bool holds) {
  const Inst inst = cfg_[condition];
  if (inst.op() == kICmp && IsWord(TypeOf(inst.a()))) {
    const auto predicate = inst.c<IntPredicate>();
    return Assume(holds ? predicate : Negated(predicate), inst.a(), inst.b());
  }
  Assume(holds ? kNe : kEq, condition, cfg_.Const(kI1, 0));
  // Both sides of a conjunction hold, and neither side of a disjunction that fails.
  const bool is_logical =
      inst.op() == kSelect && cfg_.AsConst(holds ? inst.c() : inst.b()) == (holds ? 0 : -1);
  if ((!is_logical && inst.op() != (holds ? kAnd : kOr)) || depth_ >= 2) return;
  ++depth_;
  Assume(inst.a(), holds);
  Assume(is_logical && !holds ? inst.c() : inst.b(), holds);
  --depth_;
}

void Simplifier::Assume(IntPredicate predicate, Value x, Value y) {
  const auto record = [this](Value value, IntPredicate relation, Value other) {
    if (IsLiteral(cfg_[value].op())) return;
    if (s_.last_facts.size() <= IndexOf(value))
      s_.last_facts.Resize(cfg_.values().size(), kNo<FactId>);
    s_.last_facts[value] = s_.facts.Add({other, node(), s_.last_facts[value], relation});
  };
  if (cfg_[x].op() == kUndef || cfg_[y].op() == kUndef) return;
  record(x, predicate, y);
  record(y, Swapped(predicate), x);
}

// It stays for the sake of the function's callers, unless it says nothing new.
Value Simplifier::EmitAssumption(Inst assumption) {
  const auto predicate = assumption.c<IntPredicate>();
  if (IsWord(TypeOf(assumption.a())) && !Holds(predicate, assumption.a(), assumption.b())) {
    Assume(predicate, assumption.a(), assumption.b());
    Append(assumption);
  }
  return kNo<Value>;
}

template <typename Visitor>
void Simplifier::ForEachFact(Value value, Visitor visit) const {
  FactId id = IndexOf(value) < s_.last_facts.size() ? s_.last_facts[value] : kNo<FactId>;
  for (int i = 0; i < kMaxFactsRead && id != kNo<FactId>; ++i, id = s_.facts[id].previous) {
    const Storage::Fact& fact = s_.facts[id];
    if (s_.dominators.Holds(fact.node)) visit(OutcomesOf(fact.predicate), fact.other);
  }
}

// ----- Queries -----

Value Simplifier::Decide(Value value) {
  const Inst inst = cfg_[value];
  if (s_.facts.empty()) return value;
  if (inst.op() == kICmp && IsWord(TypeOf(inst.a()))) {
    const std::optional<bool> holds = Holds(inst.c<IntPredicate>(), inst.a(), inst.b());
    return holds ? cfg_.Const(kI1, *holds ? 1 : 0) : value;
  }
  if (!IsWord(inst.type()) || inst.op() == kConst) return value;
  const auto [least, most] = RangeOf(value).as_unsigned;
  return least == most ? cfg_.Const(inst.type(), least) : value;
}

std::optional<bool> Simplifier::Holds(IntPredicate predicate, Value x, Value y) const {
  Outcomes possible = RangeOf(x).Compare(RangeOf(y)) & Recall(x, y);
  if (cfg_[y].op() != kConst) {
    possible &= Derive(x, y) & Mirrored(Derive(y, x)) & Infer(x, y);
  } else if (IsEquality(predicate)) {
    const uint64_t bits = cfg_[y].unsigned_value();
    if (bits == 0 ? TypeOf(x) == cfg_.pointer_type() && IsNonNull(cfg_, x)
                  : (bits & ~PossibleOnes(x)) != 0)
      possible &= ~kEqual;
  }
  if ((possible & OutcomesOf(predicate)) == 0) return false;
  return (possible & ~OutcomesOf(predicate)) == 0 ? std::optional(true) : std::nullopt;
}

// `depth` is how far it may look into operands and into the other sides of facts.
Simplifier::Range Simplifier::RangeOf(Value value, int depth) const {
  const Inst inst = cfg_[value];
  const uint32_t bits = inst.type().bits();
  if (inst.op() == kConst) return Range::Between(inst.signed_value(), inst.signed_value(), bits);
  Range range = Range::UpTo(PossibleOnes(value), bits);
  if (depth > 0 && inst.op() == kAdd && cfg_[inst.b()].op() == kConst) {
    range.Restrict(kEqual, RangeOf(inst.a(), 0).Plus(cfg_[inst.b()].signed_value(), bits));
  } else if (depth > 0 && inst.op() == kZExt) {
    const auto [least, most] = RangeOf(inst.a(), 0).as_unsigned;
    range.Restrict(kEqual, Range::Between(least, most, bits));
  } else if (depth > 0 && inst.op() == kSExt) {
    const auto [least, most] = RangeOf(inst.a(), 0).as_signed;
    range.Restrict(kEqual, Range::Between(least, most, bits));
  } else if ((inst.op() == kURem || inst.op() == kUMin) && cfg_[inst.b()].op() == kConst) {
    range.Restrict(inst.op() == kURem ? kBelow : kBelow | kEqual, RangeOf(inst.b()));
  } else if ((inst.op() == kParam || inst.op() == kCall) && IsNonNull(cfg_, value)) {
    range.as_unsigned.least = 1;
  }
  bool has_facts = false;
  ForEachFact(value, [&](Outcomes outcomes, Value other) {
    const bool is_constant = cfg_[other].op() == kConst;
    range.Restrict(outcomes, is_constant || depth > 0 ? RangeOf(other, 0)
                                                      : Range::UpTo(PossibleOnes(other), bits));
    has_facts = true;
  });
  return has_facts ? range.Plus(0, bits) : range;
}

// From the facts that name both.
Simplifier::Outcomes Simplifier::Recall(Value x, Value y) const {
  Outcomes possible = x == y ? kEqual : kAny;
  ForEachFact(x, [&](Outcomes outcomes, Value other) {
    if (cfg_.AreSame(other, y)) possible &= outcomes;
  });
  return possible;
}

// From the way in which x is computed.
Simplifier::Outcomes Simplifier::Derive(Value x, Value y) const {
  const Inst inst = cfg_[x];
  const bool uses_it = inst.info().num_fixed() == 2 && (inst.a() == y || inst.b() == y);
  switch (inst.op()) {
    case kAnd:
    case kUMin: return uses_it ? kBelow | kEqual : kAny;
    case kOr:
    case kUMax: return uses_it ? kAbove | kEqual : kAny;
    case kSMin: return uses_it ? kLess | kEqual : kAny;
    case kSMax: return uses_it ? kGreater | kEqual : kAny;
    case kLShr:
    case kUDiv:
    case kUSubSat: return inst.a() == y ? kBelow | kEqual : kAny;
    case kURem: return inst.b() == y ? kBelow : kAny;
    case kSub: return inst.a() == y && (Recall(y, inst.b()) & kBelow) == 0 ? kBelow | kEqual : kAny;
    case kAdd: break;
    default: return kAny;
  }
  const int64_t step = cfg_.AsConst(inst.b()).value_or(0);
  const Outcomes before = step != 0 ? Recall(inst.a(), y) : Outcomes{kAny};
  if (before == kAny) return kAny;
  // A sum that doesn't wrap moves the way of its step, and by one it can't jump past y.
  const uint32_t bits = inst.type().bits();
  const Range range = RangeOf(inst.a(), 0);
  const uint64_t distance = step > 0 ? step : -static_cast<uint64_t>(step);
  const bool wraps =
      distance > (step > 0 ? LowMask(bits) - range.as_unsigned.most : range.as_unsigned.least);
  Outcomes possible = wraps ? Outcomes{kAny} : Chained(step > 0 ? kAbove : kBelow, before);
  if (distance != 1) return possible;
  for (const Outcome order : {step > 0 ? kBelow : kAbove, step > 0 ? kLess : kGreater}) {
    if ((before & ~order) == 0) possible &= order | kEqual;
  }
  return possible;
}

// Through a third value that x has a fact about.
Simplifier::Outcomes Simplifier::Infer(Value x, Value y) const {
  Outcomes possible = kAny;
  ForEachFact(x, [&](Outcomes outcomes, Value third) {
    if (third != y && cfg_[third].op() != kConst)
      possible &= Chained(outcomes, Recall(third, y) & Derive(third, y));
  });
  return possible;
}

}  // namespace floe
