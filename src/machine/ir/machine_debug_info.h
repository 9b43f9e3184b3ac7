// How one function's machine code stands to the IR's DebugInfo.

#ifndef FLOE_SRC_MACHINE_IR_MACHINE_DEBUG_INFO_H_
#define FLOE_SRC_MACHINE_IR_MACHINE_DEBUG_INFO_H_

#include <algorithm>
#include <cstdint>
#include <utility>

#include "src/ir/debug_info.h"
#include "src/machine/ir/machine_inst.h"
#include "src/support/id.h"

namespace floe {

// For an instruction that does the work of several lines.
inline constexpr LocationId kNoLine{IndexOf(kNo<LocationId>) - 1};

struct MachineDebugInfo {
  struct StackParameter {
    Value param;
    int32_t offset;   // From Anchor::kIncoming.
    bool is_address;  // The parameter is the address of that place, and not what it holds.
  };

  const StackParameter* FindOnStack(Value value) const {
    const auto* found =
        std::ranges::lower_bound(stack_parameters, value, {}, &StackParameter::param);
    return found != stack_parameters.end() && found->param == value ? found : nullptr;
  }

  // Of the instructions that were selected. A later one has that of its origin, or a neighbour's.
  IdVector<MachineInstId, Stamp> stamps;
  IdVector<Value, VReg> vregs;
  Vector<std::pair<Value, Reg>> unused_parameters;
  Vector<StackParameter> stack_parameters;  // In order.
  // Later instructions that have the stamp of another than their origin. In order.
  Vector<std::pair<MachineInstId, MachineInstId>> models;

  // For the emitter, which binds these labels before their instructions. They are its first ones.
  IdVector<MachineInstId, uint32_t> labels;  // 0 where there is none.
  uint32_t end_label = 0;
};

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_IR_MACHINE_DEBUG_INFO_H_
