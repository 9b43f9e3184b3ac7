#include "src/jit/runtime/perf_map.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <string>

#include "src/support/escape.h"
#include "src/support/strings.h"

namespace floe {

absl::Status AddToPerfMap(const CodeBlock& block) {
  std::string lines;
  for (size_t i = 0; i < block.functions().size(); ++i) {
    AppendTo(lines, absl::Hex(block.address_of(i)), " ",
             absl::Hex(block.functions()[i].code.bytes.size()), " ",
             EscapeControls(block.name_of(i)), "\n");
  }
  // One write keeps the lines whole when other JITs in the process append too.
  const std::string path = Concat("/tmp/perf-", getpid(), ".map");
  const int file = open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
  const bool is_written = file >= 0 && write(file, lines.data(), lines.size()) >= 0;
  const int error = errno;
  if (file >= 0) close(file);
  if (is_written) return absl::OkStatus();
  return absl::UnavailableError(Concat("cannot write ", path, ": ", std::strerror(error)));
}

}  // namespace floe
