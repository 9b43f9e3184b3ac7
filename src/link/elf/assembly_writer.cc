// Uses only directives that are the same on every target: %function rather than @function, which
// would start a comment on ARM, and .4byte rather than .long or .word.

#include "src/link/elf/assembly_writer.h"

#include <elf.h>

#include <algorithm>
#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "src/ir/module.h"
#include "src/link/elf/debug_sections.h"
#include "src/link/elf/module_sections.h"
#include "src/support/bits.h"
#include "src/support/strings.h"

namespace floe {
namespace {

using Spelling = AssemblyNames::Spelling;

constexpr std::pair<uint32_t, char> kFlagLetters[] = {
    {SHF_ALLOC, 'a'},      {SHF_WRITE, 'w'},   {SHF_EXECINSTR, 'x'},
    {SHF_MERGE, 'M'},      {SHF_STRINGS, 'S'}, {SHF_TLS, 'T'},
    {SHF_GNU_RETAIN, 'R'}, {SHF_EXCLUDE, 'e'}, {SHF_LINK_ORDER, 'o'},
};

std::string SectionTypeName(uint32_t type) {
  switch (type) {
    case SHT_NOBITS: return "nobits";
    case SHT_NOTE: return "note";
    case SHT_INIT_ARRAY: return "init_array";
    case SHT_FINI_ARRAY: return "fini_array";
    case SHT_PREINIT_ARRAY: return "preinit_array";
    case SHT_PROGBITS: return "progbits";
    default: return Concat("0x", absl::Hex(type));
  }
}

std::string Signed(int64_t addend) {
  return addend == 0 ? "" : Concat(addend > 0 ? "+" : "", addend);
}

class AssemblyWriter {
 public:
  AssemblyWriter(ObjectPlan& plan, const AssemblyNames& names,
                 std::span<const FunctionText> functions, ByteSink sink)
      : plan_(plan),
        module_(plan.module()),
        names_(names),
        functions_(functions),
        target_(plan.target()),
        out_(sink) {}

  absl::Status Write(const dwarf::Sections& debug) {
    FindNeeded();
    for (const GlobalId id : module_.globals.ids()) {
      if (absl::Status status = CheckName(id); !status.ok()) return status;
    }
    if (!plan_.source_name().empty()) Line("\t.file ", StringLiteral(plan_.source_name()));
    if (target_.preamble != nullptr) {
      uint32_t features = 0;
      for (const FunctionText& function : functions_) features |= function.features;
      out_.Write(target_.preamble(features, module_.flags));
    }
    if (has_debug_frames()) Line("\t.cfi_sections .debug_frame");
    for (const GlobalId id : module_.globals.ids()) Declare(id);
    size_t next_function = 0;
    for (const GlobalId id : module_.globals.ids()) {
      if (plan_.place(id).owner != id) continue;
      if (module_.globals[id].kind == GlobalKind::kFunction) {
        WriteFunction(id, functions_[next_function++]);
      } else {
        WriteVariable(id);
      }
    }
    for (const GlobalId id : module_.globals.ids()) WriteReference(id);
    for (const ObjectPlan::Initializer& entry : plan_.initializers()) {
      Enter(entry.section, Log2(target_.abi->pointer_bytes));
      Line("\t.", target_.abi->pointer_bytes, "byte ", names_.Operand(entry.function));
    }
    for (const ModuleSection& section : ModuleSectionsOf(module_, target_)) {
      Open(section.spec);
      if (section.align_log2 != 0) Line("\t.p2align ", int{section.align_log2});
      WriteBytes(AsBytes(section.contents), 0, section.contents.size());
    }
    WriteDebugText(debug, names_, target_, [this](const SectionSpec& spec) { Open(spec); }, out_);
    out_.Flush();
    return absl::OkStatus();
  }

 private:
  template <typename... Pieces>
  void Line(const Pieces&... pieces) {
    out_.Write(Concat(pieces..., "\n"));
  }

  bool has_debug_frames() const {
    return module_.debug != nullptr && target_.abi->unwinding != Unwinding::kEhFrame;
  }

  // ----- Symbols -----

  // A global needs directives if it is defined or mentioned, unless its function has given them.
  void FindNeeded() {
    for (const GlobalId id : module_.globals.ids()) is_needed_.Add(plan_.IsDefined(id));
    for (const GlobalId id : module_.globals.ids()) {
      if (!plan_.IsDefined(id)) continue;
      for (const DataFixup& fixup : module_.globals[id].fixups) is_needed_[fixup.target] = true;
    }
    for (const auto& entry : plan_.initializers()) is_needed_[entry.function] = true;
    for (const FunctionText& function : functions_) {
      for (const GlobalId id : function.imports) is_needed_[id] |= !plan_.IsDefined(id);
      for (const GlobalId id : function.labels) is_needed_[id] = false;
    }
  }

  absl::Status CheckName(GlobalId id) const {
    const Global& global = module_.globals[id];
    if (!is_needed_[id] || global.is_local()) return absl::OkStatus();
    if (names_.spelling(id) == Spelling::kTaken) {
      return plan_.Refuse(id, "GNU as can't give a symbol a section's name; use -filetype=obj");
    }
    // The directives that say these things don't read escapes.
    if (global.name.find('\n') != std::string_view::npos &&
        (global.linkage == Linkage::kWeak || global.visibility != Visibility::kDefault)) {
      return plan_.Refuse(id,
                          "GNU as can't make a name with a newline weak, hidden or protected; use "
                          "-filetype=obj");
    }
    return absl::OkStatus();
  }

  bool IsQuoted(GlobalId id) const { return names_.spelling(id) == Spelling::kQuoted; }

  std::string DirectiveName(GlobalId id) const {
    return IsQuoted(id) ? StringLiteral(plan_.name(id)) : names_.Operand(id);
  }

  // A quoted name is set to this label, and so takes its type and size.
  std::string DefinitionName(GlobalId id) const {
    return IsQuoted(id) ? Concat(names_.local_prefix(), "d", IndexOf(id)) : names_.Operand(id);
  }

  void Declare(GlobalId id) {
    if (!is_needed_[id] || names_.spelling(id) == Spelling::kAnonymous) return;
    const Global& global = module_.globals[id];
    const std::string name = DirectiveName(id);
    if (!global.is_local()) {
      Line(plan_.IsWeak(id) ? "\t.weak " : "\t.globl ", name);
      if (global.visibility == Visibility::kHidden) Line("\t.hidden ", name);
      if (global.visibility == Visibility::kProtected) Line("\t.protected ", name);
    }
    // Unlike .set, this keeps references on the symbol itself. One that is declared stays strong.
    if (IsQuoted(id)) Line("\t.weakref ", names_.Operand(id), ", ", name);
  }

  void FinishDefinition(GlobalId id, std::string_view type, std::string_view size) {
    if (names_.spelling(id) == Spelling::kAnonymous && !plan_.place(id).is_ifunc) return;
    const std::string label = DefinitionName(id);
    if (!type.empty()) Line("\t.type ", label, ",%", type);
    if (!size.empty()) Line("\t.size ", label, ", ", size);
    if (IsQuoted(id)) Line("\t.set ", DirectiveName(id), ", ", label);
  }

  // ----- Definitions -----

  void Open(const SectionSpec& section) {
    const bool is_grouped = section.comdat != kNo<ComdatId>;
    std::string line = Concat("\t.section ", StringLiteral(section.name), ",\"");
    for (const auto& [flag, letter] : kFlagLetters) {
      if ((section.flags & flag) != 0) line += letter;
    }
    if ((section.flags & target_.large_section_flag) != 0) line += 'l';
    AppendTo(line, is_grouped ? "G" : "", "\",%", SectionTypeName(section.type));
    if (section.entry_size != 0) AppendTo(line, ",", section.entry_size);
    if (section.associated != kNo<GlobalId>)
      AppendTo(line, ",", DefinitionName(section.associated));
    if (is_grouped) {
      const Comdat& comdat = module_.comdats[section.comdat];
      AppendTo(line, ",", StringLiteral(comdat.name), comdat.is_deduplicated ? ",comdat" : "");
    }
    Line(line);
  }

  void Enter(SectionId id, unsigned align_log2) {
    if (std::exchange(current_section_, id) != id) Open(plan_.sections()[id]);
    if (align_log2 != 0) Line("\t.p2align ", align_log2);
  }

  void WriteFunction(GlobalId id, const FunctionText& function) {
    Line();
    const unsigned align_log2 = target_.AlignLog2Of(module_.globals[id]);
    Enter(plan_.place(id).section, align_log2);
    WriteBytes({}, 0, -uint64_t{function.unaligned_prefix_bytes} & LowMask(align_log2));
    out_.Write(function.prefix);
    const std::string label = DefinitionName(id);
    const bool has_cfi = target_.abi->unwinding == Unwinding::kEhFrame;
    Line(label, has_cfi ? ":\n\t.cfi_startproc" : ":\n\t.fnstart");
    const bool has_lsda = function.personality != kNo<GlobalId>;
    if (has_lsda && has_cfi) {
      Line("\t.cfi_personality ", kIndirectPointer, ", ", PointerTo(function.personality));
      Line("\t.cfi_lsda ", kRelativePointer, ", ", LsdaOf(id));
    }
    if (has_debug_frames()) Line("\t.cfi_startproc");
    out_.Write(function.code);
    if (has_debug_frames()) Line("\t.cfi_endproc");
    if (has_lsda && !has_cfi) {
      Line("\t.personality ", names_.Operand(function.personality), "\n\t.handlerdata");
      out_.Write(function.lsda);
    }
    Line(has_cfi ? "\t.cfi_endproc" : "\t.fnend");
    FinishDefinition(id, "function", Concat(".-", label));
    if (has_lsda && has_cfi) {
      Enter(plan_.AddLsdaSectionOf(id), kLsdaAlignLog2);
      Line(LsdaOf(id), ":");
      out_.Write(function.lsda);
      WritePointerTo(function.personality);
    }
    for (const FunctionText::Table& table : function.tables) {
      Enter(plan_.AddTableSectionOf(id, table.section), Log2(target_.abi->pointer_bytes));
      out_.Write(table.lines);
    }
    if (function.data.empty()) return;
    Enter(plan_.AddDataSectionOf(id), 0);
    out_.Write(function.data);
  }

  std::string LsdaOf(GlobalId function) const {
    return Concat(names_.local_prefix(), "x", IndexOf(function));
  }
  std::string PointerTo(GlobalId personality) const {
    return Concat(names_.local_prefix(), "p", IndexOf(personality));
  }

  void WritePointerTo(GlobalId personality) {
    if (!personalities_.insert(personality).second) return;
    Enter(plan_.AddPersonalitySection(), Log2(target_.abi->pointer_bytes));
    Line(PointerTo(personality), ":\n\t.", target_.abi->pointer_bytes, "byte ",
         names_.Operand(personality));
  }

  void WriteVariable(GlobalId id) {
    const Global& global = module_.globals[id];
    const uint64_t size = ObjectPlan::StorageSize(global);
    Line();
    if (plan_.place(id).section == kNo<SectionId>) {
      return Line("\t.comm ", DirectiveName(id), ",", size, ",", uint64_t{1} << global.align_log2);
    }
    Enter(plan_.place(id).section, global.align_log2);
    Line(DefinitionName(id), ":");
    const bool has_bytes = plan_.sections()[current_section_].type != SHT_NOBITS;
    const std::span<const uint8_t> contents =
        global.contents.first(has_bytes ? global.contents.size() : 0);

    Vector<DataFixup> fixups(global.fixups.begin(), global.fixups.end());
    std::ranges::sort(fixups, {}, &DataFixup::offset);
    uint64_t done = 0;
    for (const DataFixup& fixup : fixups) {
      WriteBytes(contents, done, fixup.offset);
      Line(fixup.size == 1 ? "\t.byte " : Concat("\t.", fixup.size, "byte "),
           names_.Operand(fixup.target),
           fixup.base == kNo<GlobalId> ? "" : Concat("-", names_.Operand(fixup.base)),
           Signed(fixup.addend));
      done = fixup.offset + fixup.size;
    }
    WriteBytes(contents, done, size);
    FinishDefinition(id, "object", Concat(global.size));
  }

  // What lies past `contents` is zero.
  void WriteBytes(std::span<const uint8_t> contents, uint64_t begin, uint64_t end) {
    if (begin < contents.size()) {
      const uint64_t stop = std::min<uint64_t>(end, contents.size());
      std::string text;
      AppendByteDirectives(contents.subspan(begin, stop - begin), text);
      out_.Write(text);
      begin = stop;
    }
    if (begin < end) Line("\t.zero ", end - begin);
  }

  // An alias, an ifunc, or a label whose node was dropped as unreachable.
  void WriteReference(GlobalId id) {
    const ObjectPlan::Place& place = plan_.place(id);
    if (!is_needed_[id] || !plan_.IsDefined(id) || place.owner == id) return;
    Line("\t.set ", DefinitionName(id), ", ", DefinitionName(place.owner), Signed(place.offset));
    const uint64_t size = module_.globals[place.owner].size;
    FinishDefinition(id, place.is_ifunc ? "gnu_indirect_function" : "",
                     size == 0 ? "" : Concat(place.SizeWithin(size)));
  }

  ObjectPlan& plan_;
  const ModuleSymbols& module_;
  const AssemblyNames& names_;
  std::span<const FunctionText> functions_;
  const ElfTarget& target_;

  IdVector<GlobalId, bool> is_needed_;
  std::set<GlobalId> personalities_;  // Those that have their pointer.
  SectionId current_section_ = kNo<SectionId>;
  ByteStream out_;
};

}  // namespace

AssemblyNames AssemblyNamesFor(const ObjectPlan& plan) {
  Vector<std::string_view> sections;
  for (const SectionSpec& section : plan.sections()) sections.push_back(section.name);
  return {plan.module(), plan.target(), sections};
}

absl::Status WriteAssembly(ObjectPlan& plan, const AssemblyNames& names,
                           std::span<const FunctionText> functions, ByteSink sink,
                           const dwarf::Sections& debug) {
  return AssemblyWriter(plan, names, functions, sink).Write(debug);
}

}  // namespace floe
