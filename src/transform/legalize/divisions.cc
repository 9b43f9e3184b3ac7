// Divisions and remainders for which the target has no instruction.

#include <algorithm>
#include <bit>

#include "src/transform/legalize/lowerings.h"

namespace floe::legalize {
namespace {

bool IsSignedDivision(Op op) { return op == Op::kSDiv || op == Op::kSRem; }
bool IsRemainder(Op op) { return op == Op::kURem || op == Op::kSRem; }

bool FitsInWord(Builder& b, Value value) {
  const Values words = b.Parts(value);
  return std::all_of(words.begin() + 1, words.end(),
                     [&](Value word) { return b.AsConstant(word) == 0; });
}

// The unsigned quotient and remainder, a bit at a time from the dividend's first one. The quotient
// fills the dividend's place as that is shifted out.
Pair LongDivision(Builder& b, Value dividend, Value divisor) {
  const Type type = b.TypeOf(dividend);
  const Value skipped = b.Emit({Op::kCtlz, type, b.Or(dividend, 1), {}, 1});
  Values state = {b.Shl(dividend, skipped), b.Constant(type, 0), b.Trunc(skipped, kI32)};
  Value &quotient = state[0], &remainder = state[1], &position = state[2];
  b.Loop(state, [&] {
    remainder = b.Emit({Op::kFunnelShl, type, remainder, quotient, b.Constant(type, 1)});
    const Value fits = b.Compare(IntPredicate::kUge, remainder, divisor);
    remainder = b.Select(fits, b.Sub(remainder, divisor), remainder);
    quotient = b.Shl(quotient, 1);
    quotient = b.Or(quotient, b.ZExt(fits, type));
    position = b.Add(position, 1);
    return b.Compare(IntPredicate::kNe, position, type.bits());
  });
  return {quotient, remainder};
}

}  // namespace

Value TryDivideByPowerOfTwo(Builder& b, Inst inst) {
  const int64_t divisor = b.AsConstant(inst.b()).value_or(0);
  if (divisor <= 0 || !std::has_single_bit(static_cast<uint64_t>(divisor))) return kNoValue;
  const Value x = inst.a();
  if (inst.op() == Op::kUDiv) return b.LShr(x, Log2(divisor));
  if (inst.op() == Op::kURem) return b.And(x, divisor - 1);
  // A negative dividend is raised, so that the quotient rounds towards zero.
  const Value raised = b.Add(x, b.And(b.SignOf(x), divisor - 1));
  if (inst.op() == Op::kSDiv) return b.AShr(raised, Log2(divisor));
  return b.Sub(x, b.And(raised, -divisor));
}

Value LowerDivision(Builder& b, Inst inst) {
  const Op op = inst.op();
  const Type type = inst.type();
  const Value x = inst.a(), y = inst.b();
  if (const Value shifted = TryDivideByPowerOfTwo(b, inst); shifted != kNoValue) return shifted;
  if (type.bits() > b.word().bits() && FitsInWord(b, x) && FitsInWord(b, y)) {
    const Op on_words = IsRemainder(op) ? Op::kURem : Op::kUDiv;
    return b.ZExt(b.Emit({on_words, b.word(), b.Part(x, 0), b.Part(y, 0)}), type);
  }
  if (const RuntimeHelper* helper = b.legality().FindHelper(op, type, type))
    return b.CallHelper(helper->name, type, {x, y}, helper->convention);

  if (!IsSignedDivision(op)) {
    const auto [quotient, remainder] = LongDivision(b, x, y);
    return IsRemainder(op) ? remainder : quotient;
  }
  const Value x_sign = b.SignOf(x), y_sign = b.SignOf(y);
  const Value dividend = b.NegateIf(x_sign, x);
  const auto [quotient, remainder] = LongDivision(b, dividend, b.NegateIf(y_sign, y));
  return IsRemainder(op) ? b.NegateIf(x_sign, remainder)
                         : b.NegateIf(b.Xor(x_sign, y_sign), quotient);
}

}  // namespace floe::legalize
