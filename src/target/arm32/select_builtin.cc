// Inline assembly, which may hold only nop and .p2align, and the intrinsics, of which Floe has
// none.

#include "src/target/arm32/selector.h"

namespace floe::arm32 {
namespace {

// The emitter overwrites ip as it likes, so that can hold no operand and needs no clobber.
Reg RegisterNamed(std::string_view name) {
  if (name == "r14") return kLr;
  if (name == "fp") return kR11;
  for (uint8_t number = 0; number < kNumRegs; ++number) {
    const Reg reg{number};
    if (kRegisterFile.registers[number].name == name && reg != kIp && reg != kSp && reg != kPc) {
      return reg;
    }
  }
  return kNo<Reg>;
}

constexpr AsmSyntax kSyntax = {
    .comment = '@',
    .statement = kInlineAsm,
    // Padding would upset the distances to literal pools, and nothing can tell that it is missing.
    .align = Opcode::kNop,
    .nop = kNopHint,
    .integer_letters = "rlgX",
    .float_letters = "wtxrgX",
    .not_to_pick = 0,
    .find = RegisterNamed,
};

}  // namespace

void InstSelector::SelectBuiltin(Value value) {
  const Builtin& builtin = *cfg_->BuiltinCalled(At(value));
  if (builtin.kind == Builtin::Kind::kIntrinsic) return Refuse(UnsupportedIntrinsic(builtin.text));
  const BuiltinCall call = BindBuiltin(value);
  AsmStatement statement(*code_, kSyntax, call);
  for (const std::string& line : statement.lines()) {
    if (!statement.AddCommonLine(line)) statement.FailAt(line);
  }
  statement.Finish();
  Refuse(statement.status());
}

}  // namespace floe::arm32
