#include "src/sandbox/structors.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>

#include "absl/strings/numbers.h"
#include "src/support/strings.h"

namespace floe::sandbox {
namespace {

constexpr int64_t kDefaultPriority = 65535;

struct Entry {
  int64_t priority;
  int64_t position;
  int64_t offset;  // In its variable.
  GlobalId function;
};

// The number in "FAMILY.NUMBER", or `usual` for "FAMILY". None for a section of another family.
std::optional<int64_t> NumberOf(std::string_view section, std::string_view family, int64_t usual) {
  if (section.substr(0, section.find('.', 1)) != family) return std::nullopt;
  section.remove_prefix(std::min(family.size() + 1, section.size()));
  uint32_t number = 0;
  return absl::SimpleAtoi(ForAbseil(section), &number) ? number : usual;
}

// The older family's priorities and contents both run the other way.
Vector<GlobalId> Gather(const Module& module, std::string_view family,
                        std::optional<std::string_view> older_family = std::nullopt,
                        std::span<const Structor> listed = {}) {
  Vector<Entry> entries;
  int64_t position = 0;
  for (const Global& global : module.globals) {
    ++position;
    if (global.section.empty()) continue;
    const std::optional<int64_t> priority = NumberOf(global.section, family, kDefaultPriority);
    const std::optional<int64_t> inverse =
        older_family ? NumberOf(global.section, *older_family, 0) : std::nullopt;
    for (const DataFixup& fixup : global.fixups) {
      const auto offset = static_cast<int64_t>(fixup.offset);
      if (priority) entries.push_back({*priority, position, offset, fixup.target});
      if (inverse)
        entries.push_back({kDefaultPriority - *inverse, -position, -offset, fixup.target});
    }
  }
  for (const Structor& each : listed)
    entries.push_back({each.priority, ++position, 0, each.function});
  std::ranges::sort(entries, {}, [](const Entry& entry) {
    return std::tuple(entry.priority, entry.position, entry.offset);
  });
  Vector<GlobalId> functions;
  for (const Entry& entry : entries) functions.push_back(entry.function);
  return functions;
}

}  // namespace

StructorArrays GatherStructors(const Module& module) {
  StructorArrays arrays = {Gather(module, ".preinit_array")};
  arrays.num_early = arrays.functions.size();
  arrays.functions.append(Gather(module, ".init_array", ".ctors", module.constructors));
  arrays.num_constructors = arrays.functions.size();
  arrays.functions.append(Gather(module, ".fini_array", ".dtors", module.destructors));
  return arrays;
}

}  // namespace floe::sandbox
