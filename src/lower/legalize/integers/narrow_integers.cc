// Integers that do not fill their registers: operations on a wider type, and the casts between
// widths on which those rest.

#include "src/lower/legalize/lowerings.h"

namespace floe::legalize {
namespace {

// Defines the bits of `part` above the low `bits`, and widens it to `to`.
Value ExtendPart(Builder& b, Op extension, Value part, uint32_t bits, Type to) {
  const Type exact = Type::Int(bits);
  if (b.FormOf(exact) == Form::kLegal) return b.Convert(extension, b.Trunc(part, exact), to);
  const Value wide = b.ZExt(part, to);
  if (extension == Op::kZExt) return b.And(wide, b.Ones(to, 0, bits));
  return b.AShr(b.Shl(wide, to.bits() - bits), to.bits() - bits);
}

}  // namespace

Value LowerIntegerCast(Builder& b, Inst inst) {
  const Type from = b.TypeOf(inst.a()), to = inst.type();
  const Type part = b.PartType(to);
  Values parts = b.Parts(inst.a());
  if (inst.op() == Op::kTrunc) {
    parts.truncate(b.NumParts(to));
    parts[0] = b.Trunc(parts[0], part);
    return b.Join(to, parts);
  }

  const uint32_t top_bits = from.bits() - (parts.size() - 1) * b.word().bits();
  parts.back() = ExtendPart(b, inst.op(), parts.back(), top_bits, part);
  if (parts.size() < b.NumParts(to)) {
    const Value fill = inst.op() == Op::kSExt ? b.SignOf(parts.back()) : b.Constant(part, 0);
    parts.resize(b.NumParts(to), fill);
  }
  return b.Join(to, parts);
}

Value TryPromote(Builder& b, Inst inst, Type wider) {
  using enum Op;
  const Op op = inst.op();
  const Type type = b.TypeOf(inst.a());
  const uint32_t bits = type.lane_bits(), added = wider.lane_bits() - bits;
  const auto any = [&](Value x) { return b.AnyExt(x, wider); };
  const auto zero = [&](Value x) { return b.ZExt(x, wider); };
  const auto sign = [&](Value x) { return b.SExt(x, wider); };
  const auto binary = [&](const auto& extend_x, const auto& extend_y) {
    const Value x = extend_x(inst.a());
    return b.Trunc(b.Binary(op, x, extend_y(inst.b())), type);
  };

  switch (op) {
    case kAdd:
    case kSub:
    case kMul:
    case kAnd:
    case kOr:
    case kXor: return binary(any, any);
    case kShl: return binary(any, zero);
    case kAShr: return binary(sign, zero);
    case kLShr:
    case kUDiv:
    case kURem:
    case kUMin:
    case kUMax: return binary(zero, zero);
    case kSDiv:
    case kSRem:
    case kSMin:
    case kSMax: return binary(sign, sign);
    case kICmp: {
      const Op extension = IsSigned(inst.c<IntPredicate>()) ? kSExt : kZExt;
      const Value x = b.Convert(extension, inst.a(), wider);
      return b.Compare(inst.c<IntPredicate>(), x, b.Convert(extension, inst.b(), wider));
    }
    case kAbs: return b.Trunc(b.Unary(op, sign(inst.a())), type);
    case kCtpop: return b.Trunc(b.Unary(op, zero(inst.a())), type);
    case kCtlz:
      return b.Trunc(b.Sub(b.Emit({op, wider, zero(inst.a()), {}, inst.c()}), added), type);
    case kCttz: {
      const Value stop = b.Ones(wider, bits, bits + 1);
      return b.Trunc(b.Emit({op, wider, b.Or(any(inst.a()), stop), {}, 1}), type);
    }
    case kBswap:
    case kBitReverse: return b.Trunc(b.LShr(b.Unary(op, any(inst.a())), added), type);
    default: return kNo<Value>;
  }
}

}  // namespace floe::legalize
