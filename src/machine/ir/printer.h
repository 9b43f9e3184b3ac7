// Machine code as text, for dumps, messages and tests. It needs nothing of a target but its
// descriptors and registers. docs/ir.md gives the syntax.
//
//   n1(v3:rax, v4):
//     v5:rax = AddRM.4 v3:rax, [slot2 + v1:rdi + v2:rsi*4 + 8]
//     Branch cc5 -> n1(v5, v4), n2

#ifndef FLOE_SRC_MACHINE_IR_PRINTER_H_
#define FLOE_SRC_MACHINE_IR_PRINTER_H_

#include <string>

#include "src/machine/ir/machine_cfg.h"

namespace floe {

std::string PrintMachineInst(const MachineCfg& code, const MachineInst& inst);
std::string PrintMachineNode(const MachineCfg& code, NodeId node);
// The declarations come first, and then each node that has a body.
std::string PrintMachineCfg(const MachineCfg& code);

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_IR_PRINTER_H_
