// The intrinsics that few programs use, and that the IR has no operation for. Each is built from
// those that it has.

#include <optional>

#include "src/bitcode/body_reader.h"

namespace floe::bitcode {
namespace {

constexpr Access kVolatile = {.is_volatile = true};

}  // namespace

Value BodyReader::CallHelper(std::string_view name, Type result, const CallSite& site) {
  return Emit(
      {Op::kCall, result, cfg_->Helper(name), cfg_->AddList(operands_), cfg_->AddCallSite(site)});
}

// The value's address.
Value BodyReader::StoreVolatile(Value value) {
  const Value slot = cfg_->AddSlot({TypeOf(value).bytes(), 0});
  Emit({Op::kStore, kVoid, slot, value, kVolatile});
  return slot;
}

// An operand comes from volatile memory, and the result goes there. So the ordinary operation runs
// exactly once, and under the rounding mode that holds at this point.
void BodyReader::ReadConstrainedCall(const LlvmType& type, const IntrinsicCall& call) {
  operands_.clear();
  for (const LlvmType::Field& param : WithoutMetadata(type.fields))
    operands_.push_back(TakeValue(param.type->ir));
  if (operands_.empty() || call.type.is_void() || call.type.is_aggregate() ||
      TypeOf(operands_[0]).is_aggregate()) {
    Fail("bad constrained intrinsic");
  }
  if (!errors_.ok()) return;
  operands_[0] =
      Emit({Op::kLoad, TypeOf(operands_[0]), StoreVolatile(operands_[0]), {}, kVolatile});
  const Value result = Checked(Lower(call), call.type);
  StoreVolatile(result);
  Define(result);
}

// The predicate is a metadata string, which follows the operands.
Value BodyReader::LowerConstrainedCompare() {
  const std::optional<FloatPredicate> predicate = metadata_.FindPredicate(TakeValueNumber());
  if (!predicate.has_value()) return Fail("bad constrained comparison");
  return Compare(IndexOf(*predicate), operands_[0], operands_[1]);
}

// Multiplying by one quiets a NaN.
Value BodyReader::LowerCanonicalize(Type type) {
  Value one = Emit({Op::kSiToFp, type.lane(), cfg_->Const(kI32, 1)});
  if (type.is_vector()) one = Emit({Op::kSplat, type, one});
  return Emit({Op::kFMul, type, operands_[0], one});
}

// Between a float and the bits of a half.
Value BodyReader::LowerHalfBits(Type type) {
  const Value x = operands_[0];
  const Type real = type.is_int() ? TypeOf(x) : type, bits = type.is_int() ? type : TypeOf(x);
  if (bits != kI16 || !real.is_float() || real == kF16) return Fail("bad conversion of a half");
  if (type.is_int()) return Emit({Op::kBitcast, type, Emit({Op::kFpTrunc, kF16, x})});
  return Emit({Op::kFpExt, type, Emit({Op::kBitcast, kF16, x})});
}

// The lanes that are switched on lie side by side in memory: a gather or a scatter whose addresses
// count those lanes.
Value BodyReader::LowerCompressed(const IntrinsicCall& call) {
  const bool is_store = call.type.is_void();
  const Value data = operands_[is_store ? 0 : 2];
  const Type type = TypeOf(data);
  if (!type.is_vector() || type.lane_bits() % 8 != 0) return Fail("bad masked access");
  Value address = operands_[is_store ? 1 : 0];
  const Value mask = Checked(operands_[is_store ? 2 : 1], type.WithLane(kI1));
  operands_.clear();
  for (uint32_t i = 0; i < type.lanes(); ++i) {
    operands_.push_back(address);
    const Value is_on = ExtractLane(mask, cfg_->Const(kI32, i));
    address = AddIndex(address, Resize(is_on, pointer_type_, Op::kZExt), type.lane().bytes());
  }
  const Value addresses =
      Emit({Op::kBuild, type.WithLane(pointer_type_), {}, cfg_->AddList(operands_)});
  const Value list[] = {addresses, mask, data};
  return Emit({call.intrinsic.op, call.type, {}, cfg_->AddList(list), Access()});
}

// Of the lanes of `a` and `b` together, those that lanes_ lists.
Value BodyReader::PickLanes(Value a, Value b) {
  const Type type = Type::VectorOf(TypeOf(a).lane(), lanes_.size());
  return Emit({Op::kShuffle, type, a, b, cfg_->AddNumbers(lanes_)});
}

// Takes a short vector out of a long one, or puts one in. The last argument is its first lane.
Value BodyReader::LowerSubvector(Type type) {
  const bool inserts = operands_.size() == 3;
  const Value whole = operands_[0];
  const Type part = inserts ? TypeOf(operands_[1]) : type;
  const uint64_t first = Immediate(operands_.back());
  if (!part.is_vector() || !TypeOf(whole).is_vector() || part.lane() != TypeOf(whole).lane() ||
      first + part.lanes() > TypeOf(whole).lanes()) {
    return Fail("bad part of a vector");
  }
  const auto is_in_part = [&](uint32_t i) { return i - first < part.lanes(); };
  lanes_.resize(type.lanes());
  for (uint32_t i = 0; i < type.lanes(); ++i) {
    lanes_[i] = !inserts ? first + i : is_in_part(i) ? i - first : kAnyLane;
  }
  if (!inserts) return PickLanes(whole, whole);
  const Value placed = PickLanes(operands_[1], operands_[1]);
  for (uint32_t i = 0; i < type.lanes(); ++i) lanes_[i] = is_in_part(i) ? type.lanes() + i : i;
  return PickLanes(whole, placed);
}

Value BodyReader::LowerJump(const IntrinsicCall& call) {
  const Op op = call.intrinsic.op;
  // Passes ask the call sites whether anything returns twice.
  if (op == Op::kSetJump) cfg_->AddCallSite({.returns_twice = true});
  return Emit({op, call.type, operands_[0]});
}

// llvm.ubsantrap's argument goes to the function, if there is one.
Value BodyReader::LowerTrap(const IntrinsicCall& call) {
  const std::string_view function = call.attributes.trap_function;
  if (function.empty()) return Emit({Op::kTrap, kVoid, {}, {}, call.intrinsic.detail});
  for (Value& operand : operands_) operand = Resize(operand, kI32, Op::kZExt);
  return CallHelper(function, kVoid, {.is_cold = true});
}

}  // namespace floe::bitcode
