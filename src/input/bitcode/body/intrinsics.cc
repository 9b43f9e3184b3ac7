// The target-independent intrinsics, in terms of the IR's operations.

#include <algorithm>
#include <bit>
#include <string>

#include "src/input/bitcode/body/body_reader.h"
#include "src/input/bitcode/opcodes.h"
#include "src/ir/limits.h"

namespace floe::bitcode {
namespace {

struct MathRoutine {
  std::string_view intrinsic;
  Type type;
  std::string_view name;
};

constexpr MathRoutine kMathRoutines[] = {
    {"frexp", kF32, "frexpf"},     {"frexp", kF64, "frexp"},    {"frexp", kF80, "frexpl"},
    {"frexp", kF128, "frexpf128"}, {"modf", kF32, "modff"},     {"modf", kF64, "modf"},
    {"modf", kF80, "modfl"},       {"modf", kF128, "modff128"}, {"sincos", kF32, "sincosf"},
    {"sincos", kF64, "sincos"},    {"sincos", kF80, "sincosl"}, {"sincos", kF128, "sincosf128"},
};

}  // namespace

void BodyReader::ReadIntrinsicCall(const Symbol& callee, const AttributeList& attributes,
                                   uint64_t fast_math) {
  if (callee.intrinsic == nullptr && callee.name.starts_with(module_.abi->intrinsic_prefix)) {
    return ReadTargetIntrinsicCall(callee);
  }
  if (callee.intrinsic == nullptr) return errors_.Unsupported("intrinsic", callee.name);
  const Intrinsic& intrinsic = *callee.intrinsic;
  const LlvmType& result = *callee.type->element;
  const Type type = result.kind == LlvmType::Kind::kVoid ? kVoid : ValueType(result);
  if (locations_ && intrinsic.lowering == Lowering::kDrop && callee.name.starts_with("llvm.dbg."))
    locations_->ReadIntrinsic(callee.name, record_, next_number_);
  // The arguments of these may be metadata, so they are not even read.
  if (intrinsic.lowering == Lowering::kDrop || intrinsic.lowering == Lowering::kConstant) {
    if (type.is_void()) return;
    return Define(intrinsic.lowering == Lowering::kDrop ? cfg_->Undef(type)
                                                        : cfg_->Const(type, intrinsic.detail));
  }
  if (intrinsic.lowering == Lowering::kLifetime)
    return ReadLifetime(*callee.type, intrinsic.detail != 0);
  if (intrinsic.lowering == Lowering::kAssume) return ReadAssumption();
  const IntrinsicCall call = {intrinsic, type, attributes, (fast_math & kFastReassociate) != 0};
  if (WithoutMetadata(callee.type->fields).size() != callee.type->fields.size())
    return ReadConstrainedCall(*callee.type, call);
  TakeArguments(*callee.type);
  if (!errors_.ok()) return;
  const Value value = Lower(call);
  if (!type.is_void()) Define(value);
}

// Before LLVM 22 a size comes first, and the address may be any pointer.
void BodyReader::ReadLifetime(const LlvmType& type, bool begins) {
  if (WithoutMetadata(type.fields).size() > 1) record_.Take();
  const Value address = TakeValue(pointer_type_);
  const Inst inst = InstOf(address);
  if (locations_ && inst.op() == Op::kSlot) locations_->NoteLifetime(address, begins);
  if (inst.op() == Op::kSlot && tables_.keeps_hints) {
    Emit({Op::kLifetime, kVoid, address, {}, begins ? 1U : 0U});
  } else if (inst.op() == Op::kSlot) {
    cfg_->lifetime_marks().push_back({cfg_->current_node(), address, begins});
  } else if (begins && !inst.is_floating() && inst.op() != Op::kAlloca) {
    cfg_->lifetime_marks().push_back({cfg_->current_node(), kNo<Value>, true});
  }
}

void BodyReader::ReadAssumption() {
  if (!tables_.keeps_hints) return;
  const Inst test = InstOf(TakeValue(kI1));
  if (test.op() == Op::kICmp) Emit({Op::kAssume, kVoid, test.a(), test.b(), test.c()});
}

uint32_t BodyReader::Immediate(Value argument) {
  const Inst inst = InstOf(argument);
  const bool is_constant = inst.op() == Op::kConst;
  return errors_.Expect(is_constant, "an intrinsic needs a constant") ? inst.unsigned_value() : 0;
}

// The arguments are in operands_, and fit the intrinsic's signature.
Value BodyReader::Lower(const IntrinsicCall& call) {
  const std::span<const Value> args = operands_;
  const Op op = call.intrinsic.op;
  const Type type = call.type;
  switch (call.intrinsic.lowering) {
    case Lowering::kDirect: {
      // A kFMulAdd has no room for the hint.
      if (op == Op::kFMulAdd && call.may_reassociate && tables_.keeps_hints)
        return Emit(
            {Op::kFAdd, type, Emit({Op::kFMul, type, args[0], args[1]}), args[2], kReassociates});
      Inst inst(op, type, {}, {}, call.intrinsic.detail);
      for (unsigned i = 0; i < inst.info().num_fixed(); ++i) inst.set_field(i, args[i]);
      return Emit(inst);
    }
    case Lowering::kWithImmediate: return Emit({op, type, args[0], {}, Immediate(args[1])});
    case Lowering::kList: return Emit({op, type, {}, cfg_->AddList(args), call.intrinsic.detail});
    case Lowering::kOverflow:
      return WithFlag({op, kTuple, args[0], args[1]}, TypeOf(args[0]), type);
    case Lowering::kOrderedReduce: return LowerOrderedReduce(call);
    case Lowering::kMinMaxNumber: return LowerMinMaxNumber(call);
    case Lowering::kThroughMemory: return LowerThroughMemory(call);
    case Lowering::kMemory: return LowerMemory(call);
    case Lowering::kMasked: return LowerMasked(call);
    case Lowering::kCast: return Cast(call.intrinsic.detail, args[0], type);
    case Lowering::kCompare: return LowerConstrainedCompare();
    case Lowering::kCanonicalize: return LowerCanonicalize(type);
    case Lowering::kHalfBits: return LowerHalfBits(type);
    case Lowering::kEnvironment: return LowerEnvironment(call);
    case Lowering::kFixedPoint: return LowerFixedPoint(call);
    case Lowering::kCarrylessProduct: return LowerCarrylessProduct(type);
    case Lowering::kElementwiseAtomic: return LowerElementwiseAtomic(call);
    case Lowering::kRoutine: return CallHelper(call.intrinsic.routine, type);
    case Lowering::kJump: return LowerJump(call);
    case Lowering::kTrap: return LowerTrap(call);
    case Lowering::kClearCache: return CallHelper("__clear_cache", kVoid);
    case Lowering::kPrefetch:
      if (Immediate(args[3]) == 0) return args[0];  // Of instructions.
      return Emit({Op::kPrefetch, kVoid, args[0], Immediate(args[1]) & 1, Immediate(args[2]) & 3});
    case Lowering::kFrameQuery: {
      const uint32_t levels = Immediate(args[0]);
      if (levels > kMaxNesting) errors_.PastLimit("the number of frames to walk", kMaxNesting);
      unexpanded_size_ += levels;
      return Emit({op, type, levels});
    }
    case Lowering::kIsConstant:
      if (tables_.keeps_hints) return Emit({Op::kIsConstant, kI1, args[0]});
      return cfg_->Const(kI1, InstOf(args[0]).op() == Op::kConst ? 1 : 0);
    case Lowering::kObjectSize: {
      if (type.bits() > 64) return Fail("bad llvm.objectsize");
      const uint32_t flags = (Immediate(args[1]) != 0 ? uint32_t{kLowerBound} : 0) |
                             (Immediate(args[3]) != 0 ? uint32_t{kDynamicSize} : 0);
      if (tables_.keeps_hints) return Emit({Op::kObjectSize, type, args[0], {}, flags});
      // Unknown: zero as a lower bound, and all ones as an upper one.
      return cfg_->Const(type, (flags & kLowerBound) != 0 ? 0 : -1);
    }
    case Lowering::kPointerMask:
      return Emit({Op::kAnd, type, args[0], Resize(args[1], type, Op::kZExt)});
    case Lowering::kLoadRelative: {
      const Value entry = AddIndex(args[0], args[1], 1);
      return AddIndex(args[0], Emit({Op::kLoad, kI32, entry, {}, Access::Aligned(4)}), 1);
    }
    case Lowering::kFirstLane: {
      Value mask = args[0];
      if (TypeOf(mask).lane() != kI1) {
        mask = Emit({Op::kICmp, TypeOf(mask).WithLane(kI1), mask, cfg_->Zero(TypeOf(mask)),
                     IntPredicate::kNe});
      }
      const Type bits = Type::Int(TypeOf(mask).lanes());
      const Value count = Emit({Op::kCttz, bits, Cast(IndexOf(CastCode::kBitcast), mask, bits)});
      return Resize(count, type, Op::kZExt);
    }
    case Lowering::kTypeNumber: {
      const uint32_t number = TypeNumber(GlobalNamedBy(args[0]));
      return Resize(
          tables_.keeps_hints ? Emit({Op::kTypeNumber, kI32, number}) : cfg_->Const(kI32, number),
          type, Op::kZExt);
    }
    case Lowering::kExpect:
      if (tables_.keeps_hints) expectation_ = {args[0], args[1]};
      return args[0];
    case Lowering::kFirstArgument: return args[0];
    default: return LowerVectorIntrinsic(call);
  }
}

Value BodyReader::LowerOrderedReduce(const IntrinsicCall& call) {
  const Op op = call.intrinsic.op;
  Value result = operands_[0];
  const Value vector = operands_[1];
  if (call.may_reassociate) {
    return Emit({op, call.type, result, Emit({Op::kReduce, call.type, vector, {}, op})});
  }
  for (uint32_t i = 0; i < TypeOf(vector).lanes(); ++i) {
    result = Emit({op, call.type, result, ExtractLane(vector, cfg_->Const(kI32, i))});
  }
  return result;
}

// Like minimum and maximum, but a NaN gives way to the other operand.
Value BodyReader::LowerMinMaxNumber(const IntrinsicCall& call) {
  const auto unless_nan = [this](Value value, Value other) {
    return Select(Compare(IndexOf(FloatPredicate::kOrd), value, value), value, other);
  };
  const Value a = unless_nan(operands_[0], operands_[1]);
  return Emit({call.intrinsic.op, call.type, a, unless_nan(operands_[1], a)});
}

Value BodyReader::LowerThroughMemory(const IntrinsicCall& call) {
  const Type given = TypeOf(operands_[0]);
  const Type type = given.lane() == kF16 ? given.WithLane(kF32) : given;
  const Value x = type == given ? operands_[0] : Emit({Op::kFpExt, type, operands_[0]});
  operands_[0] = x;
  const auto* routine = std::ranges::find_if(kMathRoutines, [&](const MathRoutine& row) {
    return row.intrinsic == call.intrinsic.name && row.type == type.lane();
  });
  const Type second = call.intrinsic.name == "frexp" ? type.WithLane(kI32) : type;
  if (routine == std::end(kMathRoutines) ||
      FieldType(call.type, 1) != (second == type ? given : second)) {
    errors_.Unsupported("type for the intrinsic llvm." + std::string(call.intrinsic.name));
    return cfg_->Undef(call.type);
  }
  const uint32_t size = std::bit_ceil(second.lane().bytes());
  const Access access = Access::Aligned(size);
  for (uint32_t i = 0; i < call.intrinsic.detail; ++i) {
    operands_.push_back(cfg_->AddSlot({size, access.align_log2}));
  }
  // The routine returns the first result, unless it stores both.
  const bool stores_both = call.intrinsic.detail == 2;
  Vector<Value> results[2];
  for (uint32_t i = 0; i < (type.is_vector() ? type.lanes() : 1); ++i) {
    if (type.is_vector()) operands_[0] = ExtractLane(x, cfg_->Const(kI32, i));
    const Value returned = CallHelper(routine->name, stores_both ? kVoid : type.lane());
    results[0].push_back(stores_both ? Emit({Op::kLoad, type.lane(), operands_[1], {}, access})
                                     : returned);
    results[1].push_back(Emit({Op::kLoad, second.lane(), operands_.back(), {}, access}));
  }
  const auto whole = [&](std::span<const Value> lanes, Type of) {
    const Value value =
        of.is_vector() ? Emit({Op::kBuild, of, {}, cfg_->AddList(lanes)}) : lanes[0];
    return of == type && type != given ? Emit({Op::kFpTrunc, given, value}) : value;
  };
  const Value first = whole(results[0], type);
  return Pair(first, whole(results[1], second), call.type);
}

// To, from or a byte, the size, and whether it is volatile.
Value BodyReader::LowerMemory(const IntrinsicCall& call) {
  const Op op = call.intrinsic.op;
  const auto [to, from] = call.attributes.pointee_align_log2;
  const bool fills = op == Op::kMemSet || op == Op::kMemSetInline;
  const Access access = {fills ? to : std::min(to, from), Immediate(operands_[3]) != 0};
  const Value list[] = {operands_[0], operands_[1], Resize(operands_[2], pointer_type_, Op::kZExt)};
  return Emit({op, kVoid, {}, cfg_->AddList(list), access});
}

// A load has the address, the mask and the other lanes; a store the value, the address and the
// mask. Before LLVM 22, the alignment follows the address.
Value BodyReader::LowerMasked(const IntrinsicCall& call) {
  const Op op = call.intrinsic.op;
  const bool is_store = call.type.is_void();
  const uint32_t address = is_store ? 1 : 0;
  Access access = {call.attributes.pointee_align_log2[address]};
  if (operands_.size() == 4) {
    access = Access::Aligned(std::max(Immediate(operands_[address + 1]), 1U));
    operands_.erase(&operands_[address + 1]);
  }
  const Value data = operands_[is_store ? 0 : 2];
  const Type type = TypeOf(data);
  if (!type.is_vector()) return Fail("bad masked access");
  const bool has_many = op == Op::kGather || op == Op::kScatter;
  const Value list[] = {
      Checked(operands_[address], has_many ? type.WithLane(pointer_type_) : pointer_type_),
      Checked(operands_[address + 1], type.WithLane(kI1)), data};
  return Emit({op, call.type, {}, cfg_->AddList(list), access});
}

}  // namespace floe::bitcode
