// LLVM's operations in terms of the IR's, for instructions and constant expressions alike.

#include <algorithm>

#include "src/input/bitcode/body/body_reader.h"
#include "src/input/bitcode/opcodes.h"

namespace floe::bitcode {
namespace {

// The casts that involve floats, from CastCode::kFpToUi on.
struct FloatCast {
  Op op;
  bool is_from_float;
  bool is_to_float;
};

constexpr FloatCast kFloatCasts[] = {
    {Op::kFpToUi, true, false}, {Op::kFpToSi, true, false}, {Op::kUiToFp, false, true},
    {Op::kSiToFp, false, true}, {Op::kFpTrunc, true, true}, {Op::kFpExt, true, true},
};

bool HasLanes(Type type, bool of_floats) {
  return of_floats ? type.lane().is_float() : type.lane().is_int();
}

bool HaveSameShape(Type a, Type b) { return a.WithLane(kI1) == b.WithLane(kI1); }

}  // namespace

// ----- Arithmetic -----

Value BodyReader::Unary(uint64_t code, Value operand) {
  if (code != 0 || !HasLanes(TypeOf(operand), true)) return Fail("bad unary operation");
  return Emit({Op::kFNeg, TypeOf(operand), operand});
}

Value BodyReader::Binary(uint64_t code, Value left, Value right, uint64_t flags) {
  const Type type = TypeOf(left);
  if (code < std::size(kBinaryOperations)) {
    const BinaryOperation& op = kBinaryOperations[code];
    if (type.lane().is_int()) {
      return Emit({op.on_integers, type, left, right,
                   static_cast<uint32_t>(flags << op.flag_shift & op.flag_mask)});
    }
    if (type.lane().is_float() && op.on_floats != Op::kUndef) {
      const bool reassociates =
          (flags & kFastReassociate) != 0 && tables_.keeps_hints && MayReassociate(op.on_floats);
      return Emit({op.on_floats, type, left, right, reassociates ? kReassociates : 0});
    }
  }
  return Fail("bad binary operation");
}

Value BodyReader::Compare(uint64_t predicate, Value left, Value right) {
  const Type type = TypeOf(left);
  if (const auto order = DecodeIntPredicate(predicate); order.has_value() && type.lane().is_int())
    return Emit({Op::kICmp, type.WithLane(kI1), left, right, *order});
  if (type.lane().is_float() && predicate <= IndexOf(FloatPredicate::kTrue)) {
    return Emit({Op::kFCmp, type.WithLane(kI1), left, right, static_cast<uint32_t>(predicate)});
  }
  return Fail("bad comparison");
}

Value BodyReader::Cast(uint64_t code, Value operand, Type type) {
  const Type from = TypeOf(operand);
  const auto cast = static_cast<CastCode>(code);
  if (cast == CastCode::kBitcast) {
    if (from == type) return operand;
    if (from.is_aggregate() || type.is_aggregate() || from.bits() != type.bits()) {
      return Fail("bad bitcast");
    }
    return Emit({Op::kBitcast, type, operand});
  }
  if (cast < CastCode::kFpToUi || cast > CastCode::kFpExt) {
    if (cast > CastCode::kPtrToAddr || !type.lane().is_int()) return Fail("bad cast");
    return Resize(operand, type, cast == CastCode::kSExt ? Op::kSExt : Op::kZExt);
  }
  const FloatCast& row = kFloatCasts[code - IndexOf(CastCode::kFpToUi)];
  if (!HasLanes(from, row.is_from_float) || !HasLanes(type, row.is_to_float) ||
      !HaveSameShape(from, type) || (row.op == Op::kFpTrunc && type.bits() >= from.bits()) ||
      (row.op == Op::kFpExt && type.bits() <= from.bits())) {
    return Fail("bad cast");
  }
  return Emit({row.op, type, operand});
}

Value BodyReader::Resize(Value integer, Type type, Op extension) {
  const Inst inst = InstOf(integer);
  const Type from = inst.type();
  if (from == type) return integer;
  if (!from.lane().is_int() || !HaveSameShape(from, type)) return Fail("bad integer operand", type);
  if (inst.op() == Op::kConst && type.bits() <= 64) {
    return cfg_->Const(type, extension == Op::kSExt ? inst.signed_value() : inst.unsigned_value());
  }
  return Emit({type.lane_bits() < from.lane_bits() ? Op::kTrunc : extension, type, integer});
}

Value BodyReader::Select(Value condition, Value if_true, Value if_false) {
  const Type type = TypeOf(if_true);
  if (TypeOf(condition) != kI1) condition = Checked(condition, type.WithLane(kI1));
  return Emit({Op::kSelect, type, condition, if_true, if_false});
}

Value BodyReader::Freeze(Value operand) {
  const Inst inst = InstOf(operand);
  if (inst.op() == Op::kUndef) return cfg_->Zero(inst.type());
  return inst.is_floating() ? operand : Emit({Op::kFreeze, inst.type(), operand});
}

// ----- Addresses -----

// `operands` are the base and the indices. The constant part goes last, where an address mode or
// the next getelementptr can absorb it.
Value BodyReader::Gep(const LlvmType& source, std::span<const Value> operands) {
  for (const Value operand : operands) {
    const Type type = TypeOf(operand);
    if (type.is_vector()) [[unlikely]] {
      return VectorGep(source, operands, type.WithLane(pointer_type_));
    }
  }
  Value address = Checked(operands[0], pointer_type_);
  uint64_t offset = 0;
  GepStep step = StepOver(source, errors_);
  for (size_t i = 1; i < operands.size(); ++i) {
    const std::optional<int64_t> index = cfg_->AsConst(operands[i]);
    if (i > 1) step = StepInto(*step.type, index.value_or(-1), errors_);
    if (index) {
      offset += step.offset + *index * step.stride;
    } else {
      address = AddIndex(address, operands[i], step.stride);
    }
  }
  return AddOffset(address, offset);
}

Value BodyReader::AddIndex(Value address, Value index, uint64_t stride) {
  if (stride == 0) return address;
  index = Resize(index, pointer_type_, Op::kSExt);
  if (!FitsUnsigned(stride, 31)) {
    index = Emit({Op::kMul, pointer_type_, index, cfg_->Const(pointer_type_, stride)});
    stride = 1;
  }
  return Emit({Op::kIndex, pointer_type_, address, index, static_cast<uint32_t>(stride)});
}

Value BodyReader::AddOffset(Value address, uint64_t offset) {
  const uint32_t bits = pointer_type_.bits();
  if (SignExtend(offset, bits) == 0) return address;
  Inst base = InstOf(address);
  if (base.op() == Op::kOffset || base.op() == Op::kSymbol) {
    const int64_t sum = SignExtend(offset + base.b<int32_t>(), bits);
    if (FitsSigned(sum, 32)) {
      base.set_field(1, static_cast<uint32_t>(sum));
      if (base.op() == Op::kSymbol) return cfg_->New(base);
      return sum == 0 ? base.a() : Emit(base);
    }
  }
  if (FitsSigned(SignExtend(offset, bits), 32)) {
    return Emit({Op::kOffset, pointer_type_, address, static_cast<uint32_t>(offset)});
  }
  return Emit({Op::kAdd, pointer_type_, address, cfg_->Const(pointer_type_, offset)});
}

Value BodyReader::VectorGep(const LlvmType& source, std::span<const Value> operands, Type type) {
  const auto spread = [&](Value value) {
    if (TypeOf(value).is_vector()) return Resize(value, type, Op::kSExt);
    return Emit({Op::kSplat, type, Resize(value, pointer_type_, Op::kSExt)});
  };
  const auto in_all_lanes = [&](uint64_t number) {
    words_.assign(type.lanes(), number & LowMask(pointer_type_.bits()));
    return cfg_->Words(type, words_);
  };
  CheckSize();  // Each index may add a constant for each lane.
  Value addresses = spread(operands[0]);
  uint64_t offset = 0;
  GepStep step = StepOver(source, errors_);
  for (size_t i = 1; i < operands.size(); ++i) {
    const Inst index = InstOf(operands[i]);
    const bool is_uniform = index.op() == Op::kConst || index.op() == Op::kZero;
    uint64_t number = index.op() == Op::kConst ? index.signed_value() : is_uniform ? 0 : -1;
    // A field's number is the same in all lanes.
    if (index.op() == Op::kWords) number = cfg_->words(index)[0];
    if (i > 1) step = StepInto(*step.type, number, errors_);
    offset += step.offset + (is_uniform ? number * step.stride : 0);
    if (is_uniform || step.stride == 0) continue;
    Value scaled = spread(operands[i]);
    if (step.stride != 1) scaled = Emit({Op::kMul, type, scaled, in_all_lanes(step.stride)});
    addresses = Emit({Op::kAdd, type, addresses, scaled});
  }
  return offset == 0 ? addresses : Emit({Op::kAdd, type, addresses, in_all_lanes(offset)});
}

// ----- Vectors -----

Value BodyReader::ExtractLane(Value vector, Value index) {
  if (!TypeOf(vector).is_vector() || !TypeOf(index).is_int()) return Fail("bad extractelement");
  return Emit({Op::kExtractLane, TypeOf(vector).lane(), vector, index});
}

Value BodyReader::InsertLane(Value vector, Value lane, Value index) {
  if (!TypeOf(vector).is_vector() || !TypeOf(index).is_int()) return Fail("bad insertelement");
  return Emit({Op::kInsertLane, TypeOf(vector), vector, lane, index});
}

// The mask is read from the constant itself, because its value would forget the undefined lanes.
Value BodyReader::Shuffle(Value a, Value b, uint64_t mask_number) {
  const Constant* mask = FindConstant(mask_number);
  const Inst source = InstOf(a);
  if (mask == nullptr || !mask->type->ir.is_vector() || mask->type->ir.lane() != kI32 ||
      !source.type().is_vector()) {
    return Fail("bad shufflevector");
  }
  const bool has_parts = mask->kind == Constant::Kind::kAggregate;
  bool is_splat = source.op() == Op::kInsertLane && cfg_->AsConst(source.c()) == 0;
  lanes_.clear();
  for (uint32_t i = 0; i < mask->type->count; ++i) {
    const Constant* part = has_parts ? FindConstant(mask->operands[i]) : mask;
    uint64_t lane = 0;
    if (part == nullptr || (has_parts && part->type->ir != kI32) ||
        !ReadLane(*part, i, {&lane, 1}) || lane >= 2 * source.type().lanes()) {
      return Fail("bad shufflevector mask");
    }
    lanes_.push_back(part->kind == Constant::Kind::kUndef ? kAnyLane : lane);
    is_splat &= lane == 0;
  }
  const Type type = Type::VectorOf(source.type().lane(), lanes_.size());
  if (is_splat) return Emit({Op::kSplat, type, source.b()});
  return Emit({Op::kShuffle, type, a, b, cfg_->AddNumbers(lanes_)});
}

// ----- Aggregates -----

Type BodyReader::FieldType(Type aggregate, uint64_t field) {
  const bool exists = aggregate.is_aggregate() && FitsUnsigned(field, 32) &&
                      field < module_.aggregate(aggregate).num_fields;
  if (!errors_.Expect(exists, "bad field number")) return kI8;
  return module_.aggregate(aggregate).field_type(field);
}

Value BodyReader::ExtractField(Value aggregate, uint64_t field) {
  const Inst inst = InstOf(aggregate);
  const Type type = FieldType(inst.type(), field);
  if (!errors_.ok() || inst.op() == Op::kUndef) return cfg_->Undef(type);
  if (inst.op() == Op::kZero) return cfg_->Zero(type);
  if (inst.op() == Op::kBuild) return cfg_->list(inst.list())[field];
  return Emit({Op::kExtractField, type, aggregate, {}, static_cast<uint32_t>(field)});
}

// Emits an instruction that gives an integer and a flag.
Value BodyReader::WithFlag(Inst tuple, Type type, Type pair) {
  if (!type.lane().is_int()) return Fail("an operand is not an integer");
  const Value both = Emit(tuple);
  const Value first = Emit({Op::kResult, type, both, 0});
  return Pair(first, Emit({Op::kResult, type.WithLane(kI1), both, 1}), pair);
}

Value BodyReader::Pair(Value first, Value second, Type pair) {
  const Value fields[] = {Checked(first, FieldType(pair, 0)), Checked(second, FieldType(pair, 1))};
  if (!errors_.ok() || module_.aggregate(pair).num_fields != 2) return Fail("bad pair of results");
  pairs_.push_back(Emit({Op::kBuild, pair, {}, cfg_->AddList(fields)}));
  return pairs_.back();
}

}  // namespace floe::bitcode
