// Counts the registers that a region needs, as its instructions are placed from the bottom up.
//
// There are no live sets before allocation. A value is taken to outlive the region if anything
// outside uses it, or if it comes into a loop from another node. Values that only pass through are
// not seen at all, so most regions get only a part of the registers to play with.

#ifndef FLOE_SRC_SCHEDULE_PRESSURE_H_
#define FLOE_SRC_SCHEDULE_PRESSURE_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "src/analysis/block_order.h"
#include "src/schedule/dag.h"

namespace floe {

// For the integer registers and for the others, in parts of the whole bank.
using Pressure = std::array<int32_t, 2>;

inline int32_t Excess(const Pressure& pressure, const Pressure& limit) {
  return std::max(pressure[0] - limit[0], 0) + std::max(pressure[1] - limit[1], 0);
}

class PressureTracker {
 public:
  static constexpr int32_t kBank = 1 << 12;

  void StartFunction(const MachineCfg& code, const BlockOrder& order);
  // Stands at the region's end.
  void StartRegion(const Region& region);

  // How much the region may use without a thought for the code around it.
  Pressure allowance() const;
  const Pressure& current() const { return current_; }
  const Pressure& peak() const { return peak_; }

  // The pressure above the instructions, if they were placed next.
  Pressure Peek(std::span<const MachineInstId> insts);
  void Place(std::span<const MachineInstId> insts);

 private:
  struct Facts {
    uint32_t num_uses = 0;
    NodeId node = kNo<NodeId>;
    bool is_live = false;
  };

  void Survey();
  void Toggle(VReg vreg);
  void Pass(std::span<const MachineInstId> insts);

  const MachineCfg* code_ = nullptr;
  const BlockOrder* order_ = nullptr;
  IdVector<VReg, Facts> facts_;  // Empty until the function's first region.
  Vector<int32_t> weights_;      // By register class.

  NodeId node_ = {};
  bool is_in_loop_ = false;
  Pressure current_ = {};
  Pressure peak_ = {};
  Vector<VReg> toggled_;
};

}  // namespace floe

#endif  // FLOE_SRC_SCHEDULE_PRESSURE_H_
