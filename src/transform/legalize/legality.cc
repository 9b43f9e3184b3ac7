#include "src/transform/legalize/legality.h"

namespace floe {

Legality::Legality(Type word_type, TypeSet register_types)
    : word(word_type), types(register_types | TypeSet{kVoid, kTuple}) {
  using enum Op;
  Allow({kParam, kUndef, kConst, kZero, kWords, kSymbol, kHelper, kSlot, kLabel}, types);
  Allow({kPhi, kCopy, kFreeze, kResult, kSelect, kOffset, kIndex, kTlsAddress}, types);
  Allow({kLoad, kStore, kFence, kPrefetch, kAlloca, kStackSave, kStackRestore}, types);
  Allow({kVaStart, kVaCopy, kFrameAddress, kReturnAddress, kBuiltin, kCall, kTrap}, types);
  Allow({kJump, kBranch, kJumpTable, kIndirectJump, kReturn, kUnreachable}, types);
  Allow({kInvoke, kLandingPad}, types);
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
  for (const RuntimeHelper& helper : helpers) {
    if (helper.op == op && helper.operand == operand && helper.result == result) return &helper;
  }
  return nullptr;
}

}  // namespace floe
