// Reads the text of printer.h, so that a test can run a pass on machine code. The command doesn't
// link it.

#ifndef FLOE_SRC_MACHINE_IR_PARSER_H_
#define FLOE_SRC_MACHINE_IR_PARSER_H_

#include <string_view>

#include "absl/status/status.h"
#include "src/machine/ir/machine_cfg.h"

namespace floe {

// Replaces `code` and its Cfg by the text's function. They keep their target and their module,
// which must have each global that the text names. An error starts with "line N: ".
//
// The Cfg gets the nodes, the edges and the side tables, but nothing for a node to compute. So only
// weights and loops bear on its frequencies.
absl::Status ParseMachineCfg(std::string_view text, MachineCfg& code);

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_IR_PARSER_H_
