#include "src/machine/features.h"

#include "absl/strings/str_split.h"
#include "src/support/strings.h"

namespace floe {

std::optional<uint32_t> FeatureTable::OfCpu(std::string_view name) const {
  for (const Cpus& group : cpus) {
    if (IsAmong(name, group.names)) return group.features;
  }
  return std::nullopt;
}

uint32_t FeatureTable::Apply(std::string_view list, uint32_t bits) const {
  for (absl::string_view name : absl::StrSplit(ForAbseil(list), ',')) {
    const bool is_removed = absl::ConsumePrefix(&name, "-");
    if (!is_removed) absl::ConsumePrefix(&name, "+");
    for (const Feature& feature : features) {
      if (feature.name != FromAbseil(name)) continue;
      bits = is_removed ? (bits & ~feature.removes) | feature.absence
                        : (bits | feature.adds) & ~feature.absence;
    }
  }
  return bits;
}

std::string FeatureTable::CpuNames() const {
  std::string names;
  for (const Cpus& group : cpus) AppendTo(names, group.names, " ");
  return names;
}

std::string FeatureTable::FeatureNames() const {
  std::string names;
  for (const Feature& feature : features) AppendTo(names, feature.name, " ");
  return names;
}

bool IsAmong(std::string_view name, std::string_view names) {
  for (size_t at = names.find(name); !name.empty() && at != std::string_view::npos;
       at = names.find(name, at + 1)) {
    const size_t end = at + name.size();
    if ((at == 0 || names[at - 1] == ' ') && (end == names.size() || names[end] == ' '))
      return name.find(' ') == std::string_view::npos;
  }
  return false;
}

}  // namespace floe
