#include "src/target/arm32/select/scalar/float.h"

namespace floe::arm32 {
namespace {

VReg SelectMultiplyAdd(Context& s, Inst inst) {
  Value a = inst.a();
  Value b = inst.b();
  Value addend = inst.c();
  const auto strip_negation = [&](Value& value) {
    const bool is_negated = s.At(value).op() == Op::kFNeg;
    if (is_negated) value = s.At(value).a();
    return is_negated;
  };
  const bool fuses = s.has(kVfp4);
  Opcode opcode = fuses ? kVfma : kVmla;
  if (strip_negation(a) || strip_negation(b)) {
    opcode = fuses ? kVfms : kVmls;
  } else if (strip_negation(addend)) {
    opcode = fuses ? kVfnms : kVnmls;
  }
  return s.Make(ClassOf(inst.type()), opcode, inst.type().bytes(),
                {s.Use(addend), s.Use(a), s.Use(b)});
}

}  // namespace

VReg SelectFloat(Context& s, Inst inst) {
  const auto make = [&](Opcode opcode, VRegs uses) {
    return s.Make(ClassOf(inst.type()), opcode, inst.type().bytes(), uses);
  };
  switch (inst.op()) {
    case Op::kFAdd: return make(kVadd, {s.Use(inst.a()), s.Use(inst.b())});
    case Op::kFSub: return make(kVsub, {s.Use(inst.a()), s.Use(inst.b())});
    case Op::kFMul: return make(kVmul, {s.Use(inst.a()), s.Use(inst.b())});
    case Op::kFDiv: return make(kVdiv, {s.Use(inst.a()), s.Use(inst.b())});
    case Op::kFAbs: return make(kVabs, {s.Use(inst.a())});
    case Op::kSqrt: return make(kVsqrt, {s.Use(inst.a())});
    case Op::kFNeg:
      if (!s.IsFoldable(inst.a(), Op::kFMul)) return make(kVneg, {s.Use(inst.a())});
      return make(kVnmul, {s.Use(s.At(inst.a()).a()), s.Use(s.At(inst.a()).b())});
    case Op::kFma:
    case Op::kFMulAdd: return SelectMultiplyAdd(s, inst);
    default: return kNo<VReg>;
  }
}

VReg SelectFloatCast(Context& s, Inst inst) {
  const Type to = inst.type();
  const auto to_integer = [&](Opcode convert) {
    return s.Make(kVmovFromSingle,
                  {s.Make(kSingle, convert, s.TypeOf(inst.a()).bytes(), {s.Use(inst.a())})});
  };
  const auto in_single = [&] { return s.Make(kSingle, kVmovToSingle, 4, {s.Use(inst.a())}); };
  switch (inst.op()) {
    case Op::kFpTrunc: return s.Make(kSingle, kVcvtToSingle, 4, {s.Use(inst.a())});
    case Op::kFpExt: return s.Make(kDouble, kVcvtToDouble, 8, {s.Use(inst.a())});
    case Op::kFpToSi:
    case Op::kFpToSiSat: return to_integer(kVcvtToSigned);
    case Op::kFpToUi:
    case Op::kFpToUiSat: return to_integer(kVcvtToUnsigned);
    case Op::kSiToFp: return s.Make(ClassOf(to), kVcvtFromSigned, to.bytes(), {in_single()});
    case Op::kUiToFp: return s.Make(ClassOf(to), kVcvtFromUnsigned, to.bytes(), {in_single()});
    case Op::kFromWords:
      return s.Make(kDouble, kVmovToDouble, 8, {s.Use(inst.a()), s.Use(inst.b())});
    case Op::kBitcast:
      if (to == s.TypeOf(inst.a())) return s.Use(inst.a());
      return to.is_int() ? s.Make(kVmovFromSingle, {s.Use(inst.a())}) : in_single();
    default: return kNo<VReg>;
  }
}

}  // namespace floe::arm32
