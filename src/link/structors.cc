#include "src/link/structors.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <tuple>

#include "src/ir/structor_section.h"

namespace floe::sandbox {
namespace {

using Array = StructorSection::Array;

constexpr int64_t kNoPriority = 65535;

struct Entry {
  int64_t priority;
  bool is_in_later_section;
  int64_t position;
  int64_t offset;  // In its variable.
  GlobalId function;
};

Vector<GlobalId> Gather(const Module& module, Array array, std::span<const Structor> listed = {}) {
  Vector<Entry> entries;
  int64_t position = 0;
  // Without a priority, sections go in as the object has them: .ctors before .init_array only if a
  // variable names it first. With one, they go by name.
  std::optional<bool> is_reversed_first;
  const auto is_later = [&](int64_t priority, bool is_reversed) {
    if (priority != kNoPriority) return !is_reversed;
    if (!is_reversed_first) is_reversed_first = is_reversed;
    return is_reversed != *is_reversed_first;
  };
  for (const Global& global : module.globals) {
    ++position;
    const std::optional<StructorSection> section = StructorSection::Named(global.section);
    if (!section || section->array != array) continue;
    const int64_t way = section->is_reversed ? -1 : 1;
    for (const DataFixup& fixup : global.fixups) {
      entries.push_back({section->priority, is_later(section->priority, section->is_reversed),
                         way * position, way * static_cast<int64_t>(fixup.offset), fixup.target});
    }
  }
  for (const Structor& each : listed) {
    entries.push_back(
        {each.priority, is_later(each.priority, false), ++position, 0, each.function});
  }
  std::ranges::sort(entries, {}, [](const Entry& entry) {
    return std::tuple(entry.priority, entry.is_in_later_section, entry.position, entry.offset);
  });
  Vector<GlobalId> functions;
  for (const Entry& entry : entries) functions.push_back(entry.function);
  return functions;
}

}  // namespace

StructorArrays GatherStructors(const Module& module) {
  StructorArrays arrays = {Gather(module, Array::kPreinit)};
  arrays.num_early = arrays.functions.size();
  arrays.functions.append(Gather(module, Array::kInit, module.constructors));
  arrays.num_constructors = arrays.functions.size();
  arrays.functions.append(Gather(module, Array::kFini, module.destructors));
  return arrays;
}

}  // namespace floe::sandbox
