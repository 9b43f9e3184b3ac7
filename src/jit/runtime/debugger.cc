#include "src/jit/runtime/debugger.h"

#include <elf.h>

#include <span>
#include <string_view>
#include <utility>

#include "src/link/elf/debug_sections.h"
#include "src/link/elf/elf_file.h"
#include "src/link/elf/module_sections.h"
#include "src/link/memory/pages.h"
#include "src/support/process/process_lock.h"

// They are weak, so that a host with another JIT in it still links.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): GDB's names.
extern "C" {
struct JitDescriptor {
  enum Action : uint32_t { kNothing, kRegister, kUnregister };

  uint32_t version;
  Action action;
  floe::DebuggerEntry::Link* subject;
  floe::DebuggerEntry::Link* first;
};
[[gnu::weak, gnu::visibility("default")]] JitDescriptor __jit_debug_descriptor = {
    1, JitDescriptor::kNothing, nullptr, nullptr};
[[gnu::weak, gnu::noinline, gnu::visibility("default")]] void __jit_debug_register_code() {
  asm volatile("nop" ::: "memory");
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace floe {
namespace {

void Announce(JitDescriptor::Action action, DebuggerEntry::Link& link) {
  __jit_debug_descriptor.action = action;
  __jit_debug_descriptor.subject = &link;
  __jit_debug_register_code();
}

// An executable whose sections have their addresses in this process. GDB reads the code itself from
// memory, so the file holds only the symbols, the unwind tables and any DWARF.
std::string SymbolFileOf(const CodeBlock& block, const dwarf::Sections& debug) {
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

DebuggerEntry::DebuggerEntry(const CodeBlock& block, const dwarf::Sections& debug)
    : file_(SymbolFileOf(block, debug)) {
  const ProcessLock lock;
  link_ = {__jit_debug_descriptor.first, nullptr, file_.data(), file_.size()};
  if (link_.next != nullptr) link_.next->previous = &link_;
  __jit_debug_descriptor.first = &link_;
  Announce(JitDescriptor::kRegister, link_);
}

DebuggerEntry::~DebuggerEntry() {
  const ProcessLock lock;
  if (link_.next != nullptr) link_.next->previous = link_.previous;
  (link_.previous != nullptr ? link_.previous->next : __jit_debug_descriptor.first) = link_.next;
  Announce(JitDescriptor::kUnregister, link_);
}

}  // namespace floe
