#include "src/input/builder/conversions.h"

namespace floe::builder {

Value Resized(FunctionDraft& draft, Operand operand, Type type) {
  const TypeFacts& from = operand.facts();
  if (from.ir == type) return operand.value;
  const Op extension = from.family == Family::kSigned ? Op::kSExt : Op::kZExt;
  return draft.Emit({type.bits() < from.ir.bits() ? Op::kTrunc : extension, type, operand.value});
}

Value Converted(FunctionDraft& draft, Operand operand, ValueType type) {
  using enum Family;
  const TypeFacts& from = operand.facts();
  const TypeFacts& to = FactsOf(type);
  if (from.ir == to.ir) return operand.value;
  if (to.family == kBool) {
    const Value zero = draft.cfg().Zero(from.ir);
    return draft.Emit(from.family == kFloat
                          ? Inst(Op::kFCmp, kI1, operand.value, zero, FloatPredicate::kUne)
                          : Inst(Op::kICmp, kI1, operand.value, zero, IntPredicate::kNe));
  }
  if (from.family != kFloat && to.family != kFloat) return Resized(draft, operand, to.ir);
  if (from.family == kPointer || to.family == kPointer) {
    draft.Fail(from.name, " doesn't convert to ", to.name);
  }
  Op op = to.ir == kF32 ? Op::kFpTrunc : Op::kFpExt;
  if (from.family != kFloat) op = from.family == kSigned ? Op::kSiToFp : Op::kUiToFp;
  if (to.family != kFloat) op = to.family == kSigned ? Op::kFpToSi : Op::kFpToUi;
  return draft.Emit({op, to.ir, operand.value});
}

}  // namespace floe::builder
