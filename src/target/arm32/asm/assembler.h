// Writes one function either as bytes or as assembly text, and finds room for its literals.
//
// Every instruction is one word, so the assembler always knows where it is. Literals wait in a pool
// until the function ends, or until the first of them is about to go out of reach. By preference
// the pool then goes where control can't fall into it; otherwise a branch leads round it.

#ifndef FLOE_SRC_TARGET_ARM32_ASM_ASSEMBLER_H_
#define FLOE_SRC_TARGET_ARM32_ASM_ASSEMBLER_H_

#include <cstdint>
#include <span>

#include "src/code/code_output.h"
#include "src/ir/symbol.h"
#include "src/support/id.h"
#include "src/target/arm32/asm/instr.h"
#include "src/target/arm32/asm/printer.h"
#include "src/target/arm32/asm/unwind.h"

namespace floe::arm32 {

class Assembler : public CodeOutput {
 public:
  using Printer = void (*)(const Instr& instr, AssemblyText& text);

  // The most that one Instr turns into, with its literals and its share of branches round them.
  // A sled takes more, but less than the branches that each exit has to spare.
  static constexpr uint32_t kMaxInstrBytes = 20;

  explicit Assembler(Printer print = Print) : print_(print) {}

  // In a function that may be longer than a branch reaches, branches and calls go through ip.
  void Start(CodeOutput out, uint64_t max_bytes, bool keeps_trace = false);
  // So do calls from now on, however short the function is.
  void MakeCallsLong() { has_long_calls_ = true; }
  void Finish() { EmitPool(); }

  void Emit(const Instr& instr);
  void JumpThroughTable(Reg index, std::span<const CodeLabel> targets);
  // Control doesn't pass from the last instruction to the next.
  void NoteGap();
  void Describe(const FrameShape& frame);

  // What Emit has been given, for a sandbox's check. A kJumpTable has its index and its length.
  std::span<const Instr> trace() const { return trace_; }
  // For a label that was bound through the base class.
  void NoteEntrance() { Trace({kLabel}); }

 private:
  void Trace(const Instr& instr) {
    if (keeps_trace_) [[unlikely]] {
      trace_.push_back(instr);
    }
  }

  struct Literal {
    uint32_t size() const { return is_double ? 8 : 4; }

    CodeLabel label = kNo<CodeLabel>;
    // With an anchor, `low` is added to what that and `id` name. Otherwise `id` is the high word.
    Anchor anchor;
    bool is_double;
    uint32_t low;
    uint32_t id;
    // The instruction that adds pc to it, if one does.
    CodeLabel user = kNo<CodeLabel>;
    uint32_t user_position = 0;
  };
  static constexpr uint32_t kNoDeadline = ~uint32_t{0};

  // These never flush the pool.
  void Put(const Instr& instr);
  void PutWord(uint32_t word);
  void PutBranch(Condition condition, CodeLabel target);
  void PutCall(const Instr& instr);
  void PutSled(CodeLabel start);
  void PutAddress(const Instr& instr);
  void PutLoad(Reg reg, Condition condition, Literal literal);
  void PutDistance(CodeLabel target, uint32_t addend, CodeLabel user, uint32_t user_position);
  void PutLiteral(const Literal& literal);

  void MakeRoom(uint32_t bytes);
  void EmitPool();

  Printer print_;
  bool keeps_trace_ = false;
  Vector<Instr> trace_;
  bool is_far_ = false;
  bool has_long_calls_ = false;
  uint32_t position_ = 0;
  Vector<Literal> pool_;
  uint32_t pool_bytes_ = 0;
  uint32_t deadline_ = kNoDeadline;  // The last place where the pool may start.
};

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_ASM_ASSEMBLER_H_
