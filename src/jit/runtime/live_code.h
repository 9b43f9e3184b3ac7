// A block of code that is ready to run, and that the unwinder and any tools know of.

#ifndef FLOE_SRC_JIT_RUNTIME_LIVE_CODE_H_
#define FLOE_SRC_JIT_RUNTIME_LIVE_CODE_H_

#include <cstdint>
#include <optional>
#include <span>

#include "absl/status/status.h"
#include "src/jit/runtime/debugger.h"
#include "src/jit/runtime/gdb_support.h"
#include "src/jit/runtime/unwinder.h"
#include "src/jit/settings.h"
#include "src/link/memory/code_block.h"

namespace floe {

// It must end before the block's memory does.
class LiveCode {
 public:
  // The block is somewhere in `pages`, which become executable.
  absl::Status Start(const LinkedBlock& linked, std::span<uint8_t> pages,
                     const JitSettings& settings);

 private:
  std::optional<UnwinderEntry> unwinder_entry_;
  std::optional<DebuggerEntry> debugger_entry_;
};

}  // namespace floe

#endif  // FLOE_SRC_JIT_RUNTIME_LIVE_CODE_H_
