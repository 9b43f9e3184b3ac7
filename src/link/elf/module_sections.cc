#include "src/link/elf/module_sections.h"

#include <elf.h>

#include <utility>

#include "src/support/bits.h"

namespace floe {
namespace {

// LLVM's own types, which lld reads.
constexpr uint32_t kLinkerOptionsType = 0x6fff4c01;
constexpr uint32_t kLibrariesType = 0x6fff4c04;

}  // namespace

std::vector<ModuleSection> ModuleSectionsOf(const ModuleSymbols& module, const ElfTarget& target) {
  std::vector<ModuleSection> sections;
  const auto add = [&](const SectionSpec& spec, std::string contents, uint8_t align_log2 = 0) {
    if (!contents.empty()) sections.push_back({spec, std::move(contents), align_log2});
  };
  add({".deplibs", kLibrariesType, SHF_MERGE | SHF_STRINGS, 1}, module.libraries);
  add({".linker-options", kLinkerOptionsType, SHF_EXCLUDE}, module.linker_options);
  add({".GCC.command.line", SHT_PROGBITS, SHF_MERGE | SHF_STRINGS, 1}, module.command_lines);
  if (target.properties != nullptr) {
    add({".note.gnu.property", SHT_NOTE, SHF_ALLOC}, target.properties(module.flags),
        Log2(target.abi->pointer_bytes));
  }
  sections.push_back({{".note.GNU-stack", SHT_PROGBITS}});  // The stack isn't executable.
  return sections;
}

UnwindSections UnwindSectionsOf(const ElfTarget& target) {
  if (target.abi->unwinding == Unwinding::kEhFrame) {
    return {{".eh_frame", target.eh_frame_type, SHF_ALLOC}, kExceptionTables};
  }
  return {{".ARM.exidx", SHT_ARM_EXIDX, SHF_ALLOC | SHF_LINK_ORDER},
          {".ARM.extab", SHT_PROGBITS, SHF_ALLOC}};
}

}  // namespace floe
