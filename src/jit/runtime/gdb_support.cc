#include "src/jit/runtime/gdb_support.h"

#include <elf.h>

#include <span>
#include <string_view>
#include <utility>

#include "src/link/dwarf/writer.h"
#include "src/link/elf/debug_sections.h"
#include "src/link/elf/elf_file.h"
#include "src/link/elf/module_sections.h"
#include "src/link/memory/pages.h"
#include "src/support/hash_map.h"

namespace floe {
namespace {

// If there is too much of it there is none, and GDB still has the symbols.
dwarf::Sections Describe(const LinkedBlock& linked) {
  const CodeBlock& block = linked.block;
  dwarf::Writer writer(block.module(), block.target(), dwarf::Output::kMemory);
  if (linked.stands_for_module) writer.AddGlobals();
  HashMap<GlobalId, uintptr_t> starts;
  for (size_t i = 0; i < block.functions().size(); ++i) {
    writer.AddFunction(block.functions()[i]);
    starts[block.functions()[i].symbol] = block.address_of(i);
  }
  dwarf::Sections sections = writer.Finish().value_or(dwarf::Sections());
  for (dwarf::Bytes& section : sections.contents) {
    for (const dwarf::Field& field : section.fields) {
      using enum dwarf::Field::Kind;
      if (field.kind == kLength) continue;
      uint64_t value = field.to;
      if (field.kind == kCodeAddress) value += starts[field.global];
      if (field.kind == kAddress) value += linked.resolver.global(field.global, /*is_call=*/false);
      StoreNumber(&section.bytes[field.offset], value, field.size);
    }
  }
  return sections;
}

// An executable whose sections have their addresses in this process. GDB reads the code itself from
// memory, so the file holds only the symbols, the unwind tables and any DWARF.
std::string SymbolFileOf(const LinkedBlock& linked) {
  const CodeBlock& block = linked.block;
  const dwarf::Sections debug = block.module().debug ? Describe(linked) : dwarf::Sections();
  ElfFile file;
  file.is_executable = true;
  const auto add_section = [&](const SectionSpec& spec, std::span<const uint8_t> bytes) {
    ElfSection section = {.spec = spec, .address = AddressOf(bytes.data())};
    section.contents.Append(bytes, bytes.size(), 0);
    return file.sections.Add(std::move(section));
  };
  const SectionId text =
      add_section({".text", SHT_NOBITS, SHF_ALLOC | SHF_EXECINSTR}, block.code());
  const UnwindSections specs = UnwindSectionsOf(block.target());
  const SectionId index = add_section(specs.index, block.unwind_index());
  if ((specs.index.flags & SHF_LINK_ORDER) != 0) file.sections[index].link = text;
  add_section(specs.tables, block.unwind_tables());
  for (const dwarf::Section section : dwarf::kSections) {
    if (debug[section].size() == 0) continue;
    file.sections[add_section(SpecOf(debug, section), debug[section].bytes)].address = 0;
  }
  for (size_t i = 0; i < block.functions().size(); ++i) {
    file.symbols.Add({.name = block.name_of(i),
                      .value = block.address_of(i),
                      .size = block.functions()[i].code.bytes.size(),
                      .index = IndexOf(text),
                      .binding = STB_GLOBAL,
                      .type = STT_FUNC});
  }
  std::string bytes;
  // If it would be too large it stays empty, and GDB passes over it.
  WriteHostElfFile(file, block.target(), [&](std::string_view piece) {
    bytes += piece;
  }).IgnoreError();
  return bytes;
}

}  // namespace

constinit const GdbSupport kGdbSupport = {&bitcode::kDebugReader, SymbolFileOf};

}  // namespace floe
