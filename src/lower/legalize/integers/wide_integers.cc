// Integers of two or more whole words.

#include <algorithm>
#include <utility>

#include "src/lower/legalize/lowerings.h"

namespace floe::legalize {
namespace {

using enum IntPredicate;

bool IsZero(const Builder& b, Value value) { return b.cfg().AsSplat(value) == 0; }

Value EmitOnWords(Builder& b, Op op, Type type, std::span<const Value> x, std::span<const Value> y,
                  Inst::Field c = {}) {
  Values operands;
  for (size_t i = 0; i < x.size(); ++i) operands.append({x[i], y[i]});
  return b.EmitList(op, type, operands, c);
}

// Adds `y` to `x`, or subtracts it.
void Accumulate(Builder& b, Op op, Values& x, std::span<const Value> y) {
  // Where a low word is zero, nothing carries out of it.
  size_t i = 0;
  for (; i < x.size() && (IsZero(b, y[i]) || (op == Op::kAdd && IsZero(b, x[i]))); ++i)
    x[i] = b.Binary(op, x[i], y[i]);

  const size_t count = x.size() - i;
  if (count > 1 && count <= b.legality().max_wide_words) {
    const Value tuple = EmitOnWords(b, op == Op::kAdd ? Op::kAddWide : Op::kSubWide, kTuple,
                                    std::span<const Value>(x).subspan(i), y.subspan(i));
    for (uint32_t k = 0; k < count; ++k) x[i + k] = b.Emit({Op::kResult, b.word(), tuple, k});
    return;
  }

  const Op with_carry = op == Op::kAdd ? Op::kUAddOverflow : Op::kUSubOverflow;
  Value carry = b.Constant(b.word(), 0);
  for (; i + 1 < x.size(); ++i) {
    const Pair partial = b.BinaryPair(with_carry, x[i], y[i]);
    const Pair total = b.BinaryPair(with_carry, partial.first, carry);
    x[i] = total.first;
    carry = b.ZExt(b.Or(partial.second, total.second), b.word());
  }
  if (i < x.size()) x[i] = b.Binary(op, b.Binary(op, x[i], y[i]), carry);
}

bool IsSignExtendedWord(const Builder& b, std::span<const Value> words) {
  const int64_t top = b.word().bits() - 1;
  if (const auto low = b.cfg().AsSplat(words[0])) return b.cfg().AsSplat(words[1]) == *low >> top;
  const Inst high = b.cfg()[words[1]];
  return high.op() == Op::kAShr && b.cfg().Resolve(high.a()) == words[0] &&
         b.cfg().AsSplat(high.b()) == top;
}

Values Multiply(Builder& b, std::span<const Value> x, std::span<const Value> y) {
  const size_t size = x.size();
  if (size == 2 && IsSignExtendedWord(b, x) && IsSignExtendedWord(b, y) &&
      b.legality().Allows(Op::kSMulWide, b.word())) {
    const Pair product = b.BinaryPair(Op::kSMulWide, x[0], y[0]);
    return {product.first, product.second};
  }

  const Value zero = b.Constant(b.word(), 0);
  Values sum(size, zero);
  for (size_t i = 0; i < size; ++i) {
    if (IsZero(b, x[i])) continue;
    Value carry = zero;
    for (size_t k = i; k + 1 < size; ++k) {
      Values term = {zero, zero};
      if (!IsZero(b, y[k - i])) {
        const Pair product = b.BinaryPair(Op::kUMulWide, x[i], y[k - i]);
        term = {product.first, product.second};
      }
      // A product and two words never overflow two words.
      Accumulate(b, Op::kAdd, term, {{sum[k], zero}});
      Accumulate(b, Op::kAdd, term, {{carry, zero}});
      sum[k] = term[0];
      carry = term[1];
    }
    const Value top = b.Mul(x[i], y[size - 1 - i]);
    sum.back() = b.Add(b.Add(sum.back(), carry), top);
  }
  return sum;
}

// Shifts within the words, and then by 1, 2, 4... whole words. For a constant amount, all the
// selects fold away.
Values Shift(Builder& b, Op op, Values words, Value amount) {
  const uint32_t bits = b.word().bits();
  const bool is_left = op == Op::kShl;
  const Value fill = op == Op::kAShr ? b.SignOf(words.back()) : b.Constant(b.word(), 0);
  if (is_left) std::ranges::reverse(words);  // From here on, bits move towards words[0].

  const Value within = b.And(amount, bits - 1);
  for (size_t i = 0; i + 1 < words.size(); ++i) {
    words[i] = is_left ? b.Emit({Op::kFunnelShl, b.word(), words[i], words[i + 1], within})
                       : b.Emit({Op::kFunnelShr, b.word(), words[i + 1], words[i], within});
  }
  words.back() = b.Binary(op, words.back(), within);

  for (size_t step = 1; step < words.size(); step *= 2) {
    const Value moves = b.Compare(kNe, b.And(amount, step * bits), 0);
    for (size_t i = 0; i < words.size(); ++i)
      words[i] = b.Select(moves, i + step < words.size() ? words[i + step] : fill, words[i]);
  }
  if (is_left) std::ranges::reverse(words);
  return words;
}

Value Compare(Builder& b, IntPredicate predicate, std::span<const Value> x,
              std::span<const Value> y) {
  if (IsEquality(predicate)) {
    Value difference = b.Constant(b.word(), 0);
    for (size_t i = 0; i < x.size(); ++i) difference = b.Or(difference, b.Xor(x[i], y[i]));
    return b.Compare(predicate, difference, 0);
  }

  // Against the least or the greatest word, the low words cannot break a tie.
  const bool is_reversed = TestsLess(Swapped(predicate));
  while (x.size() > 1 && b.cfg().AsSplat(y[0]) == (is_reversed ? -1 : 0)) {
    x = x.subspan(1);
    y = y.subspan(1);
  }
  if (x.size() == 1) return b.Compare(predicate, x[0], y[0]);
  if (is_reversed) {
    std::swap(x, y);
    predicate = Swapped(predicate);
  }
  if (x.size() <= b.legality().max_wide_words)
    return EmitOnWords(b, Op::kCmpWide, kI1, x, y, predicate);

  const IntPredicate below_top = predicate == kUlt || predicate == kSlt ? kUlt : kUge;
  Value outcome = b.Compare(below_top, x[0], y[0]);
  for (size_t i = 1; i < x.size(); ++i) {
    const Value here = b.Compare(i + 1 == x.size() ? predicate : below_top, x[i], y[i]);
    outcome = b.Select(b.Compare(kEq, x[i], y[i]), outcome, here);
  }
  return outcome;
}

Value CountZeros(Builder& b, Inst inst, Values words) {
  if (inst.op() == Op::kCttz) std::ranges::reverse(words);  // The count starts at words.back().
  Value count = kNo<Value>;
  for (size_t i = 0; i < words.size(); ++i) {
    const uint32_t never_zero = i == 0 ? inst.c<uint32_t>() : 1;
    const Value here = b.Add(b.Emit({inst.op(), b.word(), words[i], {}, never_zero}),
                             (words.size() - 1 - i) * b.word().bits());
    count = i == 0 ? here : b.Select(b.Compare(kNe, words[i], 0), here, count);
  }
  return count;
}

}  // namespace

Value TryLowerWide(Builder& b, Inst inst) {
  using enum Op;
  const Op op = inst.op();
  const Type type = inst.type();
  Values words = b.Parts(inst.a());
  switch (op) {
    case kAnd:
    case kOr:
    case kXor: inst.set_field(2, 0); return MapParts(b, inst, type);
    case kAdd:
    case kSub: Accumulate(b, op, words, b.Parts(inst.b())); return b.Join(type, words);
    case kMul: return b.Join(type, Multiply(b, words, b.Parts(inst.b())));
    case kShl:
    case kLShr:
    case kAShr: return b.Join(type, Shift(b, op, words, b.Part(inst.b(), 0)));
    case kICmp: return Compare(b, inst.c<IntPredicate>(), words, b.Parts(inst.b()));
    case kCtlz:
    case kCttz: return b.ZExt(CountZeros(b, inst, words), type);
    case kCtpop: {
      Value count = b.Constant(b.word(), 0);
      for (const Value word : words) count = b.Add(count, b.Unary(op, word));
      return b.ZExt(count, type);
    }
    case kBswap:
    case kBitReverse:
      for (Value& word : words) word = b.Unary(op, word);
      std::ranges::reverse(words);
      return b.Join(type, words);
    default: return kNo<Value>;
  }
}

}  // namespace floe::legalize
