#include "src/link/elf/elf_file.h"

#include <elf.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include <type_traits>
#include "absl/status/status.h"
#include "src/ir/limits.h"
#include "src/support/bits.h"

namespace floe {
namespace {

struct Elf32 {
  using Address = Elf32_Addr;
  using FileHeader = Elf32_Ehdr;
  using SectionHeader = Elf32_Shdr;
  using Symbol = Elf32_Sym;
  using Rel = Elf32_Rel;
  using Rela = Elf32_Rela;
  static constexpr uint8_t kClass = ELFCLASS32;
  static Address Info(uint32_t symbol, uint32_t type) { return ELF32_R_INFO(symbol, type); }
};

struct Elf64 {
  using Address = Elf64_Addr;
  using FileHeader = Elf64_Ehdr;
  using SectionHeader = Elf64_Shdr;
  using Symbol = Elf64_Sym;
  using Rel = Elf64_Rel;
  using Rela = Elf64_Rela;
  static constexpr uint8_t kClass = ELFCLASS64;
  static Address Info(uint32_t symbol, uint32_t type) { return ELF64_R_INFO(symbol, type); }
};

// A section's alignment binds its address, not its place in the file.
constexpr uint64_t kMaxFileAlignment = 64;

// Writes a section's chunks in order, with its patches in place of the bytes that they cover.
void WriteContents(const ElfSection& section, uint8_t fill, ByteStream& out) {
  const uint64_t start = out.position();
  const auto* patch = section.patches.begin();
  for (const SectionContents::Chunk& chunk : section.contents.chunks) {
    out.FillTo(start + chunk.offset, fill);
    const auto copy_to = [&](uint64_t end) {
      const uint64_t done = out.position() - start - chunk.offset;
      if (done < chunk.bytes.size()) {
        const uint64_t stop = std::clamp<uint64_t>(end - chunk.offset, done, chunk.bytes.size());
        out.Write(AsText(chunk.bytes.subspan(done, stop - done)));
      }
      out.FillTo(start + end);
    };
    const uint64_t end = chunk.offset + chunk.size;
    for (; patch != section.patches.end() && patch->offset < end; ++patch) {
      copy_to(patch->offset);
      out.Write(AsText({patch->bytes, patch->size}));
    }
    copy_to(end);
  }
  out.FillTo(start + section.contents.size, fill);
}

// The file is its header, the sections in the order of their numbers, and the section headers.
// One string table serves both sections and symbols.
template <typename Elf>
class Writer {
 public:
  Writer(const ElfFile& file, const ElfTarget& target) : file_(file), target_(target) {}

  absl::Status Write(ByteSink sink) {
    NumberSymbols();
    ListSections();
    if (!PlaceSections()) return absl::OutOfRangeError("the object would be too large");
    ByteStream out(sink);
    WriteFileHeader(out);
    for (const Row& row : rows_) WriteSection(row, out);
    out.FillTo(headers_offset_);
    for (const Row& row : rows_) WriteSectionHeader(row, out);
    out.Flush();
    return absl::OkStatus();
  }

 private:
  static constexpr uint64_t kWord = sizeof(typename Elf::Address);

  enum class Role : uint8_t {
    kNull,
    kStrings,
    kSymbols,
    kIndexes,
    kGroup,
    kContents,
    kRelocations
  };

  // A section header, and what the section holds: `id` is a ComdatId or a SectionId.
  struct Row {
    Role role;
    uint32_t id = 0;
    uint32_t name = 0;
    uint32_t type = SHT_NULL;
    uint32_t flags = 0;
    uint32_t link = 0;
    uint32_t info = 0;
    uint32_t entry_size = 0;
    uint64_t alignment = 0;
    uint64_t size = 0;
    uint64_t address = 0;
    uint64_t offset = 0;
  };
  struct Group {
    uint32_t number = 0;
    Vector<uint32_t> members = {};
  };

  // These come first, so that only the sections that symbols lie in can have large numbers.
  static constexpr uint32_t kStringsNumber = 1;
  static constexpr uint32_t kSymbolsNumber = 2;

  bool has_addends() const { return target_.has_explicit_addends; }

  uint32_t AddString(std::string_view text) {
    const uint32_t offset = strings_.size();
    strings_.append(text).push_back('\0');
    return offset;
  }

  // Local symbols must precede the others. The null symbol is number 0.
  void NumberSymbols() {
    symbol_numbers_.Resize(file_.symbols.size());
    for (const bool local : {true, false}) {
      first_global_ = symbol_order_.size() + 1;
      for (const ElfSymbolId id : file_.symbols.ids()) {
        const ElfSymbol& symbol = file_.symbols[id];
        if ((symbol.binding == STB_LOCAL) != local) continue;
        symbol_order_.push_back(id);
        symbol_numbers_[id] = symbol_order_.size();
        symbol_names_size_ += symbol.name.empty() ? 0 : symbol.name.size() + 1;
        uses_ifuncs_ |= symbol.type == STT_GNU_IFUNC;
      }
    }
  }

  uint32_t AddTable(Role role, uint32_t name, uint32_t type, uint32_t entry_size, uint64_t count) {
    rows_.push_back({.role = role,
                     .name = name,
                     .type = type,
                     .link = kSymbolsNumber,
                     .entry_size = entry_size,
                     .alignment = std::min<uint64_t>(entry_size, kWord),
                     .size = entry_size * count});
    return rows_.size() - 1;
  }

  void ListSections() {
    const uint32_t num_symbols = symbol_order_.size() + 1;
    rows_.push_back({.role = Role::kNull, .name = AddString("")});
    rows_.push_back(
        {.role = Role::kStrings, .name = AddString(".strtab"), .type = SHT_STRTAB, .alignment = 1});
    AddTable(Role::kSymbols, AddString(".symtab"), SHT_SYMTAB, sizeof(typename Elf::Symbol),
             num_symbols);
    rows_.back().link = kStringsNumber;
    rows_.back().info = first_global_;

    groups_.Resize(file_.groups.size());
    section_numbers_.Resize(file_.sections.size());
    group_name_ = file_.groups.empty() ? 0 : AddString(".group");
    for (const SectionId id : file_.sections.ids()) ListSection(id);
    for (const SectionId id : file_.sections.ids()) {
      const SectionId link = file_.sections[id].link;
      if (link != kNo<SectionId>) rows_[section_numbers_[id]].link = section_numbers_[link];
    }

    if (rows_.size() >= SHN_LORESERVE) {
      AddTable(Role::kIndexes, AddString(".symtab_shndx"), SHT_SYMTAB_SHNDX, sizeof(uint32_t),
               num_symbols);
      rows_[0].size = rows_.size();
    }
    rows_[kStringsNumber].size = strings_.size() + symbol_names_size_;
  }

  // A group's header must precede those of its members.
  void ListSection(SectionId id) {
    const ElfSection& section = file_.sections[id];
    const ComdatId comdat = section.spec.comdat;
    if (comdat != kNo<ComdatId> && groups_[comdat].number == 0) {
      groups_[comdat].number = AddTable(Role::kGroup, group_name_, SHT_GROUP, sizeof(uint32_t), 1);
      rows_.back().id = IndexOf(comdat);
      rows_.back().info = symbol_numbers_[file_.groups[comdat].signature];
    }
    // The relocation section's name ends with this section's.
    const uint32_t relocations_name = strings_.size();
    if (!section.relocations.empty()) strings_.append(has_addends() ? ".rela" : ".rel");
    section_numbers_[id] = rows_.size();
    rows_.push_back({.role = Role::kContents,
                     .id = IndexOf(id),
                     .name = AddString(section.spec.name),
                     .type = section.spec.type,
                     .flags = section.spec.flags,
                     .entry_size = section.spec.entry_size,
                     .alignment = uint64_t{1} << section.contents.align_log2,
                     .size = section.contents.size,
                     .address = section.address});
    JoinGroup(comdat);
    if (section.relocations.empty()) return;
    AddTable(Role::kRelocations, relocations_name, has_addends() ? SHT_RELA : SHT_REL,
             has_addends() ? sizeof(typename Elf::Rela) : sizeof(typename Elf::Rel),
             section.relocations.size());
    rows_.back().id = IndexOf(id);
    rows_.back().flags = SHF_INFO_LINK;
    rows_.back().info = section_numbers_[id];
    JoinGroup(comdat);
  }

  // Makes the last row a member.
  void JoinGroup(ComdatId comdat) {
    if (comdat == kNo<ComdatId>) return;
    rows_.back().flags |= SHF_GROUP;
    groups_[comdat].members.push_back(rows_.size() - 1);
    rows_[groups_[comdat].number].size += sizeof(uint32_t);
  }

  bool PlaceSections() {
    uint64_t end = sizeof(typename Elf::FileHeader);
    for (Row& row : rows_) {
      if (row.role == Role::kNull) continue;
      if (std::max(row.size, row.alignment) > std::numeric_limits<typename Elf::Address>::max()) {
        return false;
      }
      row.offset = end = AlignUp(end, std::min(row.alignment, kMaxFileAlignment));
      if (row.type != SHT_NOBITS) end += row.size;
      if (end > kMaxObjectBytes) return false;
    }
    headers_offset_ = AlignUp(end, kWord);
    return true;
  }

  void WriteFileHeader(ByteStream& out) const {
    typename Elf::FileHeader header = {};
    std::copy_n(ELFMAG, SELFMAG, header.e_ident);
    header.e_ident[EI_CLASS] = Elf::kClass;
    header.e_ident[EI_DATA] = ELFDATA2LSB;
    header.e_ident[EI_VERSION] = EV_CURRENT;
    // Linkers know these two extensions only in a file that declares them.
    const bool retains = std::ranges::any_of(file_.sections, [](const ElfSection& section) {
      return (section.spec.flags & SHF_GNU_RETAIN) != 0;
    });
    header.e_ident[EI_OSABI] = uses_ifuncs_ || retains ? ELFOSABI_GNU : ELFOSABI_NONE;
    header.e_type = file_.is_executable ? ET_EXEC : ET_REL;
    header.e_machine = target_.machine;
    header.e_version = EV_CURRENT;
    header.e_shoff = headers_offset_;
    header.e_flags = target_.flags;
    header.e_ehsize = sizeof(header);
    header.e_shentsize = sizeof(typename Elf::SectionHeader);
    header.e_shnum = rows_.size() < SHN_LORESERVE ? rows_.size() : 0;  // Else the null row has it.
    header.e_shstrndx = kStringsNumber;
    out.WriteRecord(header);
  }

  static void WriteSectionHeader(const Row& row, ByteStream& out) {
    typename Elf::SectionHeader header = {};
    header.sh_name = row.name;
    header.sh_type = row.type;
    header.sh_flags = row.flags;
    header.sh_addr = row.address;
    header.sh_offset = row.offset;
    header.sh_size = row.size;
    header.sh_link = row.link;
    header.sh_info = row.info;
    header.sh_addralign = row.alignment;
    header.sh_entsize = row.entry_size;
    out.WriteRecord(header);
  }

  void WriteSection(const Row& row, ByteStream& out) const {
    out.FillTo(row.offset);
    switch (row.role) {
      case Role::kNull: return;
      case Role::kStrings: return WriteStrings(out);
      case Role::kSymbols: return WriteSymbols(out);
      case Role::kIndexes: return WriteIndexes(out);
      case Role::kGroup:
        out.WriteRecord(file_.groups[ComdatId{row.id}].flags);
        for (const uint32_t member : groups_[ComdatId{row.id}].members) out.WriteRecord(member);
        return;
      case Role::kContents:
        if (row.type == SHT_NOBITS) return;
        return WriteContents(file_.sections[SectionId{row.id}],
                             (row.flags & SHF_EXECINSTR) != 0 ? target_.code_fill : 0, out);
      case Role::kRelocations: return WriteRelocations(file_.sections[SectionId{row.id}], out);
    }
  }

  // The sections' names, then the symbols' in order.
  void WriteStrings(ByteStream& out) const {
    out.Write(strings_);
    for (const ElfSymbolId id : symbol_order_) {
      if (file_.symbols[id].name.empty()) continue;
      out.Write(file_.symbols[id].name);
      out.WriteRecord('\0');
    }
  }

  // 0 for a symbol that lies in no section.
  uint32_t SectionNumber(const ElfSymbol& symbol) const {
    if (symbol.place == ElfSymbol::Place::kGroup) return groups_[ComdatId{symbol.index}].number;
    if (symbol.place != ElfSymbol::Place::kSection) return 0;
    return section_numbers_[SectionId{symbol.index}];
  }

  uint16_t ShortSectionNumber(const ElfSymbol& symbol) const {
    if (symbol.place == ElfSymbol::Place::kAbsolute) return SHN_ABS;
    if (symbol.place == ElfSymbol::Place::kCommon) return SHN_COMMON;
    const uint32_t number = SectionNumber(symbol);
    return number < SHN_LORESERVE ? number : SHN_XINDEX;
  }

  void WriteSymbols(ByteStream& out) const {
    out.WriteRecord(typename Elf::Symbol{});
    uint32_t next_name = strings_.size();
    for (const ElfSymbolId id : symbol_order_) {
      const ElfSymbol& symbol = file_.symbols[id];
      typename Elf::Symbol record = {};
      if (!symbol.name.empty()) {
        record.st_name = next_name;
        next_name += symbol.name.size() + 1;
      }
      record.st_value = symbol.value;
      record.st_size = symbol.size;
      record.st_info = ELF32_ST_INFO(symbol.binding, symbol.type);
      record.st_other = symbol.visibility;
      record.st_shndx = ShortSectionNumber(symbol);
      out.WriteRecord(record);
    }
  }

  // The section numbers that don't fit in their symbols.
  void WriteIndexes(ByteStream& out) const {
    out.WriteRecord(uint32_t{0});
    for (const ElfSymbolId id : symbol_order_) {
      const uint32_t number = SectionNumber(file_.symbols[id]);
      out.WriteRecord(number < SHN_LORESERVE ? uint32_t{0} : number);
    }
  }

  void WriteRelocations(const ElfSection& section, ByteStream& out) const {
    for (const ElfSection::Relocation& relocation : section.relocations) {
      typename Elf::Rela record;
      record.r_offset = relocation.offset;
      record.r_info = Elf::Info(symbol_numbers_[relocation.symbol], relocation.type);
      record.r_addend = relocation.addend;
      if (has_addends()) {
        out.WriteRecord(record);
      } else {
        out.WriteRecord(typename Elf::Rel{record.r_offset, record.r_info});
      }
    }
  }

  const ElfFile& file_;
  const ElfTarget& target_;

  Vector<ElfSymbolId> symbol_order_;
  IdVector<ElfSymbolId, uint32_t> symbol_numbers_;
  uint32_t first_global_ = 0;
  uint64_t symbol_names_size_ = 0;
  bool uses_ifuncs_ = false;

  Vector<Row> rows_;
  IdVector<SectionId, uint32_t> section_numbers_;
  IdVector<ComdatId, Group> groups_;
  std::string strings_;
  uint32_t group_name_ = 0;
  uint64_t headers_offset_ = 0;
};

}  // namespace

absl::Status WriteElfFile(const ElfFile& file, const ElfTarget& target, ByteSink sink) {
  return target.abi->pointer_bytes == sizeof(Elf64::Address)
             ? Writer<Elf64>(file, target).Write(sink)
             : Writer<Elf32>(file, target).Write(sink);
}

absl::Status WriteHostElfFile(const ElfFile& file, const ElfTarget& target, ByteSink sink) {
  using HostClass = std::conditional_t<sizeof(void*) == sizeof(Elf64::Address), Elf64, Elf32>;
  return Writer<HostClass>(file, target).Write(sink);
}

}  // namespace floe
