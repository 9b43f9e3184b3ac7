// The floats that the target has no registers for, which are held as their bits.
//
// A half is computed as a float, whose precision is more than twice its own, so that rounding twice
// does no harm. An fp128 is left to the compiler's runtime.

#include "src/lower/legalize/checks.h"
#include "src/lower/legalize/lowerings.h"

namespace floe::legalize {
namespace {

using enum FloatPredicate;

// A routine whose result is compared with zero.
struct QuadComparison {
  FloatPredicate predicate;
  IntPredicate test;
  std::string_view routine;
};

// With their negations, these give every predicate but kUeq and kOne.
constexpr QuadComparison kQuadComparisons[] = {
    {kOeq, IntPredicate::kEq, "__eqtf2"},  {kOgt, IntPredicate::kSgt, "__gttf2"},
    {kOge, IntPredicate::kSge, "__getf2"}, {kOlt, IntPredicate::kSlt, "__lttf2"},
    {kOle, IntPredicate::kSle, "__letf2"}, {kUno, IntPredicate::kNe, "__unordtf2"},
};

Value CompareQuads(Builder& b, FloatPredicate predicate, Value x, Value y) {
  for (const QuadComparison& row : kQuadComparisons) {
    if (predicate != row.predicate && predicate != Negated(row.predicate)) continue;
    return b.Compare(predicate == row.predicate ? row.test : Negated(row.test),
                     b.CallHelper(row.routine, kI32, {{x, y}}), 0);
  }
  const Value equal = CompareQuads(b, kOeq, x, y);
  const Value either = b.Or(equal, CompareQuads(b, kUno, x, y));
  return predicate == kUeq ? either : b.Not(either);
}

Value TryCallRuntime(Builder& b, Inst inst) {
  const RuntimeHelper* helper =
      b.legality().FindHelper(inst.op(), SubjectOf(b.cfg(), inst), inst.type());
  if (helper == nullptr) return kNo<Value>;
  Values arguments;
  b.cfg().ForEachOperand(inst, [&](Value operand) { arguments.push_back(operand); });
  return b.CallHelper(helper->name, inst.type(), arguments, helper->convention);
}

// The sum of an fma needs a double's precision.
Value ComputeWider(Builder& b, Inst inst) {
  const Type type = inst.type(), wider = inst.op() == Op::kFma ? kF64 : kF32;
  const auto widened = [&](Value x) {
    return b.TypeOf(x) == kF16 ? b.Convert(Op::kFpExt, x, wider) : x;
  };
  inst = MapOperands(b, inst, widened);
  if (type != kF16) return b.Emit(inst);
  inst.set_type(wider);
  return b.Convert(Op::kFpTrunc, b.Emit(inst), type);
}

bool Involves(const Builder& b, Inst inst, Type type) {
  bool found = inst.type() == type;
  b.cfg().ForEachOperand(inst, [&](Value operand) { found |= b.TypeOf(operand) == type; });
  return found;
}

Value TryOnBits(Builder& b, Inst inst) {
  const Op op = inst.op();
  if (op == Op::kCopySign || op == Op::kIsFpClass) return TryExpandFloat(b, inst);
  if (op != Op::kFNeg && op != Op::kFAbs) return kNo<Value>;
  const Value bits = b.Part(inst.a(), 0);
  const Value sign = b.TopBit(b.TypeOf(bits));
  return b.Join(inst.type(), {{op == Op::kFNeg ? b.Xor(bits, sign) : b.And(bits, b.Not(sign))}});
}

}  // namespace

Value TryLowerSoftFloat(Builder& b, Inst inst) {
  const bool has_half = Involves(b, inst, kF16);
  if (!has_half && !Involves(b, inst, kF128)) return kNo<Value>;
  if (const Value value = TryOnBits(b, inst); value != kNo<Value>) return value;
  if (const Value value = TryCallRuntime(b, inst); value != kNo<Value>) return value;

  if (has_half && b.legality().FindHelper(Op::kFpExt, kF16, kF32) == nullptr) {
    b.Refuse("arithmetic on half");
    return b.cfg().Undef(inst.type());
  }
  // Both of its steps round.
  if (inst.op() == Op::kFMulAdd) return TryExpandFloat(b, inst);
  if (has_half) return ComputeWider(b, inst);
  if (inst.op() != Op::kFCmp) return kNo<Value>;
  const Value constant = TryExpandFloat(b, inst);
  return constant != kNo<Value> ? constant
                                : CompareQuads(b, inst.c<FloatPredicate>(), inst.a(), inst.b());
}

}  // namespace floe::legalize
