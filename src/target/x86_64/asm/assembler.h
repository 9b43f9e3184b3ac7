// Writes one function either as bytes or as assembly text, so that the emitter need not know which.

#ifndef FLOE_SRC_TARGET_X86_64_ASM_ASSEMBLER_H_
#define FLOE_SRC_TARGET_X86_64_ASM_ASSEMBLER_H_

#include "src/code/code_output.h"
#include "src/ir/symbol.h"
#include "src/target/x86_64/asm/encoder.h"
#include "src/target/x86_64/asm/instr.h"
#include "src/target/x86_64/asm/printer.h"

namespace floe::x86_64 {

class Assembler : public CodeOutput {
 public:
  using Printer = void (*)(const Instr& instr, AssemblyText& text);

  using CodeOutput::CodeOutput;

  // Also lists all that it writes, for a sandbox's check. These stand for what is no Instr:
  //
  //   kHeader                                 a place that control can arrive at
  //   kJump, kBranch, kCallSymbol, kTailCallSymbol
  //   kTableJump                              the table at its label, and how long that is
  Assembler(CodeOutput out, Printer print, Vector<Instr>* trace)
      : CodeOutput(out), print_(print), trace_(trace) {}

  void Emit(const Instr& instr) {
    Trace(instr);
    if (bytes_ != nullptr) [[likely]] {
      Encode(instr, *bytes_);
    } else {
      print_(instr, *text_);
    }
  }

  void Jump(CodeLabel target);
  void JumpIf(Condition condition, CodeLabel target);
  // These go through the procedure linkage table if the symbol lies in another object.
  void CallSymbol(SymbolId symbol);
  void JumpSymbol(SymbolId symbol);
  // Leaves the address of this thread's copy of `variable` in rax, and clobbers what a call does.
  // `tls_get_addr` is the helper __tls_get_addr.
  void CallForTlsAddress(SymbolId variable, SymbolId tls_get_addr, bool avoids_plt);

  // For the large code model: the address of the helper _GLOBAL_OFFSET_TABLE_, and how far from
  // that a symbol lies, or its entry.
  void LoadGotBase(Reg to, Reg scratch, SymbolId table);
  void LoadDistanceFromGot(Reg to, SymbolId symbol, bool is_of_entry);

  void Align(unsigned align_log2, unsigned max_skip) {
    CodeOutput::Align(align_log2, max_skip, FillWithNops);
  }
  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): these add to the trace.
  void Bind(CodeLabel label) {
    NoteEntrance();
    CodeOutput::Bind(label);
  }
  // For a label that was bound through the base class.
  void NoteEntrance() { Trace({.opcode = Opcode::kHeader}); }
  void AddJumpTable(CodeLabel label, std::span<const CodeLabel> targets) {
    Trace({.opcode = kTableJump,
           .memory = MemoryOperand::At(label),
           .immediate = std::ssize(targets)});
    CodeOutput::AddJumpTable(label, targets);
  }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

 private:
  void Trace(const Instr& instr) {
    if (trace_ != nullptr) [[unlikely]] {
      Record(instr);
    }
  }
  void Record(const Instr& instr);

  Printer print_ = Print;
  Vector<Instr>* trace_ = nullptr;
};

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_ASM_ASSEMBLER_H_
