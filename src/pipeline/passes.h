// The table of passes. Running, printing, verifying, timing and disabling all come from it.

#ifndef FLOE_SRC_PIPELINE_PASSES_H_
#define FLOE_SRC_PIPELINE_PASSES_H_

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace floe {

struct Workspace;

struct Pass {
  enum class Levels : uint8_t { kAll, kOptimizing };
  enum class Need : uint8_t { kRequired, kOptional };

  std::string_view name;
  Levels levels;
  Need need;
  absl::Status (*run)(Workspace&);
  std::string (*print)(const Workspace&);
  absl::Status (*verify)(const Workspace&) = nullptr;
  // An earlier, optional pass that this one can't run without.
  std::string_view prerequisite = {};
};

inline constexpr size_t kMaxPasses = 32;
// Indexed like Passes().
using PassSet = std::bitset<kMaxPasses>;

// In the order that they run on each function.
std::span<const Pass> Passes();
std::optional<size_t> FindPass(std::string_view name);
PassSet PassesToRun(bool optimize, PassSet disabled);

}  // namespace floe

#endif  // FLOE_SRC_PIPELINE_PASSES_H_
