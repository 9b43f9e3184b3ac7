// FunctionBuilder's arithmetic: a table says what each operation is for each family of types.

#include <iterator>
#include <optional>

#include "src/api/builder.h"
#include "src/builder/conversions.h"
#include "src/builder/function_draft.h"

namespace floe {
namespace builder {
namespace {

struct Form {
  // NOLINTNEXTLINE(google-explicit-constructor)
  constexpr Form(Op op = Op::kUndef, Inst::Field detail = {}) : op(op), detail(detail) {}

  Op op;  // kUndef where the family lacks the operation.
  Inst::Field detail;
};

struct Operation {
  const char* name;
  Form forms[kNumFamilies];  // Signed, unsigned, float, bool, pointer.
};

constexpr Operation Comparison(const char* name, IntPredicate if_signed, IntPredicate if_unsigned,
                               FloatPredicate if_float) {
  const Form other(Op::kICmp, if_unsigned);
  return {name, {{Op::kICmp, if_signed}, other, {Op::kFCmp, if_float}, other, other}};
}

using enum Op;
using Int = IntPredicate;
using Float = FloatPredicate;

// In the order of UnaryOp. A kSub is from zero, and a kXor with all ones.
constexpr Operation kUnaryOperations[] = {
    {"Neg", {kSub, kSub, kFNeg}},     {"Not", {kXor, kXor, {}, kXor}},
    {"Abs", {kAbs, {}, kFAbs}},       {"Sqrt", {{}, {}, kSqrt}},
    {"Floor", {{}, {}, kFloor}},      {"Ceil", {{}, {}, kCeil}},
    {"LeadingZeros", {kCtlz, kCtlz}}, {"TrailingZeros", {kCttz, kCttz}},
    {"PopCount", {kCtpop, kCtpop}},   {"ByteSwap", {kBswap, kBswap}},
};
static_assert(std::size(kUnaryOperations) == IndexOf(UnaryOp::kByteSwap) + 1);

// In the order of BinaryOp.
constexpr Operation kBinaryOperations[] = {
    {"Add", {kAdd, kAdd, kFAdd}},
    {"Sub", {kSub, kSub, kFSub}},
    {"Mul", {kMul, kMul, kFMul}},
    {"Div", {kSDiv, kUDiv, kFDiv}},
    {"Rem", {kSRem, kURem, kFRem}},
    {"Min", {kSMin, kUMin, kMinNum}},
    {"Max", {kSMax, kUMax, kMaxNum}},
    {"And", {kAnd, kAnd, {}, kAnd}},
    {"Or", {kOr, kOr, {}, kOr}},
    {"Xor", {kXor, kXor, {}, kXor}},
    {"Shl", {kShl, kShl}},
    {"Shr", {kAShr, kLShr}},
    Comparison("Eq", Int::kEq, Int::kEq, Float::kOeq),
    Comparison("Ne", Int::kNe, Int::kNe, Float::kUne),
    Comparison("Lt", Int::kSlt, Int::kUlt, Float::kOlt),
    Comparison("Le", Int::kSle, Int::kUle, Float::kOle),
    Comparison("Gt", Int::kSgt, Int::kUgt, Float::kOgt),
    Comparison("Ge", Int::kSge, Int::kUge, Float::kOge),
    {"AddOverflows", {kSAddOverflow, kUAddOverflow}},
    {"SubOverflows", {kSSubOverflow, kUSubOverflow}},
    {"MulOverflows", {kSMulOverflow, kUMulOverflow}},
};
static_assert(std::size(kBinaryOperations) == IndexOf(BinaryOp::kMulOverflows) + 1);

constexpr Operation kUnknownOperation = {"an unknown operation", {}};

const Operation& Lookup(std::span<const Operation> table, uint32_t index) {
  return index < table.size() ? table[index] : kUnknownOperation;
}

Form FormFor(FunctionDraft& draft, const Operation& operation, ValueType type) {
  const Form form = HasValues(type) ? operation.forms[IndexOf(FactsOf(type).family)] : Form();
  if (form.op == kUndef) draft.Fail("it doesn't apply to ", NameOf(type));
  return form;
}

// The IR's shifts are undefined from the width upwards.
Value ShiftCount(FunctionDraft& draft, Operand count, Type type) {
  if (!count.facts().is_integer()) {
    draft.Fail("the count is ", NameOf(count.type), ", not an integer");
    return {};
  }
  Cfg& cfg = draft.cfg();
  const uint32_t mask = type.bits() - 1;
  if (const std::optional<int64_t> known = cfg.AsConst(count.value)) {
    return cfg.Const(type, *known & mask);
  }
  const Value resized = Resized(draft, count, type);
  return draft.Emit({kAnd, type, resized, cfg.Const(type, mask)});
}

}  // namespace
}  // namespace builder

using builder::FactsOf;
using builder::NameOf;

ValueRef FunctionBuilder::Unary(UnaryOp op, ValueRef value) {
  const builder::Operation& operation = builder::Lookup(builder::kUnaryOperations, IndexOf(op));
  if (!BeginInstruction(draft_, operation.name)) return {};
  const builder::Operand x = draft_->Use(value, "the operand");
  const Op form = builder::FormFor(*draft_, operation, x.type).op;
  if (!draft_->ok()) return {};

  const Type type = x.facts().ir;
  if (form == Op::kBswap && type == kI8) return value;
  Inst inst(form, type, x.value);
  if (form == Op::kSub) inst = {form, type, draft_->cfg().Zero(type), x.value};
  if (form == Op::kXor) inst = {form, type, x.value, draft_->cfg().Const(type, -1)};
  return draft_->Define(draft_->Emit(inst), x.type);
}

ValueRef FunctionBuilder::Binary(BinaryOp op, ValueRef a, ValueRef b) {
  const builder::Operation& operation = builder::Lookup(builder::kBinaryOperations, IndexOf(op));
  if (!BeginInstruction(draft_, operation.name)) return {};
  const builder::Operand x = draft_->Use(a, "the first operand");
  const builder::Form form = builder::FormFor(*draft_, operation, x.type);
  if (!draft_->ok()) return {};

  const Type type = x.facts().ir;
  const Value y = op == BinaryOp::kShl || op == BinaryOp::kShr
                      ? builder::ShiftCount(*draft_, draft_->Use(b, "the count"), type)
                      : draft_->Use(b, x.type, "the second operand");
  if (op < BinaryOp::kEq) return draft_->Define(draft_->Emit({form.op, type, x.value, y}), x.type);
  const Inst test = op < BinaryOp::kAddOverflows
                        ? Inst(form.op, kI1, x.value, y, form.detail)
                        : Inst(Op::kResult, kI1, draft_->Emit({form.op, kTuple, x.value, y}), 1);
  return draft_->Define(draft_->Emit(test), ValueType::kBool);
}

ValueRef FunctionBuilder::Select(ValueRef condition, ValueRef if_true, ValueRef if_false) {
  if (!BeginInstruction(draft_, "Select")) return {};
  const Value test = draft_->Use(condition, ValueType::kBool, "the condition");
  const builder::Operand x = draft_->Use(if_true, "the first choice");
  const Value y = draft_->Use(if_false, x.type, "the second choice");
  return draft_->Define(draft_->Emit({Op::kSelect, x.facts().ir, test, x.value, y}), x.type);
}

ValueRef FunctionBuilder::Convert(ValueType type, ValueRef value) {
  if (!BeginInstruction(draft_, "Convert")) return {};
  const builder::Operand x = draft_->Use(value, "the operand");
  if (!draft_->Expect(type)) return {};
  return draft_->Define(Converted(*draft_, x, type), type);
}

ValueRef FunctionBuilder::Bitcast(ValueType type, ValueRef value) {
  if (!BeginInstruction(draft_, "Bitcast")) return {};
  const builder::Operand x = draft_->Use(value, "the operand");
  if (!draft_->Expect(type)) return {};
  const Type from = x.facts().ir, to = FactsOf(type).ir;
  if (from.bits() != to.bits()) {
    return draft_->Fail(NameOf(x.type), " and ", NameOf(type), " differ in width");
  }
  return draft_->Define(from == to ? x.value : draft_->Emit({Op::kBitcast, to, x.value}), type);
}

}  // namespace floe
