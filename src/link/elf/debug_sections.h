// DWARF as ELF sections, and as the text that assembles to them.

#ifndef FLOE_SRC_LINK_ELF_DEBUG_SECTIONS_H_
#define FLOE_SRC_LINK_ELF_DEBUG_SECTIONS_H_

#include "src/code/assembly_names.h"
#include "src/code/bytes.h"
#include "src/code/elf_target.h"
#include "src/link/dwarf/sections.h"
#include "src/link/elf/object_plan.h"

namespace floe {

SectionSpec SpecOf(const dwarf::Sections& sections, dwarf::Section section);

// Calls `open` before each section's contents.
void WriteDebugText(const dwarf::Sections& sections, const AssemblyNames& names,
                    const ElfTarget& target, absl::FunctionRef<void(const SectionSpec&)> open,
                    ByteStream& out);

}  // namespace floe

#endif  // FLOE_SRC_LINK_ELF_DEBUG_SECTIONS_H_
