#include "src/code/code_output.h"

#include "src/code/assembly_text.h"

namespace floe {

template <typename Action>
auto CodeOutput::OnOutput(Action action) {
  return bytes_ != nullptr ? action(*bytes_) : action(*text_);
}

IdRange<CodeLabel> CodeOutput::NewLabels(uint32_t count) {
  return OnOutput([=](auto& out) { return out.NewLabels(count); });
}

void CodeOutput::Bind(CodeLabel label) {
  OnOutput([=](auto& out) { out.Bind(label); });
}

void CodeOutput::BindSymbol(GlobalId symbol, CodeLabel label) {
  OnOutput([=](auto& out) { out.BindSymbol(symbol, label); });
}

void CodeOutput::Align(unsigned align_log2, unsigned max_skip, PadFunction pad) {
  OnOutput([=](auto& out) { out.Align(align_log2, max_skip, pad); });
}

void CodeOutput::Frame(Cfi directive) {
  OnOutput([=](auto& out) { out.Frame(directive); });
}

void CodeOutput::SetFeatures(uint32_t features) {
  OnOutput([=](auto& out) { out.SetFeatures(features); });
}

void CodeOutput::AddConstant(CodeLabel label, std::span<const uint8_t> bytes, unsigned align_log2) {
  OnOutput([=](auto& out) { out.AddConstant(label, bytes, align_log2); });
}

void CodeOutput::AddJumpTable(CodeLabel label, std::span<const CodeLabel> targets) {
  OnOutput([=](auto& out) { out.AddJumpTable(label, targets); });
}

void CodeOutput::AddLsda(const LsdaSource& source) {
  OnOutput([&](auto& out) { out.AddLsda(source); });
}

void CodeOutput::SetPrefix(const FunctionCode::Part& prefix, bool is_aligned) {
  OnOutput([&](auto& out) { out.SetPrefix(prefix, is_aligned); });
}

void CodeOutput::AddBytes(const FunctionCode::Part& part) {
  OnOutput([&](auto& out) { out.AddBytes(part); });
}

void CodeOutput::AddTable(TableSection section, std::span<const TableWord> words,
                          uint8_t word_bytes) {
  OnOutput([=](auto& out) { out.AddTable(section, words, word_bytes); });
}

}  // namespace floe
