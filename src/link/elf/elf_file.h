// An ELF file without segments, apart from its class and its numbering: WriteElfFile derives the
// symbol, string, group and relocation sections, and writes either ELF32 or ELF64.

#ifndef FLOE_SRC_LINK_ELF_ELF_FILE_H_
#define FLOE_SRC_LINK_ELF_ELF_FILE_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "src/code/bytes.h"
#include "src/code/elf_target.h"
#include "src/ir/module.h"
#include "src/link/elf/object_plan.h"
#include "src/link/layout.h"
#include "src/support/id.h"

namespace floe {

enum class ElfSymbolId : uint32_t {};

// Its numbers are ELF's own.
struct ElfSymbol {
  enum class Place : uint8_t { kSection, kUndefined, kAbsolute, kCommon, kGroup };

  std::string_view name = {};
  uint64_t value = 0;
  uint64_t size = 0;
  uint32_t index = 0;  // The SectionId, or for kGroup the ComdatId.
  Place place = Place::kSection;
  uint8_t binding = 0;
  uint8_t type = 0;
  uint8_t visibility = 0;
};

struct ElfSection {
  // Written over the chunks, which may be read-only.
  struct Patch {
    uint64_t offset;
    uint8_t size;
    uint8_t bytes[8];
  };
  struct Relocation {
    uint64_t offset;
    int64_t addend;
    ElfSymbolId symbol;
    uint32_t type;
  };

  SectionSpec spec;
  SectionId link = kNo<SectionId>;  // For SHF_LINK_ORDER.
  uint64_t address = 0;             // Only in an executable.
  SectionContents contents = {};
  Vector<Patch> patches = {};  // Sorted, and free of overlaps.
  Vector<Relocation> relocations = {};
};

struct ElfGroup {
  ElfSymbolId signature = kNo<ElfSymbolId>;  // It names the group. None if that has no sections.
  uint32_t flags = 0;
};

struct ElfFile {
  // Rather than relocatable. Then its sections and its symbols have addresses.
  bool is_executable = false;
  IdVector<SectionId, ElfSection> sections;
  IdVector<ElfSymbolId, ElfSymbol> symbols;
  IdVector<ComdatId, ElfGroup> groups;
};

// Fails, before writing anything, only if the file would be too large.
absl::Status WriteElfFile(const ElfFile& file, const ElfTarget& target, ByteSink sink);
// The same, for this machine's own target. It links the writer of only that class.
absl::Status WriteHostElfFile(const ElfFile& file, const ElfTarget& target, ByteSink sink);

}  // namespace floe

#endif  // FLOE_SRC_LINK_ELF_ELF_FILE_H_
