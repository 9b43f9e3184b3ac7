// What a function asks to have added to its code, for profilers, tracers and patchers.

#ifndef FLOE_SRC_IR_INSTRUMENTATION_H_
#define FLOE_SRC_IR_INSTRUMENTATION_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "src/ir/module.h"

namespace floe {

// Functions to call as a function is entered, and as it returns. Either may be none.
struct Hooks {
  struct Hook {
    GlobalId function = kNo<GlobalId>;
    bool takes_addresses = false;  // Those of the function and of its call site.
  };

  bool any() const { return entry.function != kNo<GlobalId> || exit.function != kNo<GlobalId>; }

  Hook entry;
  Hook exit;
};

// Bytes in a function's own section. A fixup has 4 or 8 of them, and its base is none or the
// function. The fixups are in order.
struct InlineData {
  std::span<const uint8_t> bytes;
  std::span<const DataFixup> fixups;
};

// No-ops that a patcher may write over, and where their address is listed.
struct PatchArea {
  uint32_t nops_at_entry = 0;
  uint32_t bytes_before_entry = 0;  // To its start, if that lies in the prefix.
  std::string_view section = "__patchable_function_entries";
};

struct XRay {
  bool is_forced = false;
  // Otherwise the function needs this many instructions, or a loop.
  std::optional<uint64_t> threshold;
  bool ignores_loops = false;
  bool logs_argument = false;
  bool skips_entry = false;
  bool skips_exits = false;
  // Until LLVM 17, the runtime's index of functions held two addresses for each.
  bool has_absolute_index = false;
};

struct Instrumentation {
  bool has_inline_data() const { return !prefix.bytes.empty() || !prologue.bytes.empty(); }
  // Whether it matters where the function's code lies: other code reads or rewrites it.
  bool exposes_code() const { return has_inline_data() || patch_area || xray; }

  // Calls `visit` with each global that the additions refer to.
  template <typename Visitor>
  void ForEachReference(Visitor visit) const {
    for (const GlobalId hook :
         {before_inlining.entry.function, before_inlining.exit.function,
          after_inlining.entry.function, after_inlining.exit.function, early_hook}) {
      if (hook != kNo<GlobalId>) visit(hook);
    }
    for (const InlineData& data : {prefix, prologue}) {
      for (const DataFixup& fixup : data.fixups) visit(fixup.target);
    }
  }

  std::string_view origin;  // One of the things that asked for it, as a message names it.
  Hooks before_inlining;
  Hooks after_inlining;
  GlobalId early_hook = kNo<GlobalId>;  // See Abi::early_hook.
  // All that lies before the entry: prefix data, no-ops, and the hash of the function's type.
  InlineData prefix;
  bool aligns_prefix = false;  // The function's alignment is that of its start, not of the entry.
  InlineData prologue;         // It runs, from the entry.
  std::optional<PatchArea> patch_area;
  std::optional<XRay> xray;
};

}  // namespace floe

#endif  // FLOE_SRC_IR_INSTRUMENTATION_H_
