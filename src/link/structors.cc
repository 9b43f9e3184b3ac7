#include "src/link/structors.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <tuple>
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "src/support/strings.h"

namespace floe {
namespace {

using Entry = StructorArrays::Entry;

constexpr uint32_t kDefaultPriority = 65535;

// The sections named NAME, or NAME and a dot and more.
struct Family {
  std::string_view name;
  Vector<Entry> StructorArrays::* array;
  bool is_reversed = false;  // Its priorities count down, too.
};

constexpr Family kFamilies[] = {
    {".preinit_array", &StructorArrays::preinit}, {".init_array", &StructorArrays::init},
    {".fini_array", &StructorArrays::fini},       {".ctors", &StructorArrays::init, true},
    {".dtors", &StructorArrays::fini, true},
};

const Family* FamilyOf(std::string_view section) {
  const Family* found =
      std::ranges::find(kFamilies, section.substr(0, section.find('.', 1)), &Family::name);
  return found != std::end(kFamilies) ? found : nullptr;
}

int64_t PriorityOf(std::string_view section, const Family& family) {
  if (section == family.name) return INT64_MAX;
  const size_t dot = section.rfind('.');
  uint32_t number = 0;
  if (!absl::SimpleAtoi(ForAbseil(section.substr(dot + 1)), &number)) return kDefaultPriority;
  const bool counts_down = family.is_reversed && dot == family.name.size();
  return counts_down ? int64_t{kDefaultPriority} - number : number;
}

// The modules' sections of pointers, in the linker's order.
class InputSections {
 public:
  // Modules must come in their order. The name must be of a family.
  Vector<Entry>& Get(uint32_t module, std::string_view name) {
    const Family& family = *FamilyOf(name);
    const int64_t priority = PriorityOf(name, family);
    const uint32_t number =
        numbers_.try_emplace({module, std::string(name)}, numbers_.size()).first->second;
    Section& section = sections_[{priority, std::string(name == family.name ? "" : name), number}];
    section.family = &family;
    return section.entries;
  }

  StructorArrays Join() const {
    StructorArrays arrays;
    for (const auto& [key, section] : sections_) {
      Vector<Entry>& array = arrays.*section.family->array;
      array.append(section.entries);
      if (section.family->is_reversed)
        std::reverse(array.end() - section.entries.size(), array.end());
    }
    return arrays;
  }

 private:
  struct Section {
    const Family* family = nullptr;
    Vector<Entry> entries;
  };

  std::map<std::pair<uint32_t, std::string>, uint32_t> numbers_;  // In the order of appearance.
  std::map<std::tuple<int64_t, std::string, uint32_t>, Section> sections_;
};

// Null pointers are left out.
void AppendPointers(uint32_t module, const Global& variable, unsigned pointer_size,
                    Vector<Entry>& entries) {
  std::map<uint64_t, Entry> by_offset;
  for (size_t offset = 0; offset < variable.contents.size(); offset += pointer_size) {
    uint64_t address = 0;
    std::memcpy(&address, &variable.contents[offset],
                std::min<size_t>(pointer_size, variable.contents.size() - offset));
    if (address != 0) by_offset[offset] = {module, kNo<GlobalId>, address};
  }
  for (const DataFixup& fixup : variable.fixups) {
    by_offset[fixup.offset] = {module, fixup.target, static_cast<uint64_t>(fixup.addend)};
  }
  for (const auto& [offset, entry] : by_offset) entries.push_back(entry);
}

}  // namespace

std::string StructorSectionName(std::string_view array, uint32_t priority) {
  if (priority == kDefaultPriority) return std::string(array);
  return Concat(array, ".", absl::Dec(priority, absl::kZeroPad5));
}

StructorArrays GatherStructors(std::span<const ModuleSymbols* const> modules,
                               absl::FunctionRef<bool(uint32_t module, GlobalId)> is_chosen) {
  InputSections sections;
  for (uint32_t i = 0; i < modules.size(); ++i) {
    const ModuleSymbols& module = *modules[i];
    for (const GlobalId id : module.globals.ids()) {
      const Global& global = module.globals[id];
      if (global.section.empty() || global.kind != GlobalKind::kVariable) continue;
      if (global.tls == TlsModel::kNone && FamilyOf(global.section) != nullptr &&
          is_chosen(i, id)) {
        AppendPointers(i, global, module.abi->pointer_bytes, sections.Get(i, global.section));
      }
    }
    const auto add = [&](std::span<const Structor> list, std::string_view array) {
      for (const Structor& structor : list) {
        if (structor.key != kNo<GlobalId> && !is_chosen(i, structor.key)) continue;
        sections.Get(i, StructorSectionName(array, structor.priority))
            .push_back({i, structor.function, 0});
      }
    };
    add(module.constructors, ".init_array");
    add(module.destructors, ".fini_array");
  }
  return sections.Join();
}

}  // namespace floe
