// The identities that a front end's output needs. Operands are simplified already, and a constant
// is on the right. Each rule gives something smaller or more regular, so the rewriting ends.

#include <bit>
#include <optional>
#include <utility>

#include "src/ir/constant_folder.h"
#include "src/optimize/remove_dead_code.h"
#include "src/optimize/settle_hints.h"
#include "src/optimize/simplify/simplifier.h"

namespace floe {
namespace {

using enum Op;
using enum IntPredicate;

constexpr Value kNone = kNo<Value>;

bool IsExtension(Inst inst) { return inst.op() == kZExt || inst.op() == kSExt; }

IntPredicate AsUnsigned(IntPredicate predicate) {
  switch (predicate) {
    case kSlt: return kUlt;
    case kSle: return kUle;
    case kSgt: return kUgt;
    case kSge: return kUge;
    default: return predicate;
  }
}

// What `x predicate y ? x : y` is, if it has a name.
std::optional<Op> ExtremeFor(IntPredicate predicate) {
  if (IsEquality(predicate)) return std::nullopt;
  const bool is_least = AsUnsigned(predicate) == kUlt || AsUnsigned(predicate) == kUle;
  return IsSigned(predicate) ? (is_least ? kSMin : kSMax) : (is_least ? kUMin : kUMax);
}

bool IsLane(const Cfg& cfg, Value index, uint64_t lane) {
  return cfg[index].op() == kConst && cfg[index].unsigned_value() == lane;
}

// What has been put in the lane that is extracted, if that is known.
Value InsertedLane(const Cfg& cfg, Inst extraction) {
  constexpr int kMaxInsertions = 8;
  if (cfg[extraction.b()].op() != kConst) return kNone;
  Inst whole = cfg[extraction.a()];
  for (int i = 0; i < kMaxInsertions && whole.op() == kInsertLane && cfg[whole.c()].op() == kConst;
       ++i) {
    if (IsLane(cfg, whole.c(), cfg[extraction.b()].unsigned_value())) return whole.b();
    whole = cfg[whole.a()];
  }
  return kNone;
}

// The vector of two lanes that has been taken apart, if this puts it together again.
Value RejoinedPair(const Cfg& cfg, Inst second) {
  const auto source_of = [&](Inst insertion, uint64_t lane) {
    if (insertion.op() != kInsertLane || !IsLane(cfg, insertion.c(), lane)) return kNone;
    const Inst part = cfg[insertion.b()];
    return part.op() == kExtractLane && IsLane(cfg, part.b(), lane) ? part.a() : kNone;
  };
  const Value pair = second.type().lanes() == 2 ? source_of(second, 1) : kNone;
  if (pair == kNone || cfg.type(pair) != second.type()) return kNone;
  return source_of(cfg[second.a()], 0) == pair ? pair : kNone;
}

}  // namespace

Value Simplifier::Rewrite(Inst inst) {
  const Op op = inst.op();
  if (op == kExtractField) return RewriteField(inst);
  if (op == kExtractLane) return InsertedLane(cfg_, inst);
  if (op == kInsertLane) return RejoinedPair(cfg_, inst);
  if (op == kBitcast) {
    const Inst inner = cfg_[inst.a()];
    return inner.op() == kBitcast ? Bitcast(inner.a(), inst.type()) : kNone;
  }
  if (!inst.type().is_int() || inst.type().bits() > 64) return kNone;
  switch (op) {
    case kICmp: return RewriteComparison(inst);
    case kSelect: return RewriteSelect(inst);
    case kIsConstant: return IsLiteral(cfg_[inst.a()].op()) ? cfg_.Const(kI1, 1) : kNone;
    case kObjectSize: {
      const std::optional<uint64_t> size = ExactObjectSize(cfg_, inst);
      return size ? cfg_.Const(inst.type(), *size) : kNone;
    }
    case kZExt:
    case kSExt: return RewriteExtension(inst);
    case kTrunc: return RewriteTruncation(inst);
    case kIndex: return RewriteIndex(inst);
    case kOffset: {
      const Op base = cfg_[inst.a()].op();
      return base == kOffset || base == kSymbol ? RewriteOffset(inst.a(), inst.b<int32_t>())
                                                : kNone;
    }
    case kAbs:
    case kCtpop:
    case kCtlz:
    case kCttz:
    case kBswap:
      if (cfg_[inst.a()].op() != kConst) return kNone;
      return cfg_.Const(inst.type(), EvaluateUnary(op, cfg_[inst.a()]));
    case kUSubSat:
      if (Holds(kUle, inst.a(), inst.b()) == true) return cfg_.Zero(inst.type());
      return Holds(kUge, inst.a(), inst.b()) == true ? Sub(inst.a(), inst.b()) : kNone;
    case kSMin:
    case kSMax:
    case kUMin:
    case kUMax: {
      const IntPredicate picks_first = op == kSMin   ? kSle
                                       : op == kSMax ? kSge
                                       : op == kUMin ? kUle
                                                     : kUge;
      if (Holds(picks_first, inst.a(), inst.b()) == true) return inst.a();
      return Holds(picks_first, inst.b(), inst.a()) == true ? inst.b() : kNone;
    }
    default: break;
  }
  if (!HasIntFlags(op) && op != kAnd && op != kOr && op != kXor) return kNone;
  if ((op == kSDiv || op == kSRem) && IsNonNegative(inst.a()) && IsNonNegative(inst.b())) {
    return Binary(op == kSDiv ? kUDiv : kURem, inst.a(), inst.b());
  }
  if (const std::optional<int64_t> number = cfg_.AsConst(inst.b()))
    return RewriteWithConstant(inst, *number);
  if (op == kSub) return RewriteSubtraction(inst);
  return op == kOr ? RewriteRotation(inst) : kNone;
}

// ----- Arithmetic -----

Value Simplifier::RewriteWithConstant(Inst inst, int64_t number) {
  const Op op = inst.op();
  const Type type = inst.type();
  const Value x = inst.a();
  const Inst inner = cfg_[x];
  const uint64_t bits = cfg_[inst.b()].unsigned_value();
  const uint32_t flags = inst.c<uint32_t>();
  if (IsShift(op)) return bits < type.bits() ? RewriteShift(inst, bits) : kNone;
  if (Commutes(op) && inner.op() == op && cfg_[inner.b()].op() == kConst) {
    const int64_t other = cfg_[inner.b()].signed_value();
    const int64_t both = *EvaluateBinary(op, number, other, type.bits());
    // A sum that overflows neither step is right if the constants' own sum is.
    const bool keeps_sign = op == kAdd && type.bits() > 1 && FitsSigned(number, type.bits() - 1) &&
                            FitsSigned(other, type.bits() - 1);
    return Emit({op, type, inner.a(), cfg_.Const(type, both),
                 keeps_sign ? flags & inner.c<uint32_t>() & kNoSignedWrap : 0});
  }
  const bool is_power = std::has_single_bit(bits) && number > 0;
  const auto log2 = [&] { return cfg_.Const(type, Log2(bits)); };
  switch (op) {
    case kSub: {
      // A three-way comparison subtracts lengths, which a branch may have found equal.
      if (Holds(kEq, x, inst.b()) == true) return cfg_.Zero(type);
      const bool is_least = bits == uint64_t{1} << (type.bits() - 1);
      return Emit({kAdd, type, x, cfg_.Const(type, -bits), is_least ? 0 : flags & kNoSignedWrap});
    }
    case kMul: return is_power ? Emit({kShl, type, x, log2(), flags}) : kNone;
    case kUDiv: return is_power ? Emit({kLShr, type, x, log2(), flags}) : kNone;
    case kSDiv:
      return is_power && (flags & kExact) != 0 ? Emit({kAShr, type, x, log2(), flags}) : kNone;
    case kURem: return is_power ? And(x, number - 1) : kNone;
    case kAnd:
      if ((PossibleOnes(x) & bits) == 0) return cfg_.Zero(type);
      for (unsigned i = 0; i < 2 && inner.op() == kOr; ++i) {
        if ((PossibleOnes(inner.operand(i)) & bits) == 0) return And(inner.operand(1 - i), number);
      }
      return (PossibleOnes(x) & ~bits) == 0 ? x : kNone;
    case kXor:
      if (type != kI1) return kNone;
      if (inner.op() == kICmp)
        return Compare(Negated(inner.c<IntPredicate>()), inner.a(), inner.b());
      return inner.op() == kFCmp ? Compare(Negated(inner.c<FloatPredicate>()), inner.a(), inner.b())
                                 : kNone;
    default: return kNone;
  }
}

Value Simplifier::RewriteShift(Inst inst, uint32_t count) {
  const Op op = inst.op();
  const Type type = inst.type();
  const Inst inner = cfg_[inst.a()];
  if (op == kAShr && IsNonNegative(inst.a())) return LShr(inst.a(), count);
  if (op == kLShr && PossibleOnes(inst.a()) >> count == 0) return cfg_.Zero(type);
  if (op == kLShr && inner.op() == kOr) {
    for (const unsigned i : {0, 1}) {
      if (PossibleOnes(inner.operand(i)) >> count == 0) return LShr(inner.operand(1 - i), count);
    }
  }
  if (!IsShift(inner.op()) || cfg_[inner.b()].op() != kConst) return kNone;
  const uint64_t first = cfg_[inner.b()].unsigned_value();
  if (first >= type.bits()) return kNone;
  if (inner.op() == op)
    return first + count < type.bits() ? Binary(op, inner.a(), first + count) : kNone;
  if (first != count) return kNone;
  if (op == kShl)
    return (inner.c<uint32_t>() & kExact) != 0 ? inner.a() : And(inner.a(), ~LowMask(count));
  if (inner.op() != kShl) return kNone;
  if (op == kLShr) return And(inner.a(), LowMask(type.bits() - count));
  return (inner.c<uint32_t>() & kNoSignedWrap) != 0 ? inner.a() : kNone;
}

// The difference of a sum and one of its terms, as between the ends of an array.
Value Simplifier::RewriteSubtraction(Inst inst) {
  const Inst sum = cfg_[inst.a()];
  const Value term = inst.b();
  if (sum.op() == kAdd && (sum.a() == term || sum.b() == term))
    return sum.a() == term ? sum.b() : sum.a();
  if (const Inst other = cfg_[term]; other.op() == kSub && other.a() == inst.a()) return other.b();
  if (const Inst other = cfg_[term];
      other.op() == kAdd && cfg_[other.b()].op() == kConst &&
      (other.a() == inst.a() || (sum.op() == kAdd && sum.a() == other.a())))
    return Sub(Sub(inst.a(), other.a()), other.b());
  if (sum.op() == kIndex && cfg_.AreSame(sum.a(), term)) return Mul(sum.b(), sum.c<uint32_t>());
  const MemoryLocation x = Locate(cfg_, inst.a(), 0);
  const MemoryLocation y = Locate(cfg_, term, 0);
  return ShareAnchor(cfg_, x, y) ? cfg_.Const(inst.type(), x.offset - y.offset) : kNone;
}

Value Simplifier::RewriteRotation(Inst inst) {
  Inst left = cfg_[inst.a()];
  Inst right = cfg_[inst.b()];
  if (left.op() == kLShr) std::swap(left, right);
  if (left.op() != kShl || right.op() != kLShr || left.a() != right.a()) return kNone;
  const uint64_t bits = inst.type().bits();
  // Whether `count` is the width less `other`.
  const auto is_rest = [&](Value count, Value other) {
    const Inst rest = cfg_[count];
    if (rest.op() == kConst)
      return cfg_[other].op() == kConst && rest.unsigned_value() < bits &&
             rest.unsigned_value() + cfg_[other].unsigned_value() == bits;
    return rest.op() == kSub && rest.b() == other && cfg_[rest.a()].op() == kConst &&
           cfg_[rest.a()].unsigned_value() == bits;
  };
  if (is_rest(right.b(), left.b()))
    return Emit({kFunnelShl, inst.type(), left.a(), left.a(), left.b()});
  return is_rest(left.b(), right.b())
             ? Emit({kFunnelShr, inst.type(), left.a(), left.a(), right.b()})
             : kNone;
}

// A constant, or none. Nothing may be written between a tuple and its results.
Value Simplifier::FoldResult(Inst result) {
  const Inst tuple = cfg_[result.a()];
  if (!ChecksOverflow(tuple.op()) || !cfg_.AsConst(tuple.a()) || !cfg_.AsConst(tuple.b()))
    return kNone;
  const Op op = tuple.op();
  const bool is_signed = op == kSAddOverflow || op == kSSubOverflow || op == kSMulOverflow;
  const auto exact = [&](Inst x) {
    return is_signed ? absl::int128(x.signed_value()) : absl::int128(x.unsigned_value());
  };
  const absl::int128 whole =
      *EvaluateBinary(UncheckedOf(op), exact(cfg_[tuple.a()]), exact(cfg_[tuple.b()]), 128);
  const Value wrapped = cfg_.Const(TypeOf(tuple.a()), absl::Int128Low64(whole));
  return result.b<uint32_t>() == 0 ? wrapped
                                   : cfg_.Const(kI1, exact(cfg_[wrapped]) != whole ? 1 : 0);
}

// ----- Comparisons -----

Value Simplifier::RewriteComparison(Inst inst) {
  const auto predicate = inst.c<IntPredicate>();
  const Inst x = cfg_[inst.a()];
  const Inst y = cfg_[inst.b()];
  if (x.type().bits() > 64) return kNone;
  if (const std::optional<bool> holds = Holds(predicate, inst.a(), inst.b()))
    return cfg_.Const(kI1, *holds ? 1 : 0);
  if (y.op() == kConst) return RewriteComparison(predicate, inst.a(), y);
  if (IsExtension(x) && x.op() == y.op() && TypeOf(x.a()) == TypeOf(y.a())) {
    return Compare(x.op() == kZExt ? AsUnsigned(predicate) : predicate, x.a(), y.a());
  }
  if (!IsEquality(predicate) || x.type() != cfg_.pointer_type()) return kNone;
  const MemoryLocation first = Locate(cfg_, inst.a(), 1);
  const MemoryLocation second = Locate(cfg_, inst.b(), 1);
  if (!ShareAnchor(cfg_, first, second)) return kNone;
  return cfg_.Const(kI1, MayAlias(cfg_, first, second) == (predicate == kEq) ? 1 : 0);
}

Value Simplifier::RewriteComparison(IntPredicate predicate, Value value, Inst constant) {
  const Inst x = cfg_[value];
  const int64_t number = constant.signed_value();
  const uint64_t bits = constant.unsigned_value();
  const auto truth = [this](bool holds) { return cfg_.Const(kI1, holds ? 1 : 0); };
  if (IsExtension(x)) {
    const uint32_t width = TypeOf(x.a()).bits();
    if (x.op() == kZExt && FitsUnsigned(bits, width))
      return Compare(AsUnsigned(predicate), x.a(), number);
    if (x.op() == kSExt && FitsSigned(number, width)) return Compare(predicate, x.a(), number);
  }
  if (x.op() == kSelect && (cfg_[x.b()].op() == kConst || cfg_[x.c()].op() == kConst)) {
    const Value other = cfg_.New(constant);
    const std::optional<bool> if_true = Holds(predicate, x.b(), other);
    const std::optional<bool> if_false = Holds(predicate, x.c(), other);
    if (if_true && if_false)
      return *if_true == *if_false ? truth(*if_true) : *if_true ? x.a() : Not(x.a());
    // It then goes on to memcmp's result, whose own test is cheaper.
    if (if_true && cfg_[x.c()].op() == kCall && IsEquality(predicate)) {
      const Value otherwise = Compare(predicate, x.c(), other);
      return Select(x.a(), truth(*if_true), otherwise == x.a() ? truth(false) : otherwise);
    }
  }
  if (x.op() == kSCmp || x.op() == kUCmp) {
    // By the sum of 1 if it holds for less, 2 if for equal, and 4 if for greater.
    constexpr IntPredicate kSigned[] = {kSlt, kEq, kSle, kSgt, kNe, kSge};
    unsigned cases = 0;
    for (const int64_t order : {-1, 0, 1})
      cases |= EvaluateComparison(predicate, order, number) ? 1U << (order + 1) : 0;
    if (cases == 0 || cases == 7) return truth(cases != 0);
    const IntPredicate direct = kSigned[cases - 1];
    return Compare(x.op() == kSCmp ? direct : AsUnsigned(direct), x.a(), x.b());
  }
  if (!IsEquality(predicate)) return kNone;
  if (x.type() == kI1) return (bits != 0) == (predicate == kEq) ? value : Not(value);
  if (bits != 0) return kNone;
  if (x.op() == kSub || x.op() == kXor) return Compare(predicate, x.a(), x.b());
  const Value test = x.op() == kCall ? AsEqualityTest(value) : kNone;
  return test != kNone ? Compare(predicate, test, 0) : kNone;
}

Value Simplifier::RewriteSelect(Inst inst) {
  const Value condition = Decide(inst.a());
  if (cfg_[condition].op() == kConst) return Select(condition, inst.b(), inst.c());
  // Each side may choose again by the same condition.
  for (const unsigned side : {1, 2}) {
    const Inst inner = cfg_[inst.operand(side)];
    if (inner.op() != kSelect || inner.a() != inst.a()) continue;
    inst.set_field(side, inner.operand(side));
    return Emit(inst);
  }
  const std::optional<int64_t> if_true = cfg_.AsConst(inst.b());
  const std::optional<int64_t> if_false = cfg_.AsConst(inst.c());
  const int64_t one = inst.type() == kI1 ? -1 : 1;
  if (if_true == one && if_false == 0) return Resize(inst.a(), inst.type());
  if (if_true == 0 && if_false == one) return Resize(Not(inst.a()), inst.type());
  const Inst test = cfg_[inst.a()];
  if (test.op() != kICmp) return kNone;
  // The second half of a clamp, whose test is of the value before the first.
  if (const Inst inner = cfg_[inst.c()];
      if_true && cfg_.AreSame(test.b(), inst.b()) && inner.a() == test.a() &&
      ExtremeFor(test.c<IntPredicate>()) == inner.op() && cfg_.AsConst(inner.b()) &&
      EvaluateComparison(test.c<IntPredicate>(), *if_true, *cfg_.AsConst(inner.b()))) {
    return Binary(*ExtremeFor(Swapped(test.c<IntPredicate>())), inst.c(), inst.b());
  }
  const auto chooses = [&](Value x, Value y) {
    return cfg_.AreSame(x, inst.b()) && cfg_.AreSame(y, inst.c());
  };
  // `x == y ? y : x` is x. Equal addresses may lie in different objects, but none at a constant.
  if (IsEquality(test.c<IntPredicate>()) && cfg_[test.b()].op() == kConst &&
      (chooses(test.a(), test.b()) || chooses(test.b(), test.a()))) {
    return test.c<IntPredicate>() == kEq ? inst.c() : inst.b();
  }
  std::optional<Op> extreme;
  if (chooses(test.a(), test.b())) {
    extreme = ExtremeFor(test.c<IntPredicate>());
  } else if (chooses(test.b(), test.a())) {
    extreme = ExtremeFor(Swapped(test.c<IntPredicate>()));
  }
  return extreme ? Binary(*extreme, inst.b(), inst.c()) : kNone;
}

// ----- Conversions -----

Value Simplifier::RewriteExtension(Inst inst) {
  const Type type = inst.type();
  const Inst x = cfg_[inst.a()];
  if (x.op() == kUndef) return cfg_.Zero(type);
  if (x.op() == kZExt || x.op() == inst.op()) return Convert(x.op(), x.a(), type);
  if (inst.op() == kSExt) return IsNonNegative(inst.a()) ? ZExt(inst.a(), type) : kNone;
  const bool is_undone = x.op() == kTrunc && TypeOf(x.a()).bits() <= 64 &&
                         FitsUnsigned(PossibleOnes(x.a()), x.type().bits());
  return is_undone ? Resize(x.a(), type) : kNone;
}

// The value's low bits, if that takes no instruction.
Value Simplifier::Narrowed(Value value, Type type) {
  const Inst inst = cfg_[value];
  const bool is_free = inst.op() == kConst || (IsExtension(inst) && TypeOf(inst.a()) == type);
  return is_free ? Trunc(value, type) : kNone;
}

Value Simplifier::RewriteTruncation(Inst inst) {
  const Type type = inst.type();
  const Inst x = cfg_[inst.a()];
  const uint64_t low = LowMask(type.bits());
  if ((PossibleOnes(inst.a()) & low) == 0) return cfg_.Zero(type);
  if (x.op() == kTrunc) return Trunc(x.a(), type);
  if (IsExtension(x))
    return Convert(TypeOf(x.a()).bits() < type.bits() ? x.op() : kTrunc, x.a(), type);
  if (x.op() == kOr && (PossibleOnes(x.b()) & low) == 0) return Trunc(x.a(), type);
  if (x.op() == kOr && (PossibleOnes(x.a()) & low) == 0) return Trunc(x.b(), type);
  if (x.op() == kAnd && cfg_[x.b()].op() == kConst && (~PossibleOnes(x.b()) & low) == 0)
    return Trunc(x.a(), type);
  // C widens narrow operands only to narrow the result.
  if (x.op() != kAdd && x.op() != kSub && x.op() != kAnd && x.op() != kOr && x.op() != kXor)
    return kNone;
  const Value left = Narrowed(x.a(), type);
  const Value right = Narrowed(x.b(), type);
  return left != kNone && right != kNone ? Binary(x.op(), left, right) : kNone;
}

// ----- Addresses and aggregates -----

Value Simplifier::RewriteOffset(Value base, int64_t offset) {
  Inst inst = cfg_[base];
  if (inst.op() != kOffset && inst.op() != kSymbol) inst = {kOffset, inst.type(), base};
  offset += inst.b<int32_t>();
  if (!FitsSigned(offset, 32)) return kNone;
  inst.set_field(1, static_cast<uint32_t>(offset));
  return inst.op() == kSymbol ? cfg_.New(inst) : Emit(inst);
}

// Constant parts move outwards, where an access can take them in.
Value Simplifier::RewriteIndex(Inst inst) {
  const int64_t stride = inst.c<int32_t>();
  Inst index = cfg_[inst.b()];
  if (index.op() == kConst) {
    return FitsSigned(index.signed_value(), 32)
               ? RewriteOffset(inst.a(), index.signed_value() * stride)
               : kNone;
  }
  if (const Inst base = cfg_[inst.a()]; base.op() == kOffset) {
    inst.set_field(0, base.a());
    return Emit({kOffset, inst.type(), Emit(inst), base.b<uint32_t>()});
  }
  const bool is_extended = index.op() == kSExt;
  if (is_extended) index = cfg_[index.a()];
  if (index.op() != kAdd || (is_extended && (index.c<uint32_t>() & kNoSignedWrap) == 0))
    return kNone;
  const int64_t number = cfg_.AsConst(index.b()).value_or(INT64_MAX);
  if (!FitsSigned(number, 32) || !FitsSigned(number * stride, 32)) return kNone;
  inst.set_field(1, is_extended ? SExt(index.a(), inst.type()) : index.a());
  return Emit({kOffset, inst.type(), Emit(inst), static_cast<uint32_t>(number * stride)});
}

Value Simplifier::RewriteField(Inst inst) {
  constexpr int kMaxInsertions = 16;
  const auto field = inst.c<uint32_t>();
  Inst whole = cfg_[inst.a()];
  for (int i = 0; i < kMaxInsertions && whole.op() == kInsertField; ++i) {
    if (whole.c<uint32_t>() == field) return whole.b();
    whole = cfg_[whole.a()];
  }
  switch (whole.op()) {
    case kUndef: return cfg_.Undef(inst.type());
    case kZero: return cfg_.Zero(inst.type());
    case kBuild: return cfg_.list(whole.list())[field];
    default: return kNone;
  }
}

}  // namespace floe
