// How long a processor takes over each class of instruction, and what the instruction occupies.

#ifndef FLOE_SRC_MACHINE_SCHED_MODEL_H_
#define FLOE_SRC_MACHINE_SCHED_MODEL_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace floe {

inline constexpr unsigned kMaxResources = 10;

struct Cost {
  uint8_t latency = 0;
  uint8_t micro_ops = 0;
  uint8_t resource = 0;
  uint8_t cycles = 0;  // How long it takes of the resource, summed over the resource's pipes.
  // It reads its registers this many cycles after it issues, as results are forwarded to it. The
  // registers of an address are always needed at once.
  uint8_t forwarding = 0;
};

struct SchedModel {
  std::string_view name;
  uint8_t issue_width;
  // Such a core also writes its results in order, so a quick instruction waits for a slow one.
  bool is_in_order;
  // Of the new base, in an access that steps its pointer.
  uint8_t step_latency = 0;
  std::array<uint8_t, kMaxResources> pipes;  // Of each resource.
  std::span<const Cost> costs;               // By scheduling class.
};

// A target writes its models side by side, with a row for each class.
template <typename Class, size_t kNumModels>
struct CostRow {
  Class sched_class;
  Cost costs[kNumModels];
};

template <typename Row, size_t kNumClasses>
constexpr std::array<Cost, kNumClasses> CostColumn(const Row (&rows)[kNumClasses], size_t model) {
  std::array<Cost, kNumClasses> column = {};
  for (const Row& row : rows) column[static_cast<size_t>(row.sched_class)] = row.costs[model];
  return column;
}

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_SCHED_MODEL_H_
