#include "src/code/assembly_names.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "src/code/bytes.h"
#include "src/support/hash_map.h"
#include "src/support/strings.h"

namespace floe {
namespace {

constexpr size_t kBytesPerLine = 64;
// A longer name is not repeated in every operand.
constexpr size_t kMaxPlainBytes = 512;

// The assembler makes these sections, or the module's writer may.
constexpr std::string_view kImplicitSections[] = {".text",
                                                  ".data",
                                                  ".bss",
                                                  ".rodata",
                                                  ".eh_frame",
                                                  ".note.GNU-stack",
                                                  ".data.rel.ro.personality",
                                                  ".gcc_except_table"};

bool IsPlain(std::string_view name) {
  return name.size() <= kMaxPlainBytes && (absl::ascii_isalpha(name[0]) || name[0] == '_') &&
         std::ranges::all_of(name, [](char c) {
           return absl::ascii_isalnum(c) || c == '_' || c == '.' || c == '$';
         });
}

}  // namespace

std::string SymbolName(const ModuleSymbols& module, GlobalId global) {
  const std::string_view name = module.globals[global].name;
  return name.empty() ? Concat("__unnamed_", IndexOf(global)) : std::string(name);
}

AssemblyNames::AssemblyNames(const ModuleSymbols& module, const ElfTarget& target,
                             std::span<const std::string_view> sections)
    : module_(module), got_suffix_(target.got_suffix) {
  HashSet<std::string_view> taken(std::begin(kImplicitSections), std::end(kImplicitSections));
  // The names that look local, as far as their first underscore.
  HashSet<std::string_view> prefixes;
  const auto note_prefix = [&](std::string_view name) {
    if (name.starts_with(".L")) prefixes.insert(name.substr(0, name.find('_') + 1));
  };
  for (const std::string_view section : sections) {
    taken.insert(section);
    note_prefix(section);
  }
  for (const Comdat& comdat : module.comdats) note_prefix(comdat.name);
  for (const Global& global : module.globals) {
    note_prefix(global.name);
    Spelling spelling =
        global.name.empty() || IsPlain(global.name) ? Spelling::kPlain : Spelling::kQuoted;
    if (taken.contains(global.name)) {
      spelling = global.is_local() ? Spelling::kAnonymous : Spelling::kTaken;
    }
    spellings_.Add(IsAnonymous(global) ? Spelling::kAnonymous : spelling);
  }
  if (prefixes.empty()) return;
  uint32_t number = 0;
  while (prefixes.contains(Concat(".L", number, "_"))) ++number;
  local_prefix_ = Concat(".L", number, "_");
}

std::string AssemblyNames::Operand(GlobalId global) const {
  if (spelling(global) == Spelling::kPlain) return SymbolName(module_, global);
  return Concat(local_prefix_, "g", IndexOf(global));
}

// Only these three escapes mean the same in a symbol's name as in a string.
std::string StringLiteral(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\' || c == '\n') literal += '\\';
    literal += c == '\n' ? 'n' : c;
  }
  return literal + '"';
}

void AppendByteDirectives(std::span<const uint8_t> bytes, std::string& text) {
  for (std::string_view rest = AsText(bytes); !rest.empty();) {
    const std::string_view line = rest.substr(0, kBytesPerLine);
    AppendTo(text, "\t.ascii \"", absl::CEscape(ForAbseil(line)), "\"\n");
    rest.remove_prefix(line.size());
  }
}

}  // namespace floe
