// The builder's arithmetic: a table says what each operation is for each family of types.

#include <iterator>
#include <optional>

#include "src/input/builder/build.h"
#include "src/input/builder/conversions.h"
#include "src/input/builder/function_draft.h"

namespace floe::builder {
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

ValueRef BuildUnary(FunctionDraft& draft, UnaryOp op, ValueRef value) {
  const Operation& operation = Lookup(kUnaryOperations, IndexOf(op));
  if (!draft.BeginInstruction(operation.name)) return {};
  const Operand x = draft.Use(value, "the operand");
  const Op form = FormFor(draft, operation, x.type).op;
  if (!draft.ok()) return {};

  const Type type = x.facts().ir;
  if (form == Op::kBswap && type == kI8) return value;
  Inst inst(form, type, x.value);
  if (form == Op::kSub) inst = {form, type, draft.cfg().Zero(type), x.value};
  if (form == Op::kXor) inst = {form, type, x.value, draft.cfg().Const(type, -1)};
  return draft.Define(draft.Emit(inst), x.type);
}

ValueRef BuildBinary(FunctionDraft& draft, BinaryOp op, ValueRef a, ValueRef b) {
  const Operation& operation = Lookup(kBinaryOperations, IndexOf(op));
  if (!draft.BeginInstruction(operation.name)) return {};
  const Operand x = draft.Use(a, "the first operand");
  const Form form = FormFor(draft, operation, x.type);
  if (!draft.ok()) return {};

  const Type type = x.facts().ir;
  const Value y = op == BinaryOp::kShl || op == BinaryOp::kShr
                      ? ShiftCount(draft, draft.Use(b, "the count"), type)
                      : draft.Use(b, x.type, "the second operand");
  if (op < BinaryOp::kEq) return draft.Define(draft.Emit({form.op, type, x.value, y}), x.type);
  const Inst test = op < BinaryOp::kAddOverflows
                        ? Inst(form.op, kI1, x.value, y, form.detail)
                        : Inst(Op::kResult, kI1, draft.Emit({form.op, kTuple, x.value, y}), 1);
  return draft.Define(draft.Emit(test), ValueType::kBool);
}

ValueRef BuildSelect(FunctionDraft& draft, ValueRef condition, ValueRef if_true,
                     ValueRef if_false) {
  if (!draft.BeginInstruction("Select")) return {};
  const Value test = draft.Use(condition, ValueType::kBool, "the condition");
  const Operand x = draft.Use(if_true, "the first choice");
  const Value y = draft.Use(if_false, x.type, "the second choice");
  return draft.Define(draft.Emit({Op::kSelect, x.facts().ir, test, x.value, y}), x.type);
}

ValueRef BuildConvert(FunctionDraft& draft, ValueType type, ValueRef value) {
  if (!draft.BeginInstruction("Convert")) return {};
  const Operand x = draft.Use(value, "the operand");
  if (!draft.Expect(type)) return {};
  return draft.Define(Converted(draft, x, type), type);
}

ValueRef BuildBitcast(FunctionDraft& draft, ValueType type, ValueRef value) {
  if (!draft.BeginInstruction("Bitcast")) return {};
  const Operand x = draft.Use(value, "the operand");
  if (!draft.Expect(type)) return {};
  const Type from = x.facts().ir, to = FactsOf(type).ir;
  if (from.bits() != to.bits()) {
    return draft.Fail(NameOf(x.type), " and ", NameOf(type), " differ in width");
  }
  return draft.Define(from == to ? x.value : draft.Emit({Op::kBitcast, to, x.value}), type);
}

}  // namespace floe::builder
