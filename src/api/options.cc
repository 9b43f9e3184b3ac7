#include "src/api/options.h"

#include "src/api/options_access.h"
#include "src/pipeline/flags.h"

namespace floe {

absl::StatusOr<CompileOptions> ResolveOptions(const Options& options) {
  CompileOptions resolved;
  resolved.optimize = options.optimize;
  resolved.threads = options.threads;
  resolved.print = options.log ? options.log : [](std::string_view) {};
  resolved.save = options.save;
  for (const std::string& flag : options.flags) {
    if (absl::Status status = ApplyFlag(flag, resolved); !status.ok()) return status;
  }
  return resolved;
}

}  // namespace floe
