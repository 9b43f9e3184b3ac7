// What the command writes to standard error.

#ifndef FLOE_TOOLS_FLOE_MESSAGES_H_
#define FLOE_TOOLS_FLOE_MESSAGES_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace floe {

void PrintToStderr(std::string_view text);

// Prints one line, whatever bytes the message and the path in it hold, and exits.
[[noreturn]] void Fail(std::string_view message, int status = 1);
// Only prints such a line, without the command's name.
void PrintLine(std::string_view text);
// Fails, and allocates nothing.
[[noreturn]] void ExitOutOfMemory();
// Fails unless the status is OK.
void Require(const absl::Status& status, std::string_view file = {});

// The input's name, for a message.
inline std::string_view InputName(const std::string& path) {
  return path == "-" ? "<stdin>" : std::string_view(path);
}

}  // namespace floe

#endif  // FLOE_TOOLS_FLOE_MESSAGES_H_
