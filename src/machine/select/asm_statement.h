// Selects one statement of inline assembly.
//
// An operand that the template can't reach is no constraint at all. It gets an empty instruction of
// its own, which keeps an input alive and ties an output to it, so an empty template takes any
// number of operands of any type. The other operands get distinct physical registers right here.
// That settles ties and early clobbers, makes the template plain assembly for the target to read,
// and leaves the allocator one instruction whose registers are fixed, as a call's are.

#ifndef FLOE_SRC_MACHINE_SELECT_ASM_STATEMENT_H_
#define FLOE_SRC_MACHINE_SELECT_ASM_STATEMENT_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "src/ir/inline_asm.h"
#include "src/machine/ir/machine_cfg.h"

namespace floe {

// A call of a builtin, with a register for each legal part of its arguments and results.
struct BuiltinCall {
  Inst inst;
  llvm::SmallVector<VReg, 8> args;
  llvm::SmallVector<VReg, 4> results;
};

absl::Status UnsupportedIntrinsic(std::string_view name, std::string_view reason = {});

// What a target's assembly is made of.
struct AsmSyntax {
  Opcode statement;  // Brings its own operands, and runs the instructions of AsmBody.
  Opcode align;      // Pads to 2^immediate bytes, unless that takes more than `size` of them.
  Opcode nop;
  // The letters that allow any register of the first class, and any other register.
  std::string_view integer_letters;
  std::string_view float_letters;
  Units not_to_pick;  // Those that the frame may want.
  // A number past the register file's is one that the target fills and empties by itself.
  Reg (*find)(std::string_view name);  // In lower case. None if Floe never uses that register.
};

// The instructions of an AsmSyntax::statement. They stand in no body, and their operands have
// physical registers alone.
inline std::span<const MachineInst> AsmBody(const MachineInst& statement) {
  return {&statement - statement.immediate, &statement};
}

// Selection learns only at its end which registers the frame needs for itself. Assembly may not
// take those, but where it has no instructions, its claim to clobber them is simply dropped.
absl::Status SettleAsmRegisters(MachineCfg& code);

class AsmStatement {
 public:
  // An operand of the statement, and the registers that it is bound to.
  struct Binding {
    const AsmConstraint* constraint;
    Value value;  // Its first part.
    std::span<const VReg> parts;
    Reg reg = kNo<Reg>;

    bool is_memory() const { return constraint->is_indirect && !constraint->is_result; }
  };

  AsmStatement(MachineCfg& code, const AsmSyntax& syntax, const BuiltinCall& call);

  MachineCfg& code() const { return code_; }
  bool is_intel() const { return assembly_.kind == Builtin::Kind::kIntelAsm; }
  std::span<const std::string> lines() const { return lines_; }
  std::span<const Binding> bindings() const { return bindings_; }
  std::span<const Reg> clobbers() const { return clobbers_; }

  // Keeps the first fault, which is the input's.
  void Fail(std::string_view fault);
  void FailAt(std::string_view line);
  const absl::Status& status() const { return status_; }

  // Replaces "$$", "$1" and "${1:k}". The target prints each operand, given its modifier or zero.
  // The operand has a register by then, unless it is to be an immediate.
  using OperandPrinter = absl::FunctionRef<std::string(const Binding&, char)>;
  std::string Substitute(std::string_view rest, OperandPrinter print);
  int64_t ImmediateOf(const Binding& binding);

  // Adds the line to the body if it is one that all targets have: nop or .p2align.
  bool AddCommonLine(std::string_view line);
  // Adds an instruction to the body. Its address's registers come last.
  void Add(const MachineInst& inst, std::span<const Reg> regs);
  // Places the statement.
  void Finish();

 private:
  // None for a register that is the target's own business.
  Units UnitsOf(Reg reg) const;
  void BindOperands(const BuiltinCall& call);
  void CheckTie(const Binding& input);
  void PinNamed(Binding& binding);
  void Pin(Binding& binding, Reg reg);
  // The operand that the template calls by this number, or null after a fault.
  const Binding* Refer(uint32_t number);
  bool AllowsRegister(const Binding& binding) const;
  Reg Pick(RegClass reg_class);
  void PlaceEmpty(std::initializer_list<Operand> operands);
  void PlaceBody();

  MachineCfg& code_;
  const AsmSyntax& syntax_;
  const Builtin assembly_;
  const std::vector<std::string> lines_;
  AsmConstraints constraints_;
  std::vector<Binding> bindings_;
  std::vector<Reg> clobbers_;
  Units taken_ = 0;
  uint32_t body_size_ = 0;
  absl::Status status_;
};

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_SELECT_ASM_STATEMENT_H_
