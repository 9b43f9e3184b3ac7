// Scalar floats, on VFP.

#include <utility>

#include "src/target/arm32/select/selector.h"

namespace floe::arm32 {

VReg InstSelector::SelectFloat(Inst inst) {
  const auto make = [&](Opcode opcode, VRegs uses) {
    return Make(ClassOf(inst.type()), opcode, inst.type().bytes(), uses);
  };
  switch (inst.op()) {
    case Op::kFAdd: return make(kVadd, {Use(inst.a()), Use(inst.b())});
    case Op::kFSub: return make(kVsub, {Use(inst.a()), Use(inst.b())});
    case Op::kFMul: return make(kVmul, {Use(inst.a()), Use(inst.b())});
    case Op::kFDiv: return make(kVdiv, {Use(inst.a()), Use(inst.b())});
    case Op::kFAbs: return make(kVabs, {Use(inst.a())});
    case Op::kSqrt: return make(kVsqrt, {Use(inst.a())});
    case Op::kFNeg:
      if (!IsAbsorbable(inst.a(), Op::kFMul)) return make(kVneg, {Use(inst.a())});
      return make(kVnmul, {Use(At(inst.a()).a()), Use(At(inst.a()).b())});
    case Op::kFma:
    case Op::kFMulAdd: return SelectMultiplyAdd(inst);
    default: return kNo<VReg>;
  }
}

VReg InstSelector::SelectMultiplyAdd(Inst inst) {
  Value a = inst.a();
  Value b = inst.b();
  Value addend = inst.c();
  const auto strip_negation = [&](Value& value) {
    const bool is_negated = At(value).op() == Op::kFNeg;
    if (is_negated) value = At(value).a();
    return is_negated;
  };
  const bool fuses = features_.has(kVfp4);
  Opcode opcode = fuses ? kVfma : kVmla;
  if (strip_negation(a) || strip_negation(b)) {
    opcode = fuses ? kVfms : kVmls;
  } else if (strip_negation(addend)) {
    opcode = fuses ? kVfnms : kVnmls;
  }
  return Make(ClassOf(inst.type()), opcode, inst.type().bytes(), {Use(addend), Use(a), Use(b)});
}

VReg InstSelector::SelectFloatCast(Inst inst) {
  const Type to = inst.type();
  const auto to_integer = [&](Opcode convert) {
    return Make(kVmovFromSingle,
                {Make(kSingle, convert, TypeOf(inst.a()).bytes(), {Use(inst.a())})});
  };
  const auto in_single = [&] { return Make(kSingle, kVmovToSingle, 4, {Use(inst.a())}); };
  switch (inst.op()) {
    case Op::kFpTrunc: return Make(kSingle, kVcvtToSingle, 4, {Use(inst.a())});
    case Op::kFpExt: return Make(kDouble, kVcvtToDouble, 8, {Use(inst.a())});
    case Op::kFpToSi:
    case Op::kFpToSiSat: return to_integer(kVcvtToSigned);
    case Op::kFpToUi:
    case Op::kFpToUiSat: return to_integer(kVcvtToUnsigned);
    case Op::kSiToFp: return Make(ClassOf(to), kVcvtFromSigned, to.bytes(), {in_single()});
    case Op::kUiToFp: return Make(ClassOf(to), kVcvtFromUnsigned, to.bytes(), {in_single()});
    case Op::kFromWords: return Make(kDouble, kVmovToDouble, 8, {Use(inst.a()), Use(inst.b())});
    case Op::kBitcast:
      if (to == TypeOf(inst.a())) return Use(inst.a());
      return to.is_int() ? Make(kVmovFromSingle, {Use(inst.a())}) : in_single();
    default: return kNo<VReg>;
  }
}

}  // namespace floe::arm32
