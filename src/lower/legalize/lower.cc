// Chooses how to lower an instruction, by its operation and the form of its types.

#include "src/lower/legalize/checks.h"
#include "src/lower/legalize/lowerings.h"
#include "src/support/check.h"

namespace floe::legalize {
namespace {

Value LowerInteger(Builder& b, Inst inst, Type type) {
  // Every target does its arithmetic on 32 bits.
  const bool is_narrow = type.bits() < 32 && b.FormOf(type) == Form::kLegal;
  const Type wider = is_narrow ? kI32 : b.Container(type);
  Value value = kNo<Value>;
  if (wider != type) {
    value = TryPromote(b, inst, wider);
  } else if (IsDivision(inst.op())) {
    value = LowerDivision(b, inst);
  } else if (type.bits() > b.word().bits()) {
    value = TryLowerWide(b, inst);
  }
  if (value == kNo<Value>) value = TryExpandInteger(b, inst);
  Check(value != kNo<Value>, "the target lacks a basic integer operation");
  return value;
}

Value LowerArithmetic(Builder& b, Inst inst) {
  const Type subject = SubjectOf(b.cfg(), inst);
  if (subject.is_vector()) return LowerLanewise(b, inst);
  if (subject.is_int() && inst.op() != Op::kMath) return LowerInteger(b, inst, subject);
  if (const Value soft = TryLowerSoftFloat(b, inst); soft != kNo<Value>) return soft;
  const Value expansion = TryExpandFloat(b, inst);
  return expansion != kNo<Value> ? expansion : CallMathLibrary(b, inst);
}

Value LowerSelect(Builder& b, Inst inst) {
  const Type type = inst.type();
  const Form form = b.FormOf(type);
  if (form == Form::kMask) {
    const Value if_true = b.Part(inst.b(), 0);
    const Value if_false = b.MaskLanes(inst.c(), b.TypeOf(if_true).lane_bits());
    return b.MaskOf(b.Select(inst.a(), if_true, if_false));
  }
  if (b.TypeOf(inst.a()).is_vector()) {
    if (form == Form::kLanes) return Scalarize(b, inst);
    inst.set_field(0, b.MaskLanes(inst.a(), type.lane_bits()));
    return MapParts(b, inst, type);
  }
  if (const Value wide = TryMapWide(b, inst, type); wide != kNo<Value>) return wide;
  Values parts = b.Parts(inst.b());
  for (uint32_t i = 0; i < parts.size(); ++i)
    parts[i] = b.Select(inst.a(), parts[i], b.Part(inst.c(), i));
  return b.Join(type, parts);
}

Value LowerFreeze(Builder& b, Inst inst) {
  if (b.FormOf(inst.type()) != Form::kMask) return MapParts(b, inst, inst.type());
  // An undefined lane may hold neither 0 nor -1.
  return b.Compare(IntPredicate::kSlt, b.Unary(Op::kFreeze, b.Part(inst.a(), 0)), 0);
}

bool IsAtomic(Inst inst) { return inst.access().ordering != Ordering::kNotAtomic; }

}  // namespace

Value MapParts(Builder& b, Inst inst, Type type) {
  if (const Value wide = TryMapWide(b, inst, type); wide != kNo<Value>) return wide;
  Values parts;
  for (uint32_t i = 0, count = b.NumParts(type); i < count; ++i) {
    Inst part = inst;
    part.set_type(b.PartType(type, i));
    for (unsigned k = 0; k < inst.info().num_fixed(); ++k)
      part.set_field(k, b.Part(inst.operand(k), i));
    parts.push_back(b.Emit(part));
  }
  return b.Join(type, parts);
}

Inst MapOperands(Builder& b, Inst inst, absl::FunctionRef<Value(Value)> map) {
  for (unsigned k = 0; k < inst.info().num_fixed(); ++k) inst.set_field(k, map(inst.operand(k)));
  if (inst.info().has_list()) {
    Values operands = b.ListOf(inst);
    for (Value& operand : operands) operand = map(operand);
    inst.set_field(1, b.cfg().AddList(operands));
  }
  return inst;
}

Value Lower(Builder& b, Inst inst) {
  bool is_refused = b.Refuses(inst.type());
  b.cfg().ForEachOperand(inst, [&](Value operand) { is_refused |= b.Refuses(b.TypeOf(operand)); });
  if (is_refused || !b.status().ok()) return b.cfg().Undef(inst.type());

  using enum Op;
  switch (inst.op()) {
    case kResult: return b.Part(inst.a(), inst.b<uint32_t>());
    case kFreeze: return LowerFreeze(b, inst);
    case kSelect: return LowerSelect(b, inst);
    case kTrunc:
    case kZExt:
    case kSExt:
    case kFpTrunc:
    case kFpExt:
    case kFpToSi:
    case kFpToUi:
    case kFpToSiSat:
    case kFpToUiSat:
    case kSiToFp:
    case kUiToFp: return LowerConversion(b, inst);
    case kStrict: return LowerStrict(b, inst);
    case kTruncSat: return LowerTruncSat(b, inst);
    case kSumDistances:
    case kSumProducts: return LowerNarrowSum(b, inst);
    case kBitcast: return LowerBitcast(b, inst);
    case kBuild:
      return inst.type().is_vector() ? LowerBuildVector(b, inst) : LowerBuildAggregate(b, inst);
    case kExtractField: return LowerExtractField(b, inst);
    case kInsertField: return LowerInsertField(b, inst);
    case kSplat: return LowerSplat(b, inst);
    case kExtractLane: return LowerExtractLane(b, inst);
    case kInsertLane: return LowerInsertLane(b, inst);
    case kShuffle: return LowerShuffle(b, inst);
    case kReduce: return LowerReduce(b, inst);
    case kLoad: return IsAtomic(inst) ? LowerAtomic(b, inst) : LowerLoad(b, inst);
    case kStore: return IsAtomic(inst) ? LowerAtomic(b, inst) : LowerStore(b, inst);
    case kAtomicRmw:
    case kCmpXchg: return LowerAtomic(b, inst);
    case kMemCopy:
    case kMemMove:
    case kMemSet:
    case kMemCopyInline:
    case kMemSetInline: return LowerCopyOrFill(b, inst);
    case kMaskedLoad:
    case kMaskedStore:
    case kGather:
    case kScatter: return LowerMaskedAccess(b, inst);
    case kVaArg: return LowerVaArg(b, inst);
    case kThreadPointer:
    case kRoundingMode:
    case kSetRoundingMode:
    case kCycleCount: return LowerProcessorQuery(b, inst);
    case kCall:
      return b.cfg().BuiltinCalled(inst) != nullptr ? LowerBuiltinCall(b, inst)
                                                    : LowerCall(b, inst);
    case kReturn: return LowerReturn(b, inst);
    case kSwitch: return LowerSwitch(b, inst);
    default: return LowerArithmetic(b, inst);
  }
}

}  // namespace floe::legalize
