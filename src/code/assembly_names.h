// How assembly text spells names and bytes.
//
// GNU as takes a quoted name in a directive, but not reliably in an operand. So code and data only
// ever mention plain names: a global whose own name won't do gets a local stand-in, which the
// module's writer ties to the real one.

#ifndef FLOE_SRC_CODE_ASSEMBLY_NAMES_H_
#define FLOE_SRC_CODE_ASSEMBLY_NAMES_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "src/code/elf_target.h"
#include "src/ir/module.h"
#include "src/support/id.h"

namespace floe {

// The global's own name, or one that is made up if it has none.
std::string SymbolName(const ModuleSymbols& module, GlobalId global);

// Whether the global needs no entry of its own in the symbol table.
inline bool IsAnonymous(const Global& global) {
  return global.kind == GlobalKind::kLabel ||
         (global.linkage == Linkage::kPrivate && global.is_defined);
}

// Constant once it is made, so threads may share it.
class AssemblyNames {
 public:
  enum class Spelling : uint8_t {
    kPlain,
    kQuoted,     // Operands use a stand-in.
    kAnonymous,  // It has nothing but a stand-in.
    kTaken,      // It needs its name, but the assembler keeps that for a section.
  };

  // The first two must outlive it. `sections` are those that the module's globals lie in.
  AssemblyNames(const ModuleSymbols& module, const ElfTarget& target,
                std::span<const std::string_view> sections = {});

  Spelling spelling(GlobalId global) const { return spellings_[global]; }
  // Starts no name of the module's, and keeps a name out of the symbol table.
  std::string_view local_prefix() const { return local_prefix_; }
  std::string Operand(GlobalId global) const;
  std::string_view got_suffix() const { return got_suffix_; }

 private:
  const ModuleSymbols& module_;
  std::string_view got_suffix_;
  IdVector<GlobalId, Spelling> spellings_;
  std::string local_prefix_ = ".L";
};

// In double quotes, with escapes.
std::string StringLiteral(std::string_view text);

// Appends the directives that assemble to `bytes`.
void AppendByteDirectives(std::span<const uint8_t> bytes, std::string& text);

}  // namespace floe

#endif  // FLOE_SRC_CODE_ASSEMBLY_NAMES_H_
