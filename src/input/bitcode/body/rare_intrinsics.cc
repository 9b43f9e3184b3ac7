// The intrinsics that few programs use, and that the IR has no operation for. Each is built from
// those that it has.

#include <algorithm>
#include <bit>
#include <optional>
#include <string>

#include "src/input/bitcode/body/body_reader.h"
#include "src/ir/limits.h"
#include "src/ir/strict.h"

namespace floe::bitcode {
namespace {

// Room for the C library's fenv_t or femode_t, on any target.
constexpr uint32_t kEnvironmentBytes = 32;

// By the operation, and by the log2 of the element's size.
#define FLOE_BY_SIZE(stem) {stem "1", stem "2", stem "4", stem "8", stem "16"}
constexpr const char* kElementwiseRoutines[][5] = {
    FLOE_BY_SIZE("__llvm_memcpy_element_unordered_atomic_"),
    FLOE_BY_SIZE("__llvm_memmove_element_unordered_atomic_"),
    FLOE_BY_SIZE("__llvm_memset_element_unordered_atomic_"),
};
#undef FLOE_BY_SIZE

}  // namespace

Value BodyReader::CallHelper(std::string_view name, Type result, const CallSite& site) {
  return Emit(
      {Op::kCall, result, cfg_->Helper(name), cfg_->AddList(operands_), cfg_->AddCallSite(site)});
}

// The plain operation is read and checked as usual, and then made strict where it stands.
void BodyReader::ReadConstrainedCall(const LlvmType& type, const IntrinsicCall& call) {
  operands_.clear();
  for (const LlvmType::Field& param : WithoutMetadata(type.fields))
    operands_.push_back(TakeValue(ValueType(*param.type)));
  const Lowering lowering = call.intrinsic.lowering;
  const bool is_comparison = lowering == Lowering::kCompare;
  const bool is_one_operation = lowering == Lowering::kDirect || lowering == Lowering::kList;
  errors_.Expect(is_comparison || lowering == Lowering::kCast ||
                     (is_one_operation && MayBeStrict(call.intrinsic.op)),
                 "bad constrained intrinsic");
  if (!errors_.ok()) return;
  const Value result = Checked(Lower(call), call.type);
  if (!errors_.ok()) return;
  const Inst strict =
      StrictForm(*cfg_, InstOf(result), is_comparison && call.intrinsic.detail != 0);
  (*cfg_)[result] = strict;
  Define(result);
}

// The predicate is a metadata string, which follows the operands.
Value BodyReader::LowerConstrainedCompare() {
  const std::optional<FloatPredicate> predicate = metadata_->FindPredicate(TakeValueNumber());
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

// The bits are those of the C library's structure, and its address -1 stands for the default.
Value BodyReader::LowerEnvironment(const IntrinsicCall& call) {
  if (call.type.is_void() && operands_.empty()) {
    operands_ = {cfg_->Const(pointer_type_, -1)};
    return CallHelper(call.intrinsic.routine, kVoid);
  }
  const Type type = call.type.is_void() ? TypeOf(operands_[0]) : call.type;
  const Access access = Access::Aligned(8);
  const Value slot = cfg_->AddSlot({std::max(type.bytes(), kEnvironmentBytes), access.align_log2});
  if (call.type.is_void()) Emit({Op::kStore, kVoid, slot, operands_[0], access});
  operands_ = {slot};
  const Value done = CallHelper(call.intrinsic.routine, kVoid);
  return call.type.is_void() ? done : Emit({Op::kLoad, type, slot, {}, access});
}

// Computes exactly, at twice the width, and rounds down as llc does.
Value BodyReader::LowerFixedPoint(const IntrinsicCall& call) {
  const Op op = call.intrinsic.op;
  const bool is_signed = (call.intrinsic.detail & kIsSigned) != 0;
  const uint32_t bits = call.type.lane_bits(), scale = Immediate(operands_[2]);
  if (scale > bits - (is_signed ? 1 : 0)) return Fail("bad fixed-point scale");
  if (2 * bits > (call.type.is_vector() ? kMaxLaneBits : kMaxIntegerBits)) {
    errors_.Unsupported("type for the intrinsic llvm." + std::string(call.intrinsic.name));
    return cfg_->Undef(call.type);
  }
  const Type wide = call.type.WithLane(Type::Int(2 * bits));
  const auto apply = [&](Op step, Value a, Value b) { return Emit({step, wide, a, b}); };
  const Op extension = is_signed ? Op::kSExt : Op::kZExt;
  const Op shift_right = is_signed ? Op::kAShr : Op::kLShr;
  const Value x = Resize(operands_[0], wide, extension);
  const Value y = Resize(operands_[1], wide, extension);
  const Value places = Uniform(wide, scale);
  const Value scaled = op == Op::kMul ? apply(op, x, y) : apply(Op::kShl, x, places);
  Value result = op == Op::kMul ? apply(shift_right, scaled, places) : apply(op, scaled, y);
  if (op == Op::kSDiv) {
    const Type mask = wide.WithLane(kI1);
    const Value is_inexact =
        Emit({Op::kICmp, mask, apply(Op::kMul, result, y), scaled, IntPredicate::kNe});
    const Value signs = apply(Op::kXor, x, y);
    const Value is_negative = Emit({Op::kICmp, mask, signs, cfg_->Zero(wide), IntPredicate::kSlt});
    const Value is_too_high = Emit({Op::kAnd, mask, is_inexact, is_negative});
    result = apply(Op::kSub, result, Resize(is_too_high, wide, Op::kZExt));
  }
  if ((call.intrinsic.detail & kSaturates) != 0) {
    const Value one = Uniform(wide, 1);
    const Value limit = apply(Op::kShl, one, Uniform(wide, is_signed ? bits - 1 : bits));
    result = apply(is_signed ? Op::kSMin : Op::kUMin, result, apply(Op::kSub, limit, one));
    if (is_signed) result = apply(Op::kSMax, result, apply(Op::kSub, cfg_->Zero(wide), limit));
  }
  return Resize(result, call.type, extension);
}

// Each product has one bit for a factor, and so carries nothing.
Value BodyReader::LowerCarrylessProduct(Type type) {
  const Value one = Uniform(type, 1);
  Value result = cfg_->Zero(type), bit = one;
  for (uint32_t i = 0; i < type.lane_bits() && errors_.ok(); ++i) {
    if (i != 0) bit = Emit({Op::kShl, type, bit, one});
    const Value term =
        Emit({Op::kMul, type, operands_[0], Emit({Op::kAnd, type, operands_[1], bit})});
    result = Emit({Op::kXor, type, result, term});
    CheckSize();
  }
  return result;
}

// The language's runtime provides these routines.
Value BodyReader::LowerElementwiseAtomic(const IntrinsicCall& call) {
  const Op op = call.intrinsic.op;
  const uint32_t size = Immediate(operands_.pop_back_val());
  if (!std::has_single_bit(size) || size > 16) return Fail("bad size of an atomic element");
  if (op == Op::kMemSet) operands_[1] = Resize(operands_[1], kI32, Op::kZExt);
  operands_[2] = Resize(operands_[2], pointer_type_, Op::kZExt);
  const int row = op == Op::kMemCopy ? 0 : op == Op::kMemMove ? 1 : 2;
  return CallHelper(kElementwiseRoutines[row][Log2(size)], kVoid);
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
  if (function.empty() || !module_.flags.allows_trap_functions)
    return Emit({Op::kTrap, kVoid, {}, {}, call.intrinsic.detail});
  for (Value& operand : operands_) operand = Resize(operand, kI32, Op::kZExt);
  return CallHelper(function, kVoid, {.is_cold = true});
}

}  // namespace floe::bitcode
