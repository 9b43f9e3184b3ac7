#include "src/target/arm32/select/inline_asm.h"

#include <optional>
#include <string>
#include <string_view>

#include "src/machine/select/asm_statement.h"
#include "src/machine/select/call_lowering.h"
#include "src/support/strings.h"
#include "src/target/arm32/asm/parser.h"
#include "src/target/arm32/isa/frame_registers.h"

namespace floe::arm32 {
namespace {

constexpr AsmSyntax kSyntax = {
    .statement = kInlineAsm,
    // Padding would upset the distances to literal pools, and nothing can tell that it is missing.
    .align = Opcode::kNop,
    .nop = kNopHint,
    .integer_letters = "rlgX",
    .float_letters = "wtxrgX",
    .not_to_pick = UnitsOf(kFramePointer, kBasePointer),
    .find = FindRegister,
};

// The modifiers e and f name the halves of a Q register; P and q only confirm a register's class.
std::string PrintOperand(AsmStatement& statement, const AsmStatement::Binding& binding,
                         char modifier) {
  Reg reg = binding.reg;
  if (reg == kNo<Reg> && (modifier == '\0' || modifier == 'c')) {
    return Concat(modifier == 'c' ? "" : "#", statement.ImmediateOf(binding));
  }
  const bool is_half = modifier == 'e' || modifier == 'f';
  if (modifier != '\0' &&
      (reg == kNo<Reg> ||
       !(is_half || modifier == 'q' ? IsQuad(reg) : modifier == 'P' && IsDouble(reg)))) {
    statement.Fail("it has a modifier that is unknown, or unfit for its operand");
    return {};
  }
  if (is_half) reg = HalfOf(reg, modifier - 'e');
  const std::string_view name = kRegisterFile.registers[IndexOf(reg)].name;
  return binding.is_memory() ? Concat("[", name, "]") : std::string(name);
}

// The registers go in the order of the text, whatever the form's descriptor has.
void Add(AsmStatement& statement, const Instr& instr) {
  const Encoding& encoding = EncodingOf(instr.opcode);
  llvm::SmallVector<Reg, 5> regs(instr.regs.begin(), instr.regs.begin() + encoding.num_regs);
  if (encoding.has_address()) regs.push_back(instr.base);
  statement.Add({.opcode = instr.opcode, .size = instr.size, .immediate = instr.immediate}, regs);
}

}  // namespace

void SelectAsm(Context& s, Value value) {
  const BuiltinCall call = BindBuiltin(s, value);
  AsmStatement statement(s.code(), kSyntax, call);
  for (const std::string& source : statement.lines()) {
    const std::string line = statement.Substitute(source, [&](const auto& binding, char modifier) {
      return PrintOperand(statement, binding, modifier);
    });
    if (!statement.status().ok()) break;
    if (statement.AddCommonLine(line)) continue;
    if (const std::optional<Instr> instr = ParseInstr(line, s.features())) {
      Add(statement, *instr);
    } else {
      statement.FailAt(line);
    }
  }
  statement.Finish();
  s.Refuse(statement.status());
}

}  // namespace floe::arm32
