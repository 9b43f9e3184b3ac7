// Where one function goes, either as bytes or as assembly text. A target's assembler adds its
// instructions to the calls that the two outputs share.

#ifndef FLOE_SRC_CODE_CODE_OUTPUT_H_
#define FLOE_SRC_CODE_CODE_OUTPUT_H_

#include <cstdint>
#include <span>

#include "src/code/cfi.h"
#include "src/code/code_buffer.h"

namespace floe {

class AssemblyText;

class CodeOutput {
 public:
  explicit CodeOutput(CodeBuffer& bytes) : bytes_(&bytes) {}
  explicit CodeOutput(AssemblyText& text) : text_(&text) {}

  // ----- As in CodeBuffer -----

  CodeLabel NewLabel() { return NewLabels(1)[0]; }
  IdRange<CodeLabel> NewLabels(uint32_t count);
  void Bind(CodeLabel label);
  void BindSymbol(GlobalId symbol, CodeLabel label);
  void Align(unsigned align_log2, unsigned max_skip, PadFunction pad);
  void Frame(Cfi directive);
  void SetFeatures(uint32_t features);
  void AddConstant(CodeLabel label, std::span<const uint8_t> bytes, unsigned align_log2);
  void AddJumpTable(CodeLabel label, std::span<const CodeLabel> targets);
  void AddLsda(const LsdaSource& source);
  void SetPrefix(const FunctionCode::Part& prefix, bool is_aligned);
  void AddBytes(const FunctionCode::Part& part);
  void AddTable(TableSection section, std::span<const TableWord> words, uint8_t word_bytes);

 protected:
  CodeOutput() = default;

  // Exactly one is set.
  CodeBuffer* bytes_ = nullptr;
  AssemblyText* text_ = nullptr;

 private:
  template <typename Action>
  auto OnOutput(Action action);
};

}  // namespace floe

#endif  // FLOE_SRC_CODE_CODE_OUTPUT_H_
