// The extensions that a processor has, and their names as users and modules write them.

#ifndef FLOE_SRC_MACHINE_FEATURES_H_
#define FLOE_SRC_MACHINE_FEATURES_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace floe {

// Each of a target's `Feature`s is a bit.
template <typename Feature>
class FeatureSet {
 public:
  constexpr FeatureSet() = default;
  constexpr explicit FeatureSet(uint32_t bits) : bits_(bits) {}

  constexpr bool has(Feature feature) const { return (bits_ & feature) == feature; }
  constexpr uint32_t bits() const { return bits_; }
  constexpr bool operator==(const FeatureSet&) const = default;

 private:
  uint32_t bits_ = 0;
};

// What a target's names mean.
struct FeatureTable {
  // Adding a feature adds those that it builds on, and removing one removes those that build on it.
  struct Feature {
    std::string_view name;
    uint32_t adds;
    uint32_t removes;
    uint32_t absence = 0;  // For what every processor has: the bit that forbids its use.
  };
  struct Cpus {
    uint32_t features;
    std::string_view names;
  };

  std::optional<uint32_t> OfCpu(std::string_view name) const;
  // Applies a list such as "+neon,-d32" from left to right. Other names change nothing.
  uint32_t Apply(std::string_view list, uint32_t bits) const;
  // With a space after each name.
  std::string CpuNames() const;
  std::string FeatureNames() const;

  std::span<const Feature> features;
  std::span<const Cpus> cpus;
};

// Calls `visit(name, is_removed)` for each item of such a list.
template <typename Visitor>
void ForEachFeature(std::string_view list, Visitor visit) {
  while (!list.empty()) {
    const std::string_view item = list.substr(0, list.find(','));
    list.remove_prefix(std::min(item.size() + 1, list.size()));
    const bool is_removed = item.starts_with('-');
    visit(item.substr(is_removed || item.starts_with('+') ? 1 : 0), is_removed);
  }
}

// `names` are separated by spaces.
bool IsAmong(std::string_view name, std::string_view names);

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_FEATURES_H_
