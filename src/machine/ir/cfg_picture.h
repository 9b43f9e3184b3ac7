// Draws a function's finished control flow for Graphviz.

#ifndef FLOE_SRC_MACHINE_IR_CFG_PICTURE_H_
#define FLOE_SRC_MACHINE_IR_CFG_PICTURE_H_

#include <span>
#include <string>

#include "src/analysis/frequencies.h"
#include "src/machine/ir/machine_cfg.h"

namespace floe {

// Each node has its place in the layout and its machine code, and each loop has a frame. An edge
// to the next node is bold, and an unwind edge is dashed. With `frequencies`, the edges of a branch
// show their odds.
std::string DrawCfg(const MachineCfg& code, const Frequencies* frequencies);

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_IR_CFG_PICTURE_H_
