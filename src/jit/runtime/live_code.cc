#include "src/jit/runtime/live_code.h"

#include "src/jit/runtime/perf_map.h"
#include "src/link/memory/pages.h"

namespace floe {

absl::Status LiveCode::Start(const CodeBlock& block, std::span<uint8_t> pages,
                             const JitSettings& settings) {
  absl::Status status = MakeExecutable(pages);
  if (!status.ok() || block.code().empty()) return status;
  unwinder_entry_.emplace(block);
  if (settings.gdb) debugger_entry_.emplace(block);
  return settings.perf ? AddToPerfMap(block) : status;
}

}  // namespace floe
