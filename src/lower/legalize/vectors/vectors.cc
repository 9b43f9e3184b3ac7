// Operations that work lane by lane. They go a register at a time if the target has them, through
// other vector operations if it does not, and a lane at a time as a last resort.

#include <algorithm>
#include <numeric>

#include "src/lower/legalize/checks.h"
#include "src/lower/legalize/lowerings.h"

namespace floe::legalize {
namespace {

Value TryOnMasks(Builder& b, Inst inst) {
  const Op op = inst.op();
  if (op != Op::kAnd && op != Op::kOr && op != Op::kXor) {
    const Value promoted = TryPromote(b, inst, IntLanes(b.TypeOf(inst.a()), 8));
    return promoted != kNo<Value> ? promoted : TryExpandInteger(b, inst);
  }
  // A constant takes the other operand's width.
  const bool swaps = b.cfg()[inst.a()].is_floating();
  const Value x = b.Part(swaps ? inst.b() : inst.a(), 0);
  const Value y = b.MaskLanes(swaps ? inst.a() : inst.b(), b.TypeOf(x).lane_bits());
  return b.MaskOf(b.Binary(op, x, y));
}

// Shifts in zeros, and extends the sign bit from where it lands.
Value ShiftInSigns(Builder& b, Value x, Value amounts) {
  const Value sign = b.LShr(b.TopBit(b.TypeOf(x)), amounts);
  return b.Sub(b.Xor(b.LShr(x, amounts), sign), sign);
}

Value TryShiftByScalar(Builder& b, Op op, Value x, Value scalar) {
  const Type type = b.TypeOf(x), part = b.PartType(type);
  if (b.legality().Allows(op, part)) {
    if (b.FormOf(type.lane()) != Form::kLegal && !b.cfg().AsSplat(scalar)) return kNo<Value>;
    if (b.IsWide(type)) return MapParts(b, {op, type, x, b.Splat(scalar, type)}, type);
    const Value amount = b.Splat(scalar, part);
    Values parts = b.Parts(x);
    for (Value& value : parts) value = b.Binary(op, value, amount);
    return b.Join(type, parts);
  }
  return op == Op::kAShr ? ShiftInSigns(b, x, b.Splat(scalar, type)) : kNo<Value>;
}

Value TryShift(Builder& b, Inst inst) {
  const Op op = inst.op();
  const Type type = inst.type();
  const Value amounts = inst.b();
  if (const Value scalar = b.SplatScalar(amounts); scalar != kNo<Value>)
    return TryShiftByScalar(b, op, inst.a(), scalar);

  const Type part = b.PartType(type);
  if (b.legality().shifts_by_lane.Has(part)) {
    if (b.legality().Allows(op, part)) return MapParts(b, inst, type);
    return ShiftInSigns(b, inst.a(), amounts);
  }

  if (op == Op::kShl && b.cfg()[amounts].op() == Op::kWords && type.lane_bits() < 64)
    return b.Mul(inst.a(), Scalarize(b, {op, type, b.Constant(type, 1), amounts}));

  // With many narrow lanes, one step for each bit of the amount costs less than one for each lane.
  if (type.lanes() <= 4 || type.lane_bits() > 16) return kNo<Value>;
  Value x = inst.a();
  for (uint32_t step = 1; step < type.lane_bits(); step *= 2) {
    const Value moves = b.Compare(IntPredicate::kEq, b.And(amounts, step), step);
    x = b.Select(moves, b.Binary(op, x, step), x);
  }
  return x;
}

Value TryOnRegisters(Builder& b, Inst inst, Type subject) {
  const Op op = inst.op();
  const bool is_float = subject.lane().is_float();
  const bool is_allowed = b.legality().Allows(op, b.PartType(subject));
  if (op == Op::kICmp || op == Op::kFCmp) {
    if (const Value constant = TryExpandFloat(b, inst); constant != kNo<Value>) return constant;
    return is_allowed ? b.MaskOf(MapParts(b, inst, AsInt(subject))) : kNo<Value>;
  }
  if (IsShift(op)) return TryShift(b, inst);
  if (is_allowed) return MapParts(b, inst, inst.type());
  if ((op == Op::kMinNum || op == Op::kMaxNum) && b.legality().flushes_subnormal_lanes)
    return kNo<Value>;
  if (IsDivision(op)) return TryDivideByConstant(b, inst);
  if (op == Op::kBswap && subject.bits() <= kMaxShuffledBits) {
    return ShuffleBytes(b, inst.a(), [&](uint32_t i) { return subject.lane().bytes() - 1 - i; });
  }
  if (op == Op::kMul && subject.lane() == kI8) return TryPromote(b, inst, IntLanes(subject, 16));
  return is_float ? TryExpandFloat(b, inst) : TryExpandInteger(b, inst);
}

Value ReduceMask(Builder& b, Op op, Value mask) {
  const Value bits = b.Bitcast(mask, Type::Int(b.TypeOf(mask).lanes()));
  switch (op) {
    case Op::kAdd:
    case Op::kXor: return b.Trunc(b.Unary(Op::kCtpop, bits), kI1);
    case Op::kOr:
    case Op::kUMax:
    case Op::kSMin: return b.Compare(IntPredicate::kNe, bits, 0);
    default: return b.Compare(IntPredicate::kEq, bits, -1);
  }
}

Value Slice(Builder& b, Value vector, uint32_t first, uint32_t count) {
  llvm::SmallVector<uint32_t, 16> lanes(count);
  std::iota(lanes.begin(), lanes.end(), first);
  return b.Shuffle(vector, vector, lanes);
}

}  // namespace

Value Scalarize(Builder& b, Inst inst) {
  const Type shape = inst.type() == kTuple ? b.TypeOf(inst.a()) : inst.type();
  Values lanes, overflows;
  for (uint32_t i = 0; i < shape.lanes(); ++i) {
    const auto lane_of = [&](Value x) { return b.TypeOf(x).is_vector() ? b.Lane(x, i) : x; };
    Inst scalar = MapOperands(b, inst, lane_of);
    if (inst.type() == kTuple) {
      const Pair results = b.BinaryPair(inst.op(), scalar.a(), scalar.b());
      lanes.push_back(results.first);
      overflows.push_back(results.second);
    } else {
      scalar.set_type(shape.lane());
      lanes.push_back(b.Emit(scalar));
    }
  }
  const Value vector = b.EmitList(Op::kBuild, shape, lanes);
  if (inst.type() != kTuple) return vector;
  return b.Tuple({{vector, b.EmitList(Op::kBuild, IntLanes(shape, 1), overflows)}});
}

Value LowerLanewise(Builder& b, Inst inst) {
  const Type subject = SubjectOf(b.cfg(), inst);
  const Form form = b.FormOf(subject);
  Value value = kNo<Value>;
  if (form != Form::kLanes && inst.op() != Op::kMath)
    value = form == Form::kMask ? TryOnMasks(b, inst) : TryOnRegisters(b, inst, subject);
  return value != kNo<Value> ? value : Scalarize(b, inst);
}

// Each register of the operands gives one of the result. The rest, like the padding, are zero.
Value LowerNarrowSum(Builder& b, Inst inst) {
  const Type type = inst.type(), from = b.TypeOf(inst.a());
  const bool is_wide = b.IsWide(from);
  const auto registers_of = [&](Value value) {
    if (from.bits() % kVectorBits == 0) return is_wide ? b.WideParts(value) : b.Parts(value);
    llvm::SmallVector<uint32_t, 16> lanes(AlignUp(from.lanes(), b.PartType(from).lanes()));
    for (uint32_t i = 0; i < lanes.size(); ++i) lanes[i] = std::min(i, from.lanes());
    return b.Parts(b.Shuffle(value, b.Constant(from, 0), lanes));
  };
  const Values left = registers_of(inst.a()), right = registers_of(inst.b());
  const Type part = is_wide ? WideRegisterOf(kI32) : kI32x4;
  Values sums;
  for (size_t i = 0; i < left.size(); ++i)
    sums.push_back(b.Append({inst.op(), part, left[i], right[i]}));
  sums.resize(type.lanes() / part.lanes(), b.Constant(part, 0));
  return is_wide ? b.JoinWide(type, sums) : b.Join(type, sums);
}

// Joins the two halves of the vector, again and again. An odd lane is set aside.
Value LowerReduce(Builder& b, Inst inst) {
  const Op op = inst.c<Op>();
  Value vector = inst.a();
  if (b.FormOf(b.TypeOf(vector)) == Form::kMask) return ReduceMask(b, op, vector);

  Values rest;
  for (uint32_t count = b.TypeOf(vector).lanes(); count > 1; count /= 2) {
    if (count % 2 != 0) rest.push_back(b.Lane(vector, count - 1));
    const Value low = Slice(b, vector, 0, count / 2);
    vector = b.Binary(op, low, Slice(b, vector, count / 2, count / 2));
  }
  Value result = b.Lane(vector, 0);
  for (const Value lane : rest) result = b.Binary(op, result, lane);
  return result;
}

}  // namespace floe::legalize
