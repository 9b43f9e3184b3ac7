// Lays the globals out in their sections, then settles each reference: one that the linker can't
// change is patched here, and the rest become relocations. No code or data is copied until the file
// is written.

#include "src/link/elf/elf_writer.h"

#include <elf.h>

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <span>
#include <string_view>

#include <array>
#include "absl/status/status.h"
#include "src/code/assembly_names.h"
#include "src/ir/limits.h"
#include "src/ir/module.h"
#include "src/ir/symbol.h"
#include "src/link/elf/debug_sections.h"
#include "src/link/elf/elf_file.h"
#include "src/link/elf/module_sections.h"
#include "src/link/fixups.h"
#include "src/link/unwind_tables.h"
#include "src/support/arena.h"
#include "src/support/bits.h"
#include "src/support/hash_map.h"
#include "src/support/strings.h"

namespace floe {
namespace {

using Base = Relocation::Base;
using Operand = RelocationType::Operand;

uint8_t VisibilityOf(const Global& global) {
  if (global.visibility == Visibility::kHidden) return STV_HIDDEN;
  return global.visibility == Visibility::kProtected ? STV_PROTECTED : STV_DEFAULT;
}

class ObjectBuilder {
 public:
  ObjectBuilder(const CompiledModule& module, ObjectPlan& plan)
      : plan_(plan),
        module_(module),
        functions_(module.functions),
        target_(plan.target()),
        function_states_(functions_.size()) {}

  absl::Status Write(ByteSink sink, const dwarf::Sections& debug) {
    AddSections();
    if (absl::Status status = LayOut(); !status.ok()) return status;
    AddSymbols();
    for (size_t i = 0; i < functions_.size(); ++i) RelocateFunction(i);
    for (const GlobalId id : module_.globals.ids()) RelocateVariable(id);
    AddInitializers();
    AddUnwindTables();
    AddDebugSections(debug);
    if (!target_.code_mapping_symbol.empty()) AddMappingSymbols();
    if (target_.attributes != nullptr) AddAttributes();
    if (!addends_fit_) return absl::OutOfRangeError("the object would be too large");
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
  // Where a function's other parts lie. LSDAs have their sections before they have their offsets.
  struct FunctionState {
    Location data;
    Location unwind_table;
    Location first_table;
  };

  // What is to be relocated. `bytes` is what it holds now; null means zero.
  struct Field {
    Location location;
    RelocationType type;
    const uint8_t* bytes = nullptr;
  };

  bool has_eh_frame() const { return target_.abi->unwinding == Unwinding::kEhFrame; }

  // ----- Layout -----

  void AddSections() {
    for (size_t i = 0; i < functions_.size(); ++i) {
      if (functions_[i].personality != kNo<GlobalId> && has_eh_frame()) {
        function_states_[i].unwind_table.section = plan_.AddLsdaSectionOf(functions_[i].symbol);
        personality_section_ = plan_.AddPersonalitySection();
      }
      for (const FunctionCode::Table& table : functions_[i].tables)
        plan_.AddTableSectionOf(functions_[i].symbol, table.section);
      if (functions_[i].data.bytes.empty()) continue;
      function_states_[i].data.section = plan_.AddDataSectionOf(functions_[i].symbol);
    }
    for (const SectionSpec& spec : plan_.sections()) {
      const SectionId id = AddSection(spec);
      if (spec.associated != kNo<GlobalId>)
        file_.sections[id].link = plan_.place(spec.associated).section;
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
    return {id, file_.sections[id].contents.Append(bytes, size, align_log2)};
  }

  Location Append(SectionId id, const FunctionCode::Part& part) {
    return {id, file_.sections[id].contents.Append(part)};
  }

  absl::Status LayOut() {
    globals_.Resize(module_.globals.size());
    size_t next_function = 0;
    for (const GlobalId id : module_.globals.ids()) {
      const ObjectPlan::Place& place = plan_.place(id);
      if (place.owner != id || place.section == kNo<SectionId>) continue;
      const Global& global = module_.globals[id];
      if (global.kind == GlobalKind::kFunction) {
        LayOutFunction(id, next_function++);
        continue;
      }
      globals_[id].location = Append(place.section, global.contents,
                                     ObjectPlan::StorageSize(global), global.align_log2);
      globals_[id].size = global.size;
      if (file_.sections[place.section].contents.size > kMaxSectionBytes) {
        return plan_.Refuse(id, "it makes its section too large");
      }
    }
    for (const GlobalId id : module_.globals.ids()) LayOutReference(id);
    for (const FunctionCode& function : functions_) {
      for (const LabelDefinition& label : function.labels) {
        globals_[label.symbol].location = globals_[function.symbol].location + label.offset;
      }
    }
    return absl::OkStatus();
  }

  void LayOutFunction(GlobalId id, size_t index) {
    const FunctionCode& function = functions_[index];
    assert(function.symbol == id);
    globals_[id].size = function.code.bytes.size();
    const SectionId section = plan_.place(id).section;
    globals_[id].location = {section, file_.sections[section].contents.AppendCode(function)};
    Location& data = function_states_[index].data;
    if (!function.data.bytes.empty()) data = Append(data.section, function.data);
  }

  // A label whose node was dropped as unreachable stays at its function's start.
  void LayOutReference(GlobalId id) {
    const ObjectPlan::Place& place = plan_.place(id);
    if (place.section == kNo<SectionId>) return;
    GlobalState& state = globals_[id];
    state.is_fixed = (module_.globals[id].is_local() || IsAnonymous(module_.globals[id])) &&
                     !place.is_ifunc &&
                     (plan_.sections()[place.section].flags & (SHF_MERGE | SHF_TLS)) == 0;
    if (place.owner == id) return;
    const GlobalState& owner = globals_[place.owner];
    state.location = owner.location + place.offset;
    state.size = place.SizeWithin(owner.size);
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
      if (!plan_.IsDefined(id) || IsAnonymous(module_.globals[id])) continue;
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
    const ObjectPlan::Place& place = plan_.place(id);
    ElfSymbol symbol = {.name = plan_.name(id),
                        .binding = static_cast<uint8_t>(global.is_local() ? STB_LOCAL : STB_GLOBAL),
                        .type = TypeOf(id),
                        .visibility = VisibilityOf(global)};
    if (plan_.IsWeak(id)) symbol.binding = STB_WEAK;
    if (!plan_.IsDefined(id)) {
      symbol.place = ElfSymbol::Place::kUndefined;
      symbol.binding = std::max<uint8_t>(symbol.binding, STB_GLOBAL);
    } else if (place.section == kNo<SectionId>) {
      symbol.place = ElfSymbol::Place::kCommon;
      symbol.value = uint64_t{1} << global.align_log2;
      symbol.size = ObjectPlan::StorageSize(global);
    } else {
      symbol.index = IndexOf(place.section);
      symbol.value = globals_[id].location.offset;
      symbol.size = globals_[id].size;
    }
    if (IsAnonymous(module_.globals[id])) {
      // The prefix lets the linker drop it.
      symbol.name = arena_.CopyText(Concat(".L", symbol.name));
    }
    return symbol;
  }

  uint8_t TypeOf(GlobalId id) const {
    const ObjectPlan::Place& place = plan_.place(id);
    const Global& owner = module_.globals[plan_.IsDefined(id) ? place.owner : id];
    if (owner.tls != TlsModel::kNone) return STT_TLS;
    if (!plan_.IsDefined(id)) return STT_NOTYPE;
    if (place.is_ifunc) return STT_GNU_IFUNC;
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
      if (plan_.name(id) == name && !IsAnonymous(module_.globals[id]))
        return entry->second = SymbolFor(id);
    }
    return entry->second = file_.symbols.Add(
               {.name = name, .place = ElfSymbol::Place::kUndefined, .binding = STB_GLOBAL});
  }

  // ----- References -----

  void AddPatch(Location location, uint64_t value, uint8_t size) {
    ElfSection::Patch patch = {location.offset, size, {}};
    StoreNumber(patch.bytes, value, sizeof(value));
    file_.sections[location.section].patches.push_back(patch);
  }

  bool Apply(const Field& field, uint64_t value, uint64_t place) {
    ElfSection::Patch patch = {field.location.offset, field.type.size, {}};
    if (field.bytes != nullptr) std::copy_n(field.bytes, patch.size, patch.bytes);
    if (!field.type.apply(patch.bytes, value, place)) return false;
    file_.sections[field.location.section].patches.push_back(patch);
    return true;
  }

  // The linker can't change a distance within one section.
  bool TryToResolve(const Field& field, Location target) {
    return field.type.is_distance && target.section == field.location.section &&
           Apply(field, target.offset, field.location.offset);
  }

  void Refer(const Field& field, ElfSymbolId symbol, int64_t addend) {
    file_.sections[field.location.section].relocations.push_back(
        {field.location.offset, addend, symbol, field.type.number});
    if (!target_.has_explicit_addends && field.type.size != 0)
      addends_fit_ &= Apply(field, addend, 0);
  }

  void Refer(const Field& field, Location target) {
    if (!TryToResolve(field, target)) Refer(field, SymbolFor(target.section), target.offset);
  }

  void Refer(const Field& field, GlobalId id, int64_t addend) {
    const Operand operand = field.type.operand;
    if (globals_[id].is_fixed && (operand == Operand::kAddress || operand == Operand::kCallee)) {
      const Location target = globals_[id].location + addend;
      // An addend that shares its field with a branch has no room for a section offset.
      if (operand == Operand::kAddress || target_.has_explicit_addends) return Refer(field, target);
      if (TryToResolve(field, target)) return;
    }
    Refer(field, SymbolFor(id), addend);
  }

  // `part` is one of function `index`'s, and lies at `start`.
  void Relocate(size_t index, const FunctionCode::Part& part, Location start,
                std::span<const std::string_view> helpers) {
    for (const Relocation& item : part.relocations) {
      const Field field = {start + item.offset, target_.relocation_type(item.kind),
                           &part.bytes[item.offset]};
      if (item.base != Base::kSymbol) {
        Refer(field, LocateBase(index, item) + item.addend);
      } else if (IsHelper(item.symbol)) {
        Refer(field, SymbolForHelper(helpers[HelperIndex(item.symbol)]), item.addend);
      } else {
        Refer(field, GlobalOf(item.symbol), item.addend);
      }
    }
  }

  Location LocateBase(size_t index, const Relocation& item) {
    switch (item.base) {
      case Base::kPointerToSymbol: return AddPointer(personality_section_, GlobalOf(item.symbol));
      case Base::kData: return function_states_[index].data;
      case Base::kUnwindTable: return function_states_[index].unwind_table;
      case Base::kFirstTable: return function_states_[index].first_table;
      default: return CodeOf(index);
    }
  }

  Location CodeOf(size_t index) const { return globals_[functions_[index].symbol].location; }

  void RelocateFunction(size_t index) {
    const FunctionCode& function = functions_[index];
    Relocate(index, function.code, CodeOf(index), function.helpers);
    Relocate(index, function.data, function_states_[index].data, function.helpers);
    Relocate(index, function.prefix, CodeOf(index) + -std::ssize(function.prefix.bytes), {});
    for (const FunctionCode::Table& table : function.tables) {
      const Location start =
          Append(plan_.AddTableSectionOf(function.symbol, table.section), table.part);
      if (&table == function.tables.data()) function_states_[index].first_table = start;
      Relocate(index, table.part, start, {});
    }
  }

  void RelocateVariable(GlobalId id) {
    if (!plan_.IsDefined(id)) return;
    const auto offset_of = [&](GlobalId global) { return globals_[global].location.offset; };
    for (const DataFixup& fixup : module_.globals[id].fixups) {
      const Location location = globals_[id].location + fixup.offset;
      if (fixup.base == kNo<GlobalId>) {
        Refer(AbsoluteField(location, fixup.size), fixup.target, fixup.addend);
      } else if (plan_.IsConstantDifference(fixup)) {
        AddPatch(location, FixupValue(fixup, offset_of), fixup.size);
      } else {
        // The base lies in this section, at a known distance from the field.
        const RelocKind kind = DataRelocKind(fixup.size, /*is_distance=*/true);
        Refer({location, target_.relocation_type(kind)}, fixup.target,
              location.offset - offset_of(fixup.base) + fixup.addend);
      }
    }
  }

  Field AbsoluteField(Location location, unsigned size) const {
    return {location, target_.relocation_type(DataRelocKind(size, /*is_distance=*/false))};
  }

  static void SortPatches(ElfSection& section) {
    if (std::ranges::is_sorted(section.patches, {}, &ElfSection::Patch::offset)) return;
    std::ranges::sort(section.patches, {}, &ElfSection::Patch::offset);
  }

  // ----- Tables -----

  Location AddPointer(SectionId section, GlobalId function) {
    const unsigned size = target_.abi->pointer_bytes;
    const Location location = Append(section, {}, size, Log2(size));
    Refer(AbsoluteField(location, size), function, 0);
    return location;
  }

  void AddInitializers() {
    for (const ObjectPlan::Initializer& entry : plan_.initializers()) {
      AddPointer(entry.section, entry.function);
    }
  }

  // There is one .eh_frame. But each section of code has an .ARM.exidx and an .ARM.extab of its
  // own, so that the linker can sort and discard them together.
  void AddUnwindTables() {
    if (functions_.empty()) return;
    const UnwindSections specs = UnwindSectionsOf(target_);
    struct Sections {
      SectionId index = kNo<SectionId>;
      SectionId tables = kNo<SectionId>;
    };
    IdVector<SectionId, Sections> sections_for_code;
    const uint32_t num_sections = file_.sections.size();
    sections_for_code.Resize(num_sections,
                             {has_eh_frame() ? AddSection(specs.index) : kNo<SectionId>});

    UnwindTables unwind_tables(target_, arena_);
    for (size_t i = 0; i < functions_.size(); ++i) {
      const SectionId code = CodeOf(i).section;
      Sections& sections = sections_for_code[code];
      if (sections.index == kNo<SectionId>) {
        sections.index = AddCompanion(code, specs.index);
        file_.sections[sections.index].link = code;
      }
      const UnwindRecord record = unwind_tables.Add(functions_[i]);
      Location& table = function_states_[i].unwind_table;
      if (!record.table.bytes.empty()) {
        if (table.section == kNo<SectionId>) {
          if (sections.tables == kNo<SectionId>) sections.tables = AddCompanion(code, specs.tables);
          table.section = sections.tables;
        }
        table = Append(table.section, record.table);
      }
      Relocate(i, record.entry, Append(sections.index, record.entry), record.helpers);
      Relocate(i, record.table, table, record.helpers);
    }
  }

  SectionId AddCompanion(SectionId code, SectionSpec spec) {
    const SectionSpec& owner = plan_.sections()[code];
    if (owner.name != ".text") spec.name = arena_.CopyText(Concat(spec.name, owner.name));
    spec.comdat = owner.comdat;
    return AddSection(spec);
  }

  void AddDebugSections(const dwarf::Sections& debug) {
    std::array<Location, std::size(dwarf::kSections)> starts;
    for (const dwarf::Section section : dwarf::kSections) {
      const std::span<const uint8_t> bytes = debug[section].bytes;
      if (bytes.empty()) continue;
      starts[IndexOf(section)] = Append(AddSection(SpecOf(debug, section)), bytes, bytes.size(), 0);
    }
    for (const dwarf::Section section : dwarf::kSections) {
      for (const dwarf::Field& item : debug[section].fields) {
        using enum dwarf::Field::Kind;
        Field field = AbsoluteField(starts[IndexOf(section)] + item.offset, item.size);
        switch (item.kind) {
          case kOffset: Refer(field, starts[IndexOf(item.section)] + item.to); break;
          case kCodeAddress: Refer(field, globals_[item.global].location + item.to); break;
          case kTlsOffset:
            field.type = target_.relocation_type(RelocKind::kTlsBlockOffset);
            [[fallthrough]];
          case kAddress: Refer(field, item.global, 0); break;
          default: break;
        }
      }
    }
  }

  void AddMappingSymbols() {
    for (size_t i = 0; i < functions_.size(); ++i) {
      const Location code = CodeOf(i);
      const auto mark = [&](std::string_view name, uint32_t offset) {
        if (offset == functions_[i].code.bytes.size()) return;
        file_.symbols.Add(
            {.name = name, .value = code.offset + offset, .index = IndexOf(code.section)});
      };
      uint32_t start = 0;
      for (const DataRun& run : functions_[i].data_runs) {
        if (start != run.offset) {
          mark(target_.code_mapping_symbol, start);
          mark("$d", run.offset);
        }
        start = run.offset + run.size;
      }
      mark(target_.code_mapping_symbol, start);
    }
  }

  void AddAttributes() {
    AddSectionHolding({target_.attributes_section, target_.attributes_type},
                      target_.attributes(module_.features(), module_.flags), 0);
  }

  ObjectPlan& plan_;
  const CompiledModule& module_;
  std::span<const FunctionCode> functions_;
  const ElfTarget& target_;

  ElfFile file_;
  Arena arena_;
  IdVector<GlobalId, GlobalState> globals_;
  Vector<FunctionState> function_states_;
  bool addends_fit_ = true;
  SectionId personality_section_ = kNo<SectionId>;
  IdVector<SectionId, ElfSymbolId> section_symbols_;
  HashMap<std::string_view, ElfSymbolId> helpers_;
};

}  // namespace

absl::Status WriteObject(const CompiledModule& module, ObjectPlan& plan, ByteSink sink,
                         const dwarf::Sections& debug) {
  assert(&plan.module() == &module);
  return ObjectBuilder(module, plan).Write(sink, debug);
}

}  // namespace floe
