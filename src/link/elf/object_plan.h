// Decides each global's section and symbol name, and refuses what ELF can't express. The binary and
// the textual writer both follow it, so they describe the same object.

#ifndef FLOE_SRC_LINK_ELF_OBJECT_PLAN_H_
#define FLOE_SRC_LINK_ELF_OBJECT_PLAN_H_

#include <elf.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>

#include "absl/status/status.h"
#include "src/code/elf_target.h"
#include "src/code/function_code.h"
#include "src/code/section_options.h"
#include "src/ir/module.h"
#include "src/support/arena.h"
#include "src/support/hash_map.h"
#include "src/support/id.h"

namespace floe {

enum class SectionId : uint32_t {};

// Its numbers are ELF's own.
struct SectionSpec {
  std::string_view name;
  uint32_t type;
  uint32_t flags = 0;
  uint32_t entry_size = 0;
  ComdatId comdat = kNo<ComdatId>;
  GlobalId associated = kNo<GlobalId>;  // For SHF_LINK_ORDER.
};

inline constexpr SectionSpec kExceptionTables = {".gcc_except_table", SHT_PROGBITS, SHF_ALLOC};

class ObjectPlan {
 public:
  // Where a global lies: in a function or a variable, which may be itself.
  struct Place {
    // It reaches to its owner's end.
    uint64_t SizeWithin(uint64_t owner_size) const {
      return owner_size - std::min<uint64_t>(offset, owner_size);
    }

    SectionId section = kNo<SectionId>;  // None if it is undefined or common.
    GlobalId owner = kNo<GlobalId>;
    int64_t offset = 0;
    bool is_ifunc = false;
  };
  // An entry of a constructor or destructor array.
  struct Initializer {
    SectionId section;
    GlobalId function;
  };

  // The first two must outlive it.
  ObjectPlan(const ModuleSymbols& module, const ElfTarget& target, SectionOptions options = {})
      : module_(module), target_(target), options_(options) {}

  // Comes before all else.
  absl::Status Compute();

  // Distinct variables have distinct addresses, even empty ones.
  static uint64_t StorageSize(const Global& variable) {
    return std::max<uint64_t>(variable.size, 1);
  }

  const ModuleSymbols& module() const { return module_; }
  const ElfTarget& target() const { return target_; }
  // Without its folder. May be empty.
  std::string_view source_name() const {
    const std::string_view whole = module_.source_name;
    const std::string_view path = whole.substr(0, whole.find('\0'));
    return path.substr(path.rfind('/') + 1);
  }
  const IdVector<SectionId, SectionSpec>& sections() const { return sections_; }
  // Never empty. A private global's is only for show.
  std::string_view name(GlobalId global) const { return names_[global]; }
  // A label's offset is 0: only its function's code can tell the true one.
  const Place& place(GlobalId global) const { return places_[global]; }
  // Whether the object defines it, as it does common variables.
  bool IsDefined(GlobalId global) const { return places_[global].owner != kNo<GlobalId>; }
  // So is a common variable that has to lie in a section.
  bool IsWeak(GlobalId global) const {
    const Linkage linkage = module_.globals[global].linkage;
    return linkage == Linkage::kWeak ||
           (linkage == Linkage::kCommon && places_[global].section != kNo<SectionId>);
  }
  // The defined functions, in the module's order.
  std::span<const GlobalId> functions() const { return functions_; }
  std::span<const Initializer> initializers() const { return initializers_; }
  // Whether a fixup with a base is a constant, rather than a relocation.
  bool IsConstantDifference(const DataFixup& fixup) const;

  // The section for a function's constants and jump tables. The first call may add it.
  SectionId AddDataSectionOf(GlobalId function);
  // Likewise for its exception table, and for the pointers to personality routines.
  SectionId AddLsdaSectionOf(GlobalId function);
  SectionId AddPersonalitySection();
  // Likewise for one of its tables, which the linker keeps for as long as its code.
  SectionId AddTableSectionOf(GlobalId function, TableSection table);

  // An error about a global.
  absl::Status Refuse(GlobalId global, std::string_view cause) const;

 private:
  absl::Status Name(GlobalId id);
  absl::Status PlaceDefinition(GlobalId id);
  absl::Status PlaceReference(GlobalId id);
  absl::Status CheckFixup(GlobalId id, const DataFixup& fixup) const;
  void AddInitializers(std::span<const Structor> structors, SectionSpec array);

  std::optional<SectionId> MergeableSection(const Global& global);
  SectionId StandardSection(SectionSpec spec, GlobalId owner, bool is_separate);
  SectionId CustomSection(const SectionSpec& natural, const Global& global);
  SectionId Intern(SectionSpec spec);

  const ModuleSymbols& module_;
  const ElfTarget& target_;
  SectionOptions options_;
  Arena arena_;
  IdVector<SectionId, SectionSpec> sections_;
  HashMap<std::tuple<std::string_view, ComdatId, GlobalId>, SectionId> sections_by_name_;
  // Those that many globals share, which spares each a search by name.
  Vector<std::pair<const char*, SectionId>> shared_sections_;
  IdVector<GlobalId, std::string_view> names_;
  IdVector<GlobalId, Place> places_;
  HashMap<SectionId, GlobalId> first_with_table_;  // By the section of its code.
  Vector<GlobalId> functions_;
  Vector<Initializer> initializers_;
};

}  // namespace floe

#endif  // FLOE_SRC_LINK_ELF_OBJECT_PLAN_H_
