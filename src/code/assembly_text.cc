#include "src/code/assembly_text.h"

#include <cstdint>
#include <span>
#include <string>

#include "src/code/assembly_names.h"
#include "src/support/strings.h"

namespace floe {
namespace {

struct CfiSyntax {
  const char* name;
  bool has_register;
  bool has_offset;
};

// In the order of Cfi::Op.
constexpr CfiSyntax kCfiSyntax[] = {
    {"def_cfa", true, true},           {"def_cfa_offset", false, true},
    {"def_cfa_register", true, false}, {"offset", true, true},
    {"restore", true, false},          {"remember_state", false, false},
    {"restore_state", false, false},
};

}  // namespace

void AssemblyText::Reset(const AssemblyNames& names, const Cfg& cfg) {
  names_ = &names;
  cfg_ = &cfg;
  num_labels_ = features_ = 0;
  code_.clear();
  data_.clear();
  lsda_.clear();
  imports_.clear();
  labels_.clear();
}

FunctionText AssemblyText::Finish(Arena& arena) const {
  return {arena.CopyText(code_),
          arena.CopyText(data_),
          arena.Copy(imports_),
          arena.Copy(labels_),
          features_,
          lsda_.empty() ? kNo<GlobalId> : cfg_->exceptions().personality,
          arena.CopyText(lsda_)};
}

std::string AssemblyText::NameOf(CodeLabel label) const {
  return Concat(names_->local_prefix(), "f", IndexOf(cfg_->function()), "_", IndexOf(label));
}

AssemblyText& AssemblyText::AppendSymbol(SymbolId symbol) {
  if (IsHelper(symbol)) return Append(cfg_->helpers()[HelperIndex(symbol)]);
  return Append(Mention(GlobalOf(symbol)));
}

std::string AssemblyText::Mention(GlobalId global) {
  if (!cfg_->module().globals[global].is_defined) imports_.push_back(global);
  return names_->Operand(global);
}

AssemblyText& AssemblyText::AppendLabel(CodeLabel label) { return Append(NameOf(label)); }

void AssemblyText::Bind(CodeLabel label) { Append(NameOf(label), ":\n"); }

void AssemblyText::BindSymbol(GlobalId symbol, CodeLabel label) {
  labels_.push_back(symbol);
  Append("\t.set ", names_->Operand(symbol), ", ", NameOf(label), "\n");
}

// To the assembler, a limit of 0 means none.
void AssemblyText::Align(unsigned align_log2, unsigned max_skip, PadFunction /*pad*/) {
  if (max_skip != 0) Append("\t.p2align ", align_log2, ",,", max_skip, "\n");
}

void AssemblyText::Frame(Cfi directive) {
  const CfiSyntax& syntax = kCfiSyntax[IndexOf(directive.op)];
  Append("\t.cfi_", syntax.name);
  if (syntax.has_register) Append(" ", directive.reg);
  if (syntax.has_offset) Append(syntax.has_register ? ", " : " ", directive.offset);
  Append("\n");
}

void AssemblyText::BindInData(CodeLabel label, unsigned align_log2) {
  AppendTo(data_, "\t.p2align ", align_log2, "\n", NameOf(label), ":\n");
}

void AssemblyText::AddConstant(CodeLabel label, std::span<const uint8_t> bytes,
                               unsigned align_log2) {
  BindInData(label, align_log2);
  AppendByteDirectives(bytes, data_);
}

void AssemblyText::AddJumpTable(CodeLabel label, std::span<const CodeLabel> targets) {
  BindInData(label, 2);
  const std::string table = NameOf(label);
  for (const CodeLabel target : targets) {
    AppendTo(data_, "\t.4byte ", NameOf(target), "-", table, "\n");
  }
}

void AssemblyText::AddLsda(const LsdaSource& source) {
  Mention(source.table->personality);
  lsda_ = lsda_builder_.Print(
      source, {[this](CodeLabel label) { return NameOf(label); },
               [this](GlobalId global) { return Concat(Mention(global), names_->got_suffix()); },
               [this] { return NewLabel(); }});
}

}  // namespace floe
