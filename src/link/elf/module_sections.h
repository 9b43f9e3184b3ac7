// The sections that define no global: those in which a module speaks to the linker or the unwinder.

#ifndef FLOE_SRC_LINK_ELF_MODULE_SECTIONS_H_
#define FLOE_SRC_LINK_ELF_MODULE_SECTIONS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "src/code/elf_target.h"
#include "src/ir/module.h"
#include "src/link/elf/object_plan.h"

namespace floe {

struct ModuleSection {
  SectionSpec spec;
  std::string contents = {};
  uint8_t align_log2 = 0;
};

std::vector<ModuleSection> ModuleSectionsOf(const ModuleSymbols& module, const ElfTarget& target);

// Where the parts of an UnwindRecord go.
struct UnwindSections {
  SectionSpec index;
  SectionSpec tables;
};

UnwindSections UnwindSectionsOf(const ElfTarget& target);

}  // namespace floe

#endif  // FLOE_SRC_LINK_ELF_MODULE_SECTIONS_H_
