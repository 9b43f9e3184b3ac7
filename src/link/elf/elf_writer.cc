// Lays the globals out in their sections, then settles each reference: one that the linker can't
// change is patched here, and the rest become relocations. No code or data is copied until the file
// is written.

#include "src/link/elf/elf_writer.h"

#include <elf.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "src/code/arm_unwind_entry.h"
#include "src/code/eh_frame.h"
#include "src/ir/limits.h"
#include "src/ir/module.h"
#include "src/ir/symbol.h"
#include "src/link/elf/elf_file.h"
#include "src/link/elf/module_sections.h"
#include "src/support/arena.h"
#include "src/support/bits.h"
#include "src/support/check.h"
#include "src/support/hash_map.h"
#include "src/support/strings.h"

namespace floe {
namespace {

constexpr unsigned FieldSize(RelocKind kind) {
  switch (kind) {
    case RelocKind::kAbsolute64:
    case RelocKind::kRelative64:
    case RelocKind::kGotStart64:
    case RelocKind::kFromGot64:
    case RelocKind::kGotIndex64: return 8;
    default: return 4;
  }
}

constexpr bool IsBranch(RelocKind kind) {
  return kind == RelocKind::kCall || kind == RelocKind::kJump;
}

constexpr bool IsDistance(RelocKind kind) {
  return kind == RelocKind::kRelative32 || kind == RelocKind::kRelative64 || IsBranch(kind);
}

// Whether only S + A matters, rather than which symbol S is.
constexpr bool NeedsOnlyAddress(RelocKind kind) {
  return IsDistance(kind) || kind == RelocKind::kAbsolute32 || kind == RelocKind::kAbsolute64;
}

uint8_t VisibilityOf(const Global& global) {
  if (global.visibility == Visibility::kHidden) return STV_HIDDEN;
  return global.visibility == Visibility::kProtected ? STV_PROTECTED : STV_DEFAULT;
}

class ObjectBuilder {
 public:
  ObjectBuilder(ObjectPlan& plan, std::span<const FunctionCode> functions, const ElfTarget& target)
      : plan_(plan),
        module_(plan.module()),
        functions_(functions),
        target_(target),
        eh_frame_(target) {}

  absl::Status Write(ByteSink sink) {
    AddSections();
    if (absl::Status status = LayOut(); !status.ok()) return status;
    AddSymbols();
    for (size_t i = 0; i < functions_.size(); ++i) RelocateFunction(i);
    for (const GlobalId id : module_.globals.ids()) RelocateVariable(id);
    AddInitializers();
    if (has_eh_frame()) {
      AddEhFrame();
    } else {
      AddArmIndexes();
    }
    if (target_.has_mapping_symbols) AddMappingSymbols();
    if (target_.attributes != nullptr) AddAttributes();
    for (ElfSection& section : file_.sections) SortPatches(section);
    return WriteElfFile(file_, target_, sink);
  }

 private:
  struct Location {
    Location operator+(int64_t distance) const { return {section, offset + distance}; }

    SectionId section = kNo<SectionId>;
    uint64_t offset = 0;
  };
  struct GlobalState {
    Location location;
    uint64_t size = 0;
    ElfSymbolId symbol = kNo<ElfSymbolId>;
    bool is_fixed = false;  // Whether its location is all that a reference needs.
  };
  // What is to be relocated. `bytes` is what it holds now; null means zero.
  struct Field {
    Location location;
    RelocKind kind;
    const uint8_t* bytes = nullptr;
  };

  bool has_eh_frame() const { return target_.unwinding == ElfTarget::Unwinding::kEhFrame; }

  // ----- Layout -----

  void AddSections() {
    data_locations_.resize(functions_.size());
    lsda_sections_.resize(functions_.size());
    for (size_t i = 0; i < functions_.size(); ++i) {
      if (functions_[i].personality != kNo<GlobalId> && has_eh_frame()) {
        lsda_sections_[i] = plan_.AddLsdaSectionOf(plan_.functions()[i]);
        personality_section_ = plan_.AddPersonalitySection();
      }
      if (functions_[i].data.bytes.empty()) continue;
      data_locations_[i].section = plan_.AddDataSectionOf(plan_.functions()[i]);
    }
    for (const SectionSpec& spec : plan_.sections()) {
      const SectionId id = AddSection(spec);
      if (spec.associated != kNo<GlobalId>)
        file_.sections[id].link = plan_.home(spec.associated).section;
    }
    for (const ModuleSection& section : ModuleSectionsOf(module_, target_)) {
      AddSectionHolding(section.spec, section.contents, section.align_log2);
    }
  }

  void AddSectionHolding(const SectionSpec& spec, std::string_view contents, unsigned align_log2) {
    const std::span<const uint8_t> bytes = AsBytes(arena_.CopyText(contents));
    Append(AddSection(spec), bytes, bytes.size(), align_log2);
  }

  SectionId AddSection(const SectionSpec& spec) {
    section_symbols_.Add(kNo<ElfSymbolId>);
    return file_.sections.Add({spec});
  }

  Location Append(SectionId id, std::span<const uint8_t> bytes, uint64_t size,
                  unsigned align_log2) {
    ElfSection& section = file_.sections[id];
    const uint64_t offset = AlignUp(section.size, uint64_t{1} << align_log2);
    section.align_log2 = std::max<uint8_t>(section.align_log2, align_log2);
    section.chunks.push_back({offset, size, bytes});
    section.size = offset + size;
    return {id, offset};
  }

  absl::Status LayOut() {
    globals_.Resize(module_.globals.size());
    size_t next_function = 0;
    for (const GlobalId id : module_.globals.ids()) {
      const ObjectPlan::Home& home = plan_.home(id);
      if (home.owner != id || home.section == kNo<SectionId>) continue;
      const Global& global = module_.globals[id];
      if (global.kind == GlobalKind::kFunction) {
        LayOutFunction(id, next_function++);
        continue;
      }
      globals_[id].location =
          Append(home.section, global.contents, ObjectPlan::StorageSize(global), global.align_log2);
      globals_[id].size = global.size;
      if (file_.sections[home.section].size > kMaxSectionBytes) {
        return plan_.Refuse(id, "it makes its section too large");
      }
    }
    for (const GlobalId id : module_.globals.ids()) LayOutReference(id);
    for (size_t i = 0; i < functions_.size(); ++i) {
      for (const LabelDefinition& label : functions_[i].labels) {
        globals_[label.symbol].location = globals_[plan_.functions()[i]].location + label.offset;
      }
    }
    return absl::OkStatus();
  }

  void LayOutFunction(GlobalId id, size_t index) {
    const FunctionCode::Part& code = functions_[index].code;
    globals_[id].size = code.bytes.size();
    globals_[id].location =
        Append(plan_.home(id).section, code.bytes, code.bytes.size(),
               std::max(code.align_log2, target_.AlignLog2Of(module_.globals[id])));
    const FunctionCode::Part& data = functions_[index].data;
    if (data.bytes.empty()) return;
    Location& location = data_locations_[index];
    location = Append(location.section, data.bytes, data.bytes.size(), data.align_log2);
  }

  // A label whose node was dropped as unreachable stays at its function's start.
  void LayOutReference(GlobalId id) {
    const ObjectPlan::Home& home = plan_.home(id);
    if (home.section == kNo<SectionId>) return;
    GlobalState& state = globals_[id];
    state.is_fixed = (module_.globals[id].is_local() || plan_.IsAnonymous(id)) && !home.is_ifunc &&
                     (plan_.sections()[home.section].flags & (SHF_MERGE | SHF_TLS)) == 0;
    if (home.owner == id) return;
    const GlobalState& owner = globals_[home.owner];
    state.location = owner.location + home.offset;
    state.size = home.SizeWithin(owner.size);
  }

  // ----- Symbols -----

  void AddSymbols() {
    if (!plan_.source_name().empty()) {
      file_.symbols.Add(
          {.name = plan_.source_name(), .place = ElfSymbol::Place::kAbsolute, .type = STT_FILE});
    }
    for (const Comdat& comdat : module_.comdats) {
      file_.groups.Add({.flags = comdat.is_deduplicated ? uint32_t{GRP_COMDAT} : 0});
    }
    for (const GlobalId id : module_.globals.ids()) {
      if (!plan_.IsDefined(id) || plan_.IsAnonymous(id)) continue;
      const ElfSymbolId symbol = SymbolFor(id);
      const ComdatId comdat = module_.globals[id].comdat;
      if (comdat != kNo<ComdatId> && module_.comdats[comdat].name == plan_.name(id)) {
        file_.groups[comdat].signature = symbol;
      }
    }
    for (const SectionSpec& section : plan_.sections()) {
      const ComdatId comdat = section.comdat;
      if (comdat == kNo<ComdatId> || file_.groups[comdat].signature != kNo<ElfSymbolId>) continue;
      file_.groups[comdat].signature = file_.symbols.Add({.name = module_.comdats[comdat].name,
                                                          .index = IndexOf(comdat),
                                                          .place = ElfSymbol::Place::kGroup});
    }
  }

  // Symbols are made on demand, so an unused declaration leaves no trace.
  ElfSymbolId SymbolFor(GlobalId id) {
    ElfSymbolId& symbol = globals_[id].symbol;
    if (symbol == kNo<ElfSymbolId>) symbol = file_.symbols.Add(Describe(id));
    return symbol;
  }

  ElfSymbol Describe(GlobalId id) {
    const Global& global = module_.globals[id];
    const ObjectPlan::Home& home = plan_.home(id);
    ElfSymbol symbol = {.name = plan_.name(id),
                        .binding = static_cast<uint8_t>(global.is_local() ? STB_LOCAL : STB_GLOBAL),
                        .type = TypeOf(id),
                        .visibility = VisibilityOf(global)};
    if (plan_.IsWeak(id)) symbol.binding = STB_WEAK;
    if (!plan_.IsDefined(id)) {
      symbol.place = ElfSymbol::Place::kUndefined;
      symbol.binding = std::max<uint8_t>(symbol.binding, STB_GLOBAL);
    } else if (home.section == kNo<SectionId>) {
      symbol.place = ElfSymbol::Place::kCommon;
      symbol.value = uint64_t{1} << global.align_log2;
      symbol.size = ObjectPlan::StorageSize(global);
    } else {
      symbol.index = IndexOf(home.section);
      symbol.value = globals_[id].location.offset;
      symbol.size = globals_[id].size;
    }
    if (plan_.IsAnonymous(id)) {
      // The prefix lets the linker drop it.
      symbol.name = arena_.CopyText(Concat(".L", symbol.name));
    }
    return symbol;
  }

  uint8_t TypeOf(GlobalId id) const {
    const ObjectPlan::Home& home = plan_.home(id);
    const Global& owner = module_.globals[plan_.IsDefined(id) ? home.owner : id];
    if (owner.tls != TlsModel::kNone) return STT_TLS;
    if (!plan_.IsDefined(id)) return STT_NOTYPE;
    if (home.is_ifunc) return STT_GNU_IFUNC;
    return owner.kind == GlobalKind::kFunction ? STT_FUNC : STT_OBJECT;
  }

  ElfSymbolId SymbolFor(SectionId id) {
    ElfSymbolId& symbol = section_symbols_[id];
    if (symbol == kNo<ElfSymbolId>) {
      symbol = file_.symbols.Add({.index = IndexOf(id), .type = STT_SECTION});
    }
    return symbol;
  }

  // Helpers are few and fixed by Floe, so a scan for each costs less than indexing every name.
  ElfSymbolId SymbolForHelper(std::string_view name) {
    const auto [entry, is_new] = helpers_.try_emplace(name);
    if (!is_new) return entry->second;
    for (const GlobalId id : module_.globals.ids()) {
      if (plan_.name(id) == name && !plan_.IsAnonymous(id)) return entry->second = SymbolFor(id);
    }
    return entry->second = file_.symbols.Add(
               {.name = name, .place = ElfSymbol::Place::kUndefined, .binding = STB_GLOBAL});
  }

  // ----- References -----

  ElfSection::Patch& AddPatch(Location location, uint64_t value, uint8_t size) {
    auto& patches = file_.sections[location.section].patches;
    patches.push_back({location.offset, size, {}});
    StoreNumber(patches.back().bytes, value, sizeof(value));
    return patches.back();
  }

  void Store(const Field& field, int64_t value) {
    const unsigned size = FieldSize(field.kind);
    ElfSection::Patch& patch = AddPatch(field.location, value, size);
    if (target_.store_addend == nullptr) return;
    std::ranges::fill(patch.bytes, 0);
    if (field.bytes != nullptr) std::copy_n(field.bytes, size, patch.bytes);
    target_.store_addend(field.kind, value, patch.bytes);
  }

  void Refer(const Field& field, ElfSymbolId symbol, int64_t addend) {
    const uint32_t type = target_.relocation_type(field.kind);
    Check(type != 0, "the target has no relocation of this kind");
    file_.sections[field.location.section].relocations.push_back(
        {field.location.offset, addend, symbol, type});
    if (target_.store_addend != nullptr) Store(field, addend);
  }

  void Refer(const Field& field, Location target) {
    if (IsDistance(field.kind) && target.section == field.location.section) {
      return Store(field, target.offset - field.location.offset);
    }
    Refer(field, SymbolFor(target.section), target.offset);
  }

  void Refer(const Field& field, GlobalId id, int64_t addend) {
    const GlobalState& state = globals_[id];
    // An addend that shares its field with an instruction has no room for a section offset.
    const bool has_room =
        target_.store_addend == nullptr || !IsBranch(field.kind) ||
        (state.location.section == field.location.section &&
         FitsSigned(state.location.offset + addend - field.location.offset, target_.call_bits));
    if (state.is_fixed && has_room && NeedsOnlyAddress(field.kind)) {
      return Refer(field, state.location + addend);
    }
    Refer(field, SymbolFor(id), addend);
  }

  void RelocateFunction(size_t index) {
    const FunctionCode& function = functions_[index];
    const Location code = globals_[plan_.functions()[index]].location;
    const Location data = data_locations_[index];
    const auto relocate = [&](const FunctionCode::Part& part, Location start) {
      for (const Relocation& item : part.relocations) {
        const Field field = {start + item.offset, item.kind, &part.bytes[item.offset]};
        if (item.base != Relocation::Base::kSymbol) {
          Refer(field, (item.base == Relocation::Base::kCode ? code : data) + item.addend);
        } else if (IsHelper(item.symbol)) {
          Refer(field, SymbolForHelper(function.helpers[HelperIndex(item.symbol)]), item.addend);
        } else {
          Refer(field, GlobalOf(item.symbol), item.addend);
        }
      }
    };
    relocate(function.code, code);
    relocate(function.data, data);
  }

  void RelocateVariable(GlobalId id) {
    if (!plan_.IsDefined(id)) return;
    for (const DataFixup& fixup : module_.globals[id].fixups) {
      const Location location = globals_[id].location + fixup.offset;
      if (fixup.base == kNo<GlobalId>) {
        Refer({location, AbsoluteKind(fixup.size)}, fixup.target, fixup.addend);
        continue;
      }
      const uint64_t addend = fixup.addend - globals_[fixup.base].location.offset;
      if (plan_.IsConstantDifference(fixup)) {
        AddPatch(location, globals_[fixup.target].location.offset + addend, fixup.size);
      } else {
        // The base lies in this section, at a known distance from the field.
        Refer({location, fixup.size == 8 ? RelocKind::kRelative64 : RelocKind::kRelative32},
              fixup.target, location.offset + addend);
      }
    }
  }

  static RelocKind AbsoluteKind(unsigned size) {
    return size == 8 ? RelocKind::kAbsolute64 : RelocKind::kAbsolute32;
  }

  static void SortPatches(ElfSection& section) {
    if (std::ranges::is_sorted(section.patches, {}, &ElfSection::Patch::offset)) return;
    std::ranges::sort(section.patches, {}, &ElfSection::Patch::offset);
  }

  // ----- Tables -----

  Location AddPointer(SectionId section, GlobalId function) {
    const unsigned size = target_.pointer_size;
    const Location location = Append(section, {}, size, Log2(size));
    Refer({location, AbsoluteKind(size)}, function, 0);
    return location;
  }

  void AddInitializers() {
    for (const ObjectPlan::Initializer& entry : plan_.initializers()) {
      AddPointer(entry.section, entry.function);
    }
  }

  Location AddLsda(SectionId section, const FunctionCode::Part& lsda) {
    const Location start = Append(section, lsda.bytes, lsda.bytes.size(), lsda.align_log2);
    for (const Relocation& item : lsda.relocations) {
      Refer({start + item.offset, item.kind}, GlobalOf(item.symbol), item.addend);
    }
    return start;
  }

  void AddEhFrame() {
    if (functions_.empty()) return;
    const SectionId section = AddSection({".eh_frame", target_.eh_frame_type, SHF_ALLOC});
    for (size_t i = 0; i < functions_.size(); ++i) {
      const EhFrame::Fields fields = eh_frame_.AddFunction(functions_[i]);
      const auto refer = [&](uint32_t field, Location target) {
        Refer({{section, field}, RelocKind::kRelative32}, target);
      };
      if (fields.personality != 0) {
        refer(fields.personality, AddPointer(personality_section_, functions_[i].personality));
      }
      refer(fields.code, globals_[plan_.functions()[i]].location);
      if (fields.lsda != 0) refer(fields.lsda, AddLsda(lsda_sections_[i], functions_[i].lsda));
    }
    Append(section, eh_frame_.bytes(), eh_frame_.bytes().size(), Log2(target_.pointer_size));
  }

  // Each section of code has an index of its own, so that the linker can sort and discard them
  // together. An entry is the function's address, and how to unwind it.
  void AddArmIndexes() {
    struct Tables {
      SectionId index = kNo<SectionId>;
      SectionId overflow = kNo<SectionId>;
    };
    IdVector<SectionId, Tables> tables;
    tables.Resize(file_.sections.size());
    for (size_t i = 0; i < functions_.size(); ++i) {
      const Location code = globals_[plan_.functions()[i]].location;
      auto& [index, overflow] = tables[code.section];
      if (index == kNo<SectionId>) {
        index =
            AddCompanion(code.section, {".ARM.exidx", SHT_ARM_EXIDX, SHF_ALLOC | SHF_LINK_ORDER});
        file_.sections[index].link = code.section;
      }
      const FunctionCode& function = functions_[i];
      const bool has_lsda = function.personality != kNo<GlobalId>;
      const ArmUnwindEntry entry = PackArmUnwindEntry(function.frame_program, arena_, has_lsda);
      const Location address = Append(index, {}, 4, 2);
      Refer({address, RelocKind::kRelative31}, code);
      if (!has_lsda) {
        file_.sections[index].relocations.push_back(
            {address.offset, 0, SymbolForHelper(entry.personality()), R_ARM_NONE});
      }
      if (entry.is_inline()) {
        Append(index, entry.bytes, 4, 2);
        continue;
      }
      if (overflow == kNo<SectionId>) {
        overflow = AddCompanion(code.section, {".ARM.extab", SHT_PROGBITS, SHF_ALLOC});
      }
      const Location start = Append(overflow, entry.bytes, entry.bytes.size(), 2);
      Refer({Append(index, {}, 4, 2), RelocKind::kRelative31}, start);
      if (!has_lsda) continue;
      Refer({start, RelocKind::kRelative31}, function.personality, 0);
      AddLsda(overflow, function.lsda);
    }
  }

  SectionId AddCompanion(SectionId code, SectionSpec spec) {
    const SectionSpec& owner = plan_.sections()[code];
    if (owner.name != ".text") spec.name = arena_.CopyText(Concat(spec.name, owner.name));
    spec.comdat = owner.comdat;
    return AddSection(spec);
  }

  void AddMappingSymbols() {
    for (size_t i = 0; i < functions_.size(); ++i) {
      const Location code = globals_[plan_.functions()[i]].location;
      const auto mark = [&](std::string_view name, uint32_t offset) {
        if (offset == functions_[i].code.bytes.size()) return;
        file_.symbols.Add(
            {.name = name, .value = code.offset + offset, .index = IndexOf(code.section)});
      };
      uint32_t start = 0;
      for (const DataRun& run : functions_[i].data_runs) {
        if (start != run.offset) {
          mark("$a", start);
          mark("$d", run.offset);
        }
        start = run.offset + run.size;
      }
      mark("$a", start);
    }
  }

  void AddAttributes() {
    AddSectionHolding({".ARM.attributes", SHT_ARM_ATTRIBUTES},
                      target_.attributes(FeaturesOf(functions_), module_.flags), 0);
  }

  ObjectPlan& plan_;
  const Module& module_;
  std::span<const FunctionCode> functions_;
  const ElfTarget& target_;

  ElfFile file_;
  EhFrame eh_frame_;
  Arena arena_;
  IdVector<GlobalId, GlobalState> globals_;
  Vector<Location> data_locations_;  // For each function.
  Vector<SectionId> lsda_sections_;
  SectionId personality_section_ = kNo<SectionId>;
  IdVector<SectionId, ElfSymbolId> section_symbols_;
  HashMap<std::string_view, ElfSymbolId> helpers_;
};

}  // namespace

absl::Status WriteObject(ObjectPlan& plan, std::span<const FunctionCode> functions,
                         const ElfTarget& target, ByteSink sink) {
  return ObjectBuilder(plan, functions, target).Write(sink);
}

}  // namespace floe
