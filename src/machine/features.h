// The extensions that a processor has, and their names as users and modules write them.

#ifndef FLOE_SRC_MACHINE_FEATURES_H_
#define FLOE_SRC_MACHINE_FEATURES_H_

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

// `names` are separated by spaces.
bool IsAmong(std::string_view name, std::string_view names);

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_FEATURES_H_
