#include "src/jit/runtime/live_code.h"

#include "src/jit/runtime/perf_support.h"
#include "src/link/memory/pages.h"

namespace floe {

absl::Status LiveCode::Start(const LinkedBlock& linked, std::span<uint8_t> pages,
                             const JitSettings& settings) {
  if (absl::Status status = MakeExecutable(pages); !status.ok()) return status;
  const CodeBlock& block = linked.block;
  if (settings.gdb != nullptr && (block.module().debug != nullptr || !block.code().empty()))
    debugger_entry_.emplace(settings.gdb->symbol_file_of(linked));
  if (block.code().empty()) return absl::OkStatus();
  unwinder_entry_.emplace(block);
  return settings.perf != nullptr ? settings.perf->add(block) : absl::OkStatus();
}

}  // namespace floe
