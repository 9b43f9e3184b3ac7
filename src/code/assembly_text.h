// Collects one function as text for GNU as. Its calls are those of CodeBuffer, which says what they
// mean; only the spelling of instructions is left to the target.
//
//   text.Append("\tcall ").AppendSymbol(callee).Append("@PLT\n");

#ifndef FLOE_SRC_CODE_ASSEMBLY_TEXT_H_
#define FLOE_SRC_CODE_ASSEMBLY_TEXT_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "src/code/cfi.h"
#include "src/code/code_buffer.h"
#include "src/ir/cfg.h"
#include "src/ir/symbol.h"
#include "src/support/arena.h"
#include "src/support/id.h"
#include "src/support/strings.h"

namespace floe {

class AssemblyNames;

// Lines for the function's code section and for its read-only data section.
struct FunctionText {
  struct Table {
    TableSection section;
    std::string_view lines;
  };

  std::string_view code;
  std::string_view data;
  std::span<const GlobalId> imports;  // The declarations that it mentions, with repeats.
  std::span<const GlobalId> labels;   // The globals that it defines with BindSymbol.
  uint32_t features = 0;
  GlobalId personality = kNo<GlobalId>;
  std::string_view lsda = {};
  std::string_view prefix = {};
  uint32_t unaligned_prefix_bytes = 0;  // Its size, if it is the entry that must be aligned.
  std::span<const Table> tables = {};
  const FunctionDebugInfo* debug = nullptr;
};

class AssemblyText {
 public:
  // Empties the text for the function in `cfg`. Both arguments must last until Finish.
  void Reset(const AssemblyNames& names, const Cfg& cfg);
  // The result lives in `arena`.
  FunctionText Finish(Arena& arena) const;

  // ----- Instructions. The target writes whole lines, from the tab to the newline. -----

  // Takes what Concat does.
  template <typename... Pieces>
  AssemblyText& Append(const Pieces&... pieces) {
    AppendTo(code_, pieces...);
    return *this;
  }
  // These write a name that is safe in any operand.
  AssemblyText& AppendSymbol(SymbolId symbol);
  AssemblyText& AppendLabel(CodeLabel label);

  // ----- As in CodeBuffer -----

  CodeLabel NewLabel() { return NewLabels(1)[0]; }
  IdRange<CodeLabel> NewLabels(uint32_t count) {
    num_labels_ += count;
    return {CodeLabel{num_labels_ - count}, count};
  }
  void Bind(CodeLabel label);
  void BindSymbol(GlobalId symbol, CodeLabel label);
  void Align(unsigned align_log2, unsigned max_skip, PadFunction pad);
  void Frame(Cfi directive);
  void SetFeatures(uint32_t features) { features_ = features; }
  void AddConstant(CodeLabel label, std::span<const uint8_t> bytes, unsigned align_log2);
  void AddJumpTable(CodeLabel label, std::span<const CodeLabel> targets);
  void AddLsda(const LsdaSource& source);
  void SetPrefix(const FunctionCode::Part& prefix, bool is_aligned);
  void AddBytes(const FunctionCode::Part& part);
  void AddTable(TableSection section, std::span<const TableWord> words, uint8_t word_bytes);

 private:
  std::string NameOf(CodeLabel label) const;
  std::string Mention(GlobalId global);
  void AppendPart(const FunctionCode::Part& part, std::string& text);
  void BindInData(CodeLabel label, unsigned align_log2);

  const AssemblyNames* names_ = nullptr;
  const Cfg* cfg_ = nullptr;
  uint32_t num_labels_ = 0;
  uint32_t features_ = 0;
  std::string code_;
  std::string data_;
  std::string lsda_;
  std::string prefix_;
  uint32_t unaligned_prefix_bytes_ = 0;
  std::vector<std::pair<TableSection, std::string>> tables_;
  CodeLabel first_table_ = {};
  LsdaBuilder lsda_builder_;
  Vector<GlobalId> imports_;
  Vector<GlobalId> labels_;
};

}  // namespace floe

#endif  // FLOE_SRC_CODE_ASSEMBLY_TEXT_H_
