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

void AppendField(unsigned size, std::string_view base, bool is_distance, int32_t addend,
                 std::string& text) {
  AppendTo(text, "\t.", size, "byte ", base, is_distance ? "-." : "",
           base.empty() || addend < 0 ? "" : "+", addend, "\n");
}

}  // namespace

void AssemblyText::Reset(const AssemblyNames& names, const Cfg& cfg) {
  names_ = &names;
  cfg_ = &cfg;
  num_labels_ = features_ = unaligned_prefix_bytes_ = 0;
  prefix_.clear();
  tables_.clear();
  code_.clear();
  data_.clear();
  lsda_.clear();
  imports_.clear();
  labels_.clear();
}

FunctionText AssemblyText::Finish(Arena& arena) const {
  const std::span<FunctionText::Table> tables = arena.NewArray<FunctionText::Table>(tables_.size());
  for (size_t i = 0; i < tables.size(); ++i)
    tables[i] = {tables_[i].first, arena.CopyText(tables_[i].second)};
  return {arena.CopyText(code_),
          arena.CopyText(data_),
          arena.Copy(imports_),
          arena.Copy(labels_),
          features_,
          lsda_.empty() ? kNo<GlobalId> : cfg_->exceptions().personality,
          arena.CopyText(lsda_),
          arena.CopyText(prefix_),
          unaligned_prefix_bytes_,
          tables};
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

void AssemblyText::AppendPart(const FunctionCode::Part& part, std::string& text) {
  size_t done = 0;
  for (const Relocation& item : part.relocations) {
    AppendByteDirectives(part.bytes.subspan(done, item.offset - done), text);
    AppendField(DataFieldSize(item.kind), Mention(GlobalOf(item.symbol)), IsDataDistance(item.kind),
                item.addend, text);
    done = item.offset + DataFieldSize(item.kind);
  }
  AppendByteDirectives(part.bytes.subspan(done), text);
}

void AssemblyText::SetPrefix(const FunctionCode::Part& prefix, bool is_aligned) {
  AppendPart(prefix, prefix_);
  unaligned_prefix_bytes_ = is_aligned ? 0 : prefix.bytes.size();
}

void AssemblyText::AddBytes(const FunctionCode::Part& part) { AppendPart(part, code_); }

void AssemblyText::AddTable(TableSection section, std::span<const TableWord> words,
                            uint8_t word_bytes) {
  std::string text;
  if (tables_.empty()) text = NameOf(first_table_ = NewLabel()) + ":\n";
  for (const TableWord& word : words) {
    const CodeLabel label = word.base == TableWord::Base::kLabel ? word.label : first_table_;
    AppendField(word_bytes, word.base == TableWord::Base::kNone ? "" : NameOf(label),
                word.is_distance, word.number, text);
  }
  tables_.emplace_back(section, std::move(text));
}

void AssemblyText::AddLsda(const LsdaSource& source) {
  Mention(source.table->personality);
  lsda_ = lsda_builder_.Print(
      source, {[this](CodeLabel label) { return NameOf(label); },
               [this](GlobalId global) { return Concat(Mention(global), names_->got_suffix()); },
               [this] { return NewLabel(); }});
}

}  // namespace floe
