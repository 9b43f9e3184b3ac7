// How one function's machine code stands to the IR's DebugInfo.

#ifndef FLOE_SRC_MACHINE_IR_MACHINE_DEBUG_INFO_H_
#define FLOE_SRC_MACHINE_IR_MACHINE_DEBUG_INFO_H_

#include <cstdint>
#include <utility>

#include "src/ir/debug_info.h"
#include "src/machine/ir/machine_inst.h"
#include "src/support/id.h"

namespace floe {

struct MachineDebugInfo {
  // Of the instructions that were selected. A later one has that of its origin, or a neighbour's.
  IdVector<MachineInstId, Stamp> stamps;
  IdVector<Value, VReg> vregs;
  Vector<std::pair<Value, Reg>> unused_parameters;

  // For the emitter, which binds these labels before their instructions. They are its first ones.
  IdVector<MachineInstId, uint32_t> labels;  // 0 where there is none.
  uint32_t end_label = 0;
};

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_IR_MACHINE_DEBUG_INFO_H_
