#include "tools/floe/messages.h"

#include <cstdio>
#include <cstdlib>

#include "src/support/escape.h"
#include "src/support/strings.h"

namespace floe {

void PrintToStderr(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

void PrintLine(std::string_view text) { PrintToStderr(EscapeControls(text) + '\n'); }

void Fail(std::string_view message, int status) {
  PrintLine(Concat("floe: ", message));
  std::_Exit(status);
}

void ExitOutOfMemory() {
  PrintToStderr("floe: out of memory\n");
  std::_Exit(EXIT_FAILURE);
}

void Require(const absl::Status& status, std::string_view file) {
  if (!status.ok()) Fail(Concat(file, file.empty() ? "" : ": ", status.message()));
}

}  // namespace floe
