#include "src/ir/legality.h"

namespace floe {
namespace {

using enum Op;

// No target computes on fp128, and all runtimes that can give their routines these names.
constexpr RuntimeHelper kQuadHelpers[] = {
    {kFAdd, kF128, kF128, "__addtf3"},       {kFSub, kF128, kF128, "__subtf3"},
    {kFMul, kF128, kF128, "__multf3"},       {kFDiv, kF128, kF128, "__divtf3"},
    {kFpToSi, kI32, kF128, "__fixtfsi"},     {kFpToUi, kI32, kF128, "__fixunstfsi"},
    {kSiToFp, kF128, kI32, "__floatsitf"},   {kUiToFp, kF128, kI32, "__floatunsitf"},
    {kFpToSi, kI64, kF128, "__fixtfdi"},     {kFpToUi, kI64, kF128, "__fixunstfdi"},
    {kSiToFp, kF128, kI64, "__floatditf"},   {kUiToFp, kF128, kI64, "__floatunditf"},
    {kFpToSi, kI128, kF128, "__fixtfti"},    {kFpToUi, kI128, kF128, "__fixunstfti"},
    {kSiToFp, kF128, kI128, "__floattitf"},  {kUiToFp, kF128, kI128, "__floatuntitf"},
    {kFpExt, kF128, kF32, "__extendsftf2"},  {kFpTrunc, kF32, kF128, "__trunctfsf2"},
    {kFpExt, kF128, kF64, "__extenddftf2"},  {kFpTrunc, kF64, kF128, "__trunctfdf2"},
    {kFpExt, kF128, kF80, "__extendxftf2"},  {kFpTrunc, kF80, kF128, "__trunctfxf2"},
    {kFpTrunc, kF16, kF128, "__trunctfhf2"},
};

}  // namespace

Legality::Legality(Type word_type, TypeSet register_types)
    : word(word_type), types(register_types | TypeSet{kVoid, kTuple}) {
  Allow({kParam, kUndef, kConst, kZero, kWords, kSymbol, kHelper, kSlot, kLabel}, types);
  Allow({kPhi, kCopy, kFreeze, kResult, kSelect, kOffset, kIndex, kTlsAddress}, types);
  Allow({kLoad, kStore, kFence, kPrefetch, kAlloca, kStackSave, kStackRestore}, types);
  Allow({kVaStart, kVaCopy, kFrameAddress, kReturnAddress, kBuiltin, kCall, kTrap}, types);
  Allow({kJump, kBranch, kJumpTable, kIndirectJump, kReturn, kUnreachable}, types);
  Allow({kInvoke, kLandingPad, kSetJump, kLongJump}, types);
  Allow({kAddWide, kSubWide, kCmpWide}, types);
}

void Legality::Allow(std::initializer_list<Op> ops, TypeSet subjects) {
  Allow(ops, subjects, types);
}

void Legality::Allow(std::initializer_list<Op> ops, TypeSet subjects, TypeSet results) {
  for (const Op op : ops) {
    Rule& rule = rules[IndexOf(op)];
    rule = {rule.subjects | subjects, rule.results | results};
  }
}

void Legality::Allow(std::initializer_list<RmwOp> ops) {
  for (const RmwOp op : ops) rmw_ops |= 1u << IndexOf(op);
}

const RuntimeHelper* Legality::FindHelper(Op op, Type operand, Type result) const {
  const bool has_quad = operand == kF128 || result == kF128;
  for (const RuntimeHelper& helper : has_quad ? kQuadHelpers : helpers) {
    if (helper.op == op && helper.operand == operand && helper.result == result) return &helper;
  }
  return nullptr;
}

}  // namespace floe
