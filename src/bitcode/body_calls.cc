// Calls, and the intrinsics that are written as calls.

#include <algorithm>
#include <bit>
#include <string>
#include <utility>

#include "src/bitcode/body_reader.h"
#include "src/bitcode/opcodes.h"
#include "src/ir/limits.h"

namespace floe::bitcode {
namespace {

// The flags of a call record, around its calling convention.
constexpr uint64_t kTail = 1, kMustTail = 1 << 14, kHasFastMath = 1 << 17;
constexpr uint32_t ConventionOf(uint64_t flags) { return flags >> 1 & 1023; }

constexpr uint64_t kReassociate = 1 << 7;  // Among the fast-math flags.

// fastcc and coldcc leave the choice to the code generator.
enum Convention : uint8_t { kC = 0, kFast = 8, kCold = 9, kAapcs = 67, kAapcsVfp = 68, kSysV = 78 };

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

ArgAttributes Merged(ArgAttributes call, const ArgAttributes& callee) {
  if (call.extension == Extension::kNone) call.extension = callee.extension;
  call.is_sret |= callee.is_sret;
  call.is_noalias |= callee.is_noalias;
  if (!call.is_byval) {
    call.is_byval = callee.is_byval;
    call.byval_size = callee.byval_size;
    call.align_log2 = callee.align_log2;
  }
  return call;
}

bool IsFromLibrary(const Cfg& cfg, const Symbol& callee, const AttributeList& caller) {
  const Global& global = cfg.module().globals[callee.global];
  return callee.attributes != nullptr && !global.is_defined &&
         global.linkage == Linkage::kExternal && !callee.attributes->distrusts_library &&
         !caller.distrusts_library;
}

}  // namespace

Signature BodyReader::SignatureOf(const LlvmType& type, const AttributeList& attributes,
                                  uint32_t convention) {
  if (attributes.refusal != nullptr) errors_.Unsupported(attributes.refusal);
  if (convention != kC && convention != kFast && convention != kCold && convention != kAapcs &&
      convention != kAapcsVfp && convention != kSysV) {
    errors_.Unsupported("calling convention", std::to_string(convention));
  }
  return {.args = attributes.args,
          .result_extension = attributes.result_extension,
          .convention = convention == kAapcs ? CallingConvention::kArmBase : CallingConvention::kC,
          .is_variadic = type.is_variadic,
          .num_named = static_cast<uint16_t>(type.is_variadic ? type.count : 0)};
}

void BodyReader::CheckPointerArguments(const Signature& signature, std::span<const Value> values) {
  for (size_t i = 0; i < std::min(signature.args.size(), values.size()); ++i) {
    if (signature.args[i].is_sret || signature.args[i].is_byval) Checked(values[i], pointer_type_);
  }
}

void BodyReader::ReadCall() {
  const AttributeList& attributes = tables_.attributes.At(record_.Take(), errors_);
  const uint64_t flags = record_.Take();
  const uint64_t fast_math = (flags & kHasFastMath) != 0 ? record_.Take() : 0;
  const TailKind tail = (flags & kMustTail) != 0 ? TailKind::kMust
                        : (flags & kTail) != 0   ? TailKind::kMay
                                                 : TailKind::kNone;
  ReadCallee(attributes, ConventionOf(flags), fast_math, {.tail = tail});
}

// The records of a call and of an invoke end alike: a function's type, the callee, the arguments.
void BodyReader::ReadCallee(const AttributeList& attributes, uint32_t convention,
                            uint64_t fast_math, CallSite site) {
  const LlvmType& type = TakeType();
  if (!errors_.Expect(type.kind == LlvmType::Kind::kFunction, "bad function type")) return;
  const bool has_operand_bundle = std::exchange(has_operand_bundle_, false);

  const uint32_t number = TakeValueNumber();
  if (number < tables_.symbols.size() && tables_.symbols[number].global == kNo<GlobalId>) {
    const Symbol& callee = tables_.symbols[number];
    errors_.Expect(&type == callee.type, "an intrinsic is called with the wrong type");
    return ReadIntrinsicCall(callee, attributes, fast_math);
  }
  if (const Constant* callee = number < tables_.symbols.size() ? nullptr : FindConstant(number);
      callee != nullptr && callee->is_asm()) {
    return ReadAsmCall(*callee, type, attributes);
  }
  if (has_operand_bundle) return errors_.Unsupported("operand bundle");
  const Value callee =
      Checked(ValueOf(number, number < next_number_ ? kVoid : TakeValueType()), pointer_type_);
  TakeArguments(type);

  site.signature = SignatureOf(type, attributes, convention);
  site.never_returns = attributes.never_returns;
  site.returns_twice = attributes.returns_twice;
  site.is_cold = attributes.is_cold;
  const Type result =
      type.element->kind == LlvmType::Kind::kVoid ? kVoid : ValueType(*type.element);
  const Inst target = InstOf(callee);
  if (target.op() == Op::kSymbol && target.b<uint32_t>() == 0 &&
      target.a<uint32_t>() < tables_.value_numbers.size()) {
    const Symbol& symbol = tables_.symbol(target.a<GlobalId>());
    MergeCallee(symbol, type, site);
    const bool is_root =
        (result == kF64 && symbol.name == "sqrt") || (result == kF32 && symbol.name == "sqrtf");
    if ((is_root || symbol.name == "bcmp") && !attributes.distrusts_library &&
        IsFromLibrary(*cfg_, symbol, *tables_.symbol(cfg_->function()).attributes)) {
      (is_root ? site.is_square_root : site.is_bcmp) = true;
    }
  }
  CheckPointerArguments(site.signature, operands_);
  const Value call =
      cfg_->Append({Op::kCall, result, callee, cfg_->AddList(operands_), cfg_->AddCallSite(site)});
  if (!result.is_void()) Define(call);
}

void BodyReader::TakeArguments(const LlvmType& type) {
  operands_.clear();
  if (!errors_.Expect(type.count <= record_.remaining(), "a call has too few arguments")) return;
  for (const LlvmType::Field& param : type.fields) {
    operands_.push_back(TakeValue(ValueType(*param.type)));
  }
  while (type.is_variadic && record_.remaining() != 0) operands_.push_back(TakeValue());
  if (operands_.size() > kMaxArguments) errors_.PastLimit("the number of arguments", kMaxArguments);
}

// What the callee says of its arguments counts only if it is called with its own type.
void BodyReader::MergeCallee(const Symbol& callee, const LlvmType& type, CallSite& site) {
  if (callee.attributes == nullptr) return;
  const AttributeList& attributes = *callee.attributes;
  site.never_returns |= attributes.never_returns;
  site.returns_twice |= attributes.returns_twice;
  site.is_cold |= attributes.is_cold;
  if (callee.type != &type) return;
  if (attributes.refusal != nullptr) errors_.Unsupported(attributes.refusal);

  Signature& signature = site.signature;
  if (signature.result_extension == Extension::kNone) {
    signature.result_extension = attributes.result_extension;
  }
  if (signature.args.empty()) {
    signature.args = attributes.args;
    return;
  }
  const Signature declared = {.args = attributes.args};
  const auto merged = [&](uint32_t i) { return Merged(signature.arg(i), declared.arg(i)); };
  const uint32_t count = operands_.size();
  uint32_t i = 0;
  while (i < count && merged(i) == signature.arg(i)) ++i;
  if (i == count) return;
  const std::span<ArgAttributes> args = cfg_->arena().NewArray<ArgAttributes>(count);
  for (i = 0; i < count; ++i) args[i] = merged(i);
  signature.args = args;
}

// ----- Intrinsics -----

void BodyReader::ReadIntrinsicCall(const Symbol& callee, const AttributeList& attributes,
                                   uint64_t fast_math) {
  if (callee.intrinsic == nullptr &&
      (callee.name.starts_with("llvm.x86.") || callee.name.starts_with("llvm.arm."))) {
    return ReadTargetIntrinsicCall(callee);
  }
  if (callee.intrinsic == nullptr) return errors_.Unsupported("intrinsic", callee.name);
  const Intrinsic& intrinsic = *callee.intrinsic;
  const LlvmType& result = *callee.type->element;
  const Type type = result.kind == LlvmType::Kind::kVoid ? kVoid : ValueType(result);
  // The arguments of these may be metadata, so they are not even read.
  if (intrinsic.lowering == Lowering::kDrop || intrinsic.lowering == Lowering::kConstant) {
    if (type.is_void()) return;
    return Define(intrinsic.lowering == Lowering::kDrop ? cfg_->Undef(type)
                                                        : cfg_->Const(type, intrinsic.detail));
  }
  const IntrinsicCall call = {intrinsic, type, attributes, (fast_math & kReassociate) != 0};
  if (WithoutMetadata(callee.type->fields).size() != callee.type->fields.size())
    return ReadConstrainedCall(*callee.type, call);
  TakeArguments(*callee.type);
  if (!errors_.ok()) return;
  const Value value = Lower(call);
  if (!type.is_void()) Define(value);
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
    case Lowering::kCompressed: return LowerCompressed(call);
    case Lowering::kSubvector: return LowerSubvector(type);
    case Lowering::kJump: return LowerJump(call);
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
    case Lowering::kIsConstant: return cfg_->Const(kI1, InstOf(args[0]).op() == Op::kConst ? 1 : 0);
    case Lowering::kObjectSize:
      // Unknown: zero as a lower bound, and all ones as an upper one.
      if (type.bits() > 64) return Fail("bad llvm.objectsize");
      return cfg_->Const(type, Immediate(args[1]) != 0 ? 0 : -1);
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
    case Lowering::kTypeNumber:
      return Resize(cfg_->Const(kI32, TypeNumber(GlobalNamedBy(args[0]))), type, Op::kZExt);
    default: return args[0];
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
  const Value x = operands_[0];
  const Type type = TypeOf(x);
  const auto* routine = std::ranges::find_if(kMathRoutines, [&](const MathRoutine& row) {
    return row.intrinsic == call.intrinsic.name && row.type == type.lane();
  });
  const Type second = FieldType(call.type, 1);
  if (routine == std::end(kMathRoutines) ||
      second != (routine->intrinsic == "frexp" ? type.WithLane(kI32) : type)) {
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
  if (!type.is_vector()) return Pair(results[0][0], results[1][0], call.type);
  const Value first = Emit({Op::kBuild, type, {}, cfg_->AddList(results[0])});
  return Pair(first, Emit({Op::kBuild, second, {}, cfg_->AddList(results[1])}), call.type);
}

// To, from or a byte, the size, and whether it is volatile.
Value BodyReader::LowerMemory(const IntrinsicCall& call) {
  const Op op = call.intrinsic.op;
  const auto [to, from] = call.attributes.pointee_align_log2;
  const Access access = {op == Op::kMemSet ? to : std::min(to, from), Immediate(operands_[3]) != 0};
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
