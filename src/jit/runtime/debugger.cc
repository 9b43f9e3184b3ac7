#include "src/jit/runtime/debugger.h"

#include <elf.h>
#include <link.h>

#include <cstring>
#include <span>
#include <string_view>

#include "src/code/bytes.h"
#include "src/code/elf_target.h"
#include "src/jit/host.h"
#include "src/link/memory/pages.h"
#include "src/support/bits.h"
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

template <typename Record>
std::string_view BytesOf(const Record& record) {
  return {reinterpret_cast<const char*>(&record), sizeof(record)};
}

// An executable whose sections have their addresses in this process. GDB reads the code itself from
// memory, so the file holds only the symbols and the unwinding tables.
class SymbolFile {
 public:
  std::string Describe(const CodeBlock& block) && {
    AddSection("", SHT_NULL, {});
    AddLoaded(".text", SHT_NOBITS, block.code()).sh_flags |= SHF_EXECINSTR;
    if constexpr (host::kIsArm) {
      AddLoaded(".ARM.exidx", SHT_ARM_EXIDX, block.unwind_index()).sh_link = kText;
      AddLoaded(".ARM.extab", SHT_PROGBITS, block.unwind_tables());
    } else {
      AddLoaded(".eh_frame", SHT_PROGBITS, block.unwind_index());
    }
    AddSymbols(block);
    const uint32_t name = AddName(".strtab");
    AddSection("", SHT_STRTAB, names_).sh_name = name;
    return Finish();
  }

 private:
  static constexpr uint16_t kText = 1;

  uint32_t AddName(std::string_view name) {
    const uint32_t offset = names_.size();
    (names_ += name) += '\0';
    return offset;
  }

  size_t Append(std::string_view bytes) {
    const size_t offset = AlignUp(file_.size(), sizeof(void*));
    file_.resize(offset);
    file_ += bytes;
    return offset;
  }

  ElfW(Shdr) & AddSection(std::string_view name, uint32_t type, std::string_view bytes) {
    ElfW(Shdr)& section = sections_.emplace_back();
    section.sh_type = type;
    section.sh_size = bytes.size();
    if (type != SHT_NOBITS && type != SHT_NULL) section.sh_offset = Append(bytes);
    section.sh_name = AddName(name);
    return section;
  }

  ElfW(Shdr) & AddLoaded(std::string_view name, uint32_t type, std::span<const uint8_t> bytes) {
    ElfW(Shdr)& section = AddSection(name, type, AsText(bytes));
    section.sh_flags = SHF_ALLOC;
    section.sh_addr = AddressOf(bytes.data());
    return section;
  }

  void AddSymbols(const CodeBlock& block) {
    std::string table(sizeof(ElfW(Sym)), '\0');
    for (size_t i = 0; i < block.ids().size(); ++i) {
      ElfW(Sym) symbol = {};
      symbol.st_name = AddName(block.name_of(i));
      symbol.st_value = block.address_of(i);
      symbol.st_size = block.function(i).code.bytes.size();
      symbol.st_info = ELF32_ST_INFO(STB_GLOBAL, STT_FUNC);
      symbol.st_shndx = kText;
      table += BytesOf(symbol);
    }
    ElfW(Shdr)& section = AddSection(".symtab", SHT_SYMTAB, table);
    section.sh_link = sections_.size();  // The names come next.
    section.sh_info = 1;                 // The first global symbol.
    section.sh_entsize = sizeof(ElfW(Sym));
  }

  std::string Finish() {
    ElfW(Ehdr) header = {};
    std::memcpy(header.e_ident, ELFMAG, SELFMAG);
    header.e_ident[EI_CLASS] = sizeof(void*) == 8 ? ELFCLASS64 : ELFCLASS32;
    header.e_ident[EI_DATA] = ELFDATA2LSB;
    header.e_version = header.e_ident[EI_VERSION] = EV_CURRENT;
    header.e_type = ET_EXEC;
    header.e_machine = host::target().elf.machine;
    header.e_flags = host::target().elf.flags;
    header.e_ehsize = sizeof(header);
    header.e_shentsize = sizeof(ElfW(Shdr));
    header.e_shnum = sections_.size();
    header.e_shstrndx = sections_.size() - 1;
    header.e_shoff = Append({});
    for (const ElfW(Shdr) & section : sections_) file_ += BytesOf(section);
    std::memcpy(file_.data(), &header, sizeof(header));
    return std::move(file_);
  }

  std::string file_ = std::string(sizeof(ElfW(Ehdr)), '\0');
  std::string names_;
  Vector<ElfW(Shdr)> sections_;
};

}  // namespace

DebuggerEntry::DebuggerEntry(const CodeBlock& block) : file_(SymbolFile().Describe(block)) {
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
