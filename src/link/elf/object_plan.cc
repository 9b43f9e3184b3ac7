#include "src/link/elf/object_plan.h"

#include <elf.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "src/code/assembly_names.h"
#include "src/code/bytes.h"
#include "src/ir/limits.h"
#include "src/ir/storage.h"
#include "src/link/structors.h"
#include "src/link/symbols.h"
#include "src/support/strings.h"

namespace floe {
namespace {

constexpr uint32_t kWritable = SHF_ALLOC | SHF_WRITE;
constexpr uint32_t kMergeFlags = SHF_MERGE | SHF_STRINGS;
constexpr uint64_t kMaxMergedConstantBytes = 32;

// In the order of Storage.
constexpr SectionSpec kStandardSections[] = {
    {".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR},
    {".rodata", SHT_PROGBITS, SHF_ALLOC},
    {".data.rel.ro", SHT_PROGBITS, kWritable},
    {".data", SHT_PROGBITS, kWritable},
    {".bss", SHT_NOBITS, kWritable},
    {".tdata", SHT_PROGBITS, kWritable | SHF_TLS},
    {".tbss", SHT_NOBITS, kWritable | SHF_TLS},
};
constexpr SectionSpec kLargeReadOnly = {".lrodata", SHT_PROGBITS, SHF_ALLOC};
constexpr SectionSpec kLargeData = {".ldata", SHT_PROGBITS, kWritable};
constexpr SectionSpec kLargeBss = {".lbss", SHT_NOBITS, kWritable};
constexpr SectionSpec kLargeSections[] = {kLargeReadOnly, kLargeData, kLargeBss};
constexpr SectionSpec kInitArray = {".init_array", SHT_INIT_ARRAY, kWritable};
constexpr SectionSpec kFiniArray = {".fini_array", SHT_FINI_ARRAY, kWritable};
constexpr SectionSpec kSpecialSections[] = {
    kInitArray,
    kFiniArray,
    kExceptionTables,
    {".preinit_array", SHT_PREINIT_ARRAY, kWritable},
    {".note", SHT_NOTE, SHF_ALLOC},
};

// The section that `name` is, or extends with a dot and more.
const SectionSpec* FindFamily(std::span<const SectionSpec> families, std::string_view name) {
  const auto found = std::ranges::find_if(families, [&](const SectionSpec& family) {
    const size_t size = family.name.size();
    return name.starts_with(family.name) && (name.size() == size || name[size] == '.');
  });
  return found == families.end() ? nullptr : &*found;
}

bool HasNul(std::string_view text) { return text.find('\0') != std::string_view::npos; }

// Whether it is sure to lie in a section of this object.
bool HasOwnStorage(const Global& global) {
  return global.is_defined && global.linkage != Linkage::kCommon &&
         (global.kind == GlobalKind::kFunction || global.kind == GlobalKind::kVariable);
}

SectionSpec NaturalSection(Storage storage, bool is_large) {
  if (!is_large) return kStandardSections[IndexOf(storage)];
  if (storage == Storage::kReadOnly) return kLargeReadOnly;
  return storage == Storage::kBss ? kLargeBss : kLargeData;
}

// Whether the variable's only zero byte is its last.
bool IsString(const Global& variable) {
  const std::string_view text = AsText(variable.contents);
  return std::min(text.find('\0'), text.size()) + 1 == variable.size;
}

}  // namespace

absl::Status ObjectPlan::Compute() {
  const auto& globals = module_.globals;
  names_.Resize(globals.size());
  places_.Resize(globals.size());
  for (const auto step :
       {&ObjectPlan::Name, &ObjectPlan::PlaceDefinition, &ObjectPlan::PlaceReference}) {
    for (const GlobalId id : globals.ids()) {
      if (absl::Status status = (this->*step)(id); !status.ok()) return status;
    }
  }
  for (const GlobalId id : globals.ids()) {
    if (!IsDefined(id)) continue;
    for (const DataFixup& fixup : globals[id].fixups) {
      if (absl::Status status = CheckFixup(id, fixup); !status.ok()) return status;
    }
  }
  AddInitializers(module_.constructors, kInitArray);
  AddInitializers(module_.destructors, kFiniArray);
  return absl::OkStatus();
}

absl::Status ObjectPlan::Refuse(GlobalId global, std::string_view cause) const {
  return RefuseGlobal(name(global), cause);
}

// ----- Globals -----

absl::Status ObjectPlan::Name(GlobalId id) {
  const Global& global = module_.globals[id];
  names_[id] = global.name.empty() ? arena_.CopyText(SymbolName(module_, id)) : global.name;
  if (HasNul(global.name) || HasNul(global.section) ||
      (global.comdat != kNo<ComdatId> && HasNul(module_.comdats[global.comdat].name))) {
    return Refuse(id, "an ELF name can't hold a zero byte");
  }
  return absl::OkStatus();
}

absl::Status ObjectPlan::PlaceDefinition(GlobalId id) {
  const Global& global = module_.globals[id];
  const bool is_function = global.kind == GlobalKind::kFunction;
  if (!global.is_defined || !(is_function || global.kind == GlobalKind::kVariable)) {
    return absl::OkStatus();
  }
  if (global.size > kMaxSectionBytes) return Refuse(id, "it is too large");
  if (is_function) functions_.push_back(id);
  Place& place = places_[id];
  place.owner = id;
  // No section of common variables is large, so a large one becomes a weak definition.
  if (global.linkage == Linkage::kCommon && global.tls == TlsModel::kNone && !global.is_large) {
    return absl::OkStatus();
  }
  const Storage storage = StorageOf(module_, global);
  SectionSpec natural = NaturalSection(storage, global.is_large);
  if (global.is_large) natural.flags |= target_.large_section_flag;
  natural.comdat = global.comdat;
  if (global.associated != kNo<GlobalId> && HasOwnStorage(module_.globals[global.associated])) {
    natural.associated = global.associated;
    natural.flags |= SHF_LINK_ORDER;
  }
  if (!global.section.empty()) {
    place.section = CustomSection(natural, global);
  } else if (const auto merged =
                 natural.flags == SHF_ALLOC ? MergeableSection(global) : std::nullopt) {
    place.section = *merged;
  } else {
    const bool is_separate = is_function ? options_.function_sections : options_.data_sections;
    place.section = StandardSection(
        natural, id, is_separate || global.is_retained || natural.associated != kNo<GlobalId>);
  }
  if (global.is_retained) sections_[place.section].flags |= SHF_GNU_RETAIN;
  return absl::OkStatus();
}

// An alias lies in its aliasee, an ifunc in its resolver and a label in its function.
absl::Status ObjectPlan::PlaceReference(GlobalId id) {
  if (module_.globals[id].target == kNo<GlobalId>) return absl::OkStatus();
  absl::StatusOr<Aliasee> aliasee = ResolveAlias(module_, id);
  if (!aliasee.ok()) return aliasee.status();
  const Global& named = module_.globals[aliasee->global];
  uint64_t offset = aliasee->offset;
  if (named.target != kNo<GlobalId>) {
    aliasee = ResolveAlias(module_, named.target);
    if (!aliasee.ok()) return aliasee.status();
    offset += named.target_offset + aliasee->offset;
  }
  const Place& owner = places_[aliasee->global];
  if (owner.owner == aliasee->global && owner.section != kNo<SectionId>) {
    places_[id] = {owner.section, owner.owner, static_cast<int64_t>(offset),
                   named.kind == GlobalKind::kIfunc};
  } else if (module_.globals[id].is_defined && module_.globals[id].kind != GlobalKind::kLabel) {
    return Refuse(id, "an alias or ifunc must name a definition that isn't common");
  }
  return absl::OkStatus();
}

bool ObjectPlan::IsConstantDifference(const DataFixup& fixup) const {
  // The linker may replace a weak definition, and moves merged ones.
  const auto stays = [&](GlobalId id) {
    const Place& place = places_[id];
    const Global& global = module_.globals[id];
    return place.section != kNo<SectionId> && !place.is_ifunc &&
           (sections_[place.section].flags & SHF_MERGE) == 0 &&
           (global.linkage != Linkage::kWeak || global.kind == GlobalKind::kLabel);
  };
  return stays(fixup.target) && stays(fixup.base) &&
         places_[fixup.target].section == places_[fixup.base].section;
}

absl::Status ObjectPlan::CheckFixup(GlobalId id, const DataFixup& fixup) const {
  if (places_[id].section == kNo<SectionId>) return Refuse(id, "a common variable must be zero");
  if (fixup.base != kNo<GlobalId>) {
    if (IsConstantDifference(fixup) && std::has_single_bit(fixup.size) && fixup.size <= 8) {
      return absl::OkStatus();
    }
    if (places_[fixup.base].section != places_[id].section) {
      return Refuse(id, "unsupported difference between addresses in different sections");
    }
  }
  if (fixup.size != 4 && fixup.size != target_.abi->pointer_bytes) {
    return Refuse(id, Concat("unsupported address field of ", fixup.size * 8, " bits"));
  }
  return absl::OkStatus();
}

// The linker sorts the arrays by the priority in their names, and keeps the order within each.
void ObjectPlan::AddInitializers(std::span<const Structor> structors, SectionSpec array) {
  for (const Structor& structor : structors) {
    SectionSpec spec = array;
    if (structor.key != kNo<GlobalId>) {
      if (!IsDefined(structor.key)) continue;  // Whoever defines the key runs its initialiser.
      spec.comdat = module_.globals[places_[structor.key].owner].comdat;
    }
    const std::string name = StructorSectionName(array.name, structor.priority);
    spec.name = name;
    initializers_.push_back({Intern(spec), structor.function});
  }
}

// ----- Sections -----

// The linker keeps one copy of equal strings, and of equal small constants.
std::optional<SectionId> ObjectPlan::MergeableSection(const Global& global) {
  if (!global.is_unnamed_addr || !global.is_local() || !global.fixups.empty() ||
      global.comdat != kNo<ComdatId> || global.is_retained) {
    return std::nullopt;
  }
  const uint64_t alignment = uint64_t{1} << global.align_log2;
  if (IsString(global)) {
    const std::string name = Concat(".rodata.str1.", alignment);
    return Intern({name, SHT_PROGBITS, SHF_ALLOC | kMergeFlags, 1});
  }
  if (global.size < std::max<uint64_t>(4, alignment) || global.size > kMaxMergedConstantBytes ||
      !std::has_single_bit(global.size)) {
    return std::nullopt;
  }
  const std::string name = Concat(".rodata.cst", global.size);
  return Intern({name, SHT_PROGBITS, SHF_ALLOC | SHF_MERGE, static_cast<uint32_t>(global.size)});
}

SectionId ObjectPlan::StandardSection(SectionSpec spec, GlobalId owner, bool is_separate) {
  spec.comdat = module_.globals[owner].comdat;
  if (is_separate || spec.comdat != kNo<ComdatId>) {
    const std::string own_name = Concat(spec.name, ".", name(owner));
    spec.name = own_name;
    return Intern(spec);
  }
  for (const auto& [name, section] : shared_sections_) {
    if (name == spec.name.data()) return section;
  }
  return shared_sections_.emplace_back(spec.name.data(), Intern(spec)).second;
}

// A well-known name implies a type and flags, as it does to an assembler.
SectionId ObjectPlan::CustomSection(const SectionSpec& natural, const Global& global) {
  SectionSpec spec = natural;
  spec.name = global.section;
  if (!global.is_in_bss) spec.type = SHT_PROGBITS;
  if (global.is_excluded) spec.flags = SHF_EXCLUDE | (natural.flags & SHF_LINK_ORDER);
  const SectionSpec* family = FindFamily(kStandardSections, global.section);
  if (family == nullptr) family = FindFamily(kSpecialSections, global.section);
  if (family == nullptr && target_.large_section_flag != 0) {
    family = FindFamily(kLargeSections, global.section);
    if (family != nullptr) spec.flags |= target_.large_section_flag;
  }
  if (family != nullptr) {
    spec.flags |= family->flags;
    if (family->type != SHT_NOBITS || natural.type == SHT_NOBITS) spec.type = family->type;
  }
  return Intern(spec);
}

// Code reaches its constants by their distance, so where sections may lie far apart, it keeps them.
SectionId ObjectPlan::AddDataSectionOf(GlobalId function) {
  if (module_.flags.is_far) return places_[function].section;
  return StandardSection(NaturalSection(Storage::kReadOnly, false), function,
                         options_.function_sections);
}

SectionId ObjectPlan::AddLsdaSectionOf(GlobalId function) {
  return StandardSection(kExceptionTables, function, options_.function_sections);
}

SectionId ObjectPlan::AddTableSectionOf(GlobalId function, TableSection table) {
  const SectionId code = places_[function].section;
  return Intern({.name = table.name,
                 .type = SHT_PROGBITS,
                 .flags = (table.is_writable ? kWritable : SHF_ALLOC) | SHF_LINK_ORDER,
                 .comdat = sections_[code].comdat,
                 .associated = first_with_table_.try_emplace(code, function).first->second});
}

// Only .eh_frame refers to it, so gold's --gc-sections keeps it for its name alone.
SectionId ObjectPlan::AddPersonalitySection() {
  return Intern({".data.rel.ro.personality", SHT_PROGBITS, kWritable});
}

// A section that several globals ask for must suit them all.
SectionId ObjectPlan::Intern(SectionSpec spec) {
  const auto found = sections_by_name_.find(std::tuple(spec.name, spec.comdat, spec.associated));
  if (found == sections_by_name_.end()) {
    spec.name = arena_.CopyText(spec.name);
    return sections_by_name_[{spec.name, spec.comdat, spec.associated}] = sections_.Add(spec);
  }
  SectionSpec& section = sections_[found->second];
  if (section.type == SHT_NOBITS) section.type = spec.type;
  section.flags |= spec.flags;
  if (section.entry_size != spec.entry_size) {
    section.flags &= ~kMergeFlags;
    section.entry_size = 0;
  }
  return found->second;
}

}  // namespace floe
