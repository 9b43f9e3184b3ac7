// Reads the text of printer.h, so that a test can run a pass on machine code. The command doesn't
// link it.

#ifndef FLOE_SRC_MACHINE_IR_PARSER_H_
#define FLOE_SRC_MACHINE_IR_PARSER_H_

#include <string_view>

#include "absl/status/status.h"
#include "src/machine/ir/machine_cfg.h"

namespace floe {

// Replaces `code` by the text's function. It keeps its target. `cfg` keeps its module, which must
// have each global that the text names, and gets only the helpers and the table of exceptions. An
// error starts with "line N: ".
absl::Status ParseMachineCfg(std::string_view text, Cfg& cfg, MachineCfg& code);

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_IR_PARSER_H_
