// Packs a function's unwinding instructions for .ARM.exidx and .ARM.extab, as the Exception
// Handling ABI for the ARM Architecture lays them out.

#ifndef FLOE_SRC_CODE_ARM_UNWIND_ENTRY_H_
#define FLOE_SRC_CODE_ARM_UNWIND_ENTRY_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "src/support/arena.h"

namespace floe {

struct ArmUnwindEntry {
  // One word stands in the index itself. More go in .ARM.extab, and the index points at them.
  bool is_inline() const { return bytes.size() == 4; }
  // The routine that interprets it, if it has no LSDA.
  std::string_view personality() const {
    return is_inline() ? "__aeabi_unwind_cpp_pr0" : "__aeabi_unwind_cpp_pr1";
  }

  std::span<const uint8_t> bytes;
};

// The result lives in `arena`. An entry that an LSDA is to follow opens with a word for the
// distance to the function's own personality routine.
ArmUnwindEntry PackArmUnwindEntry(std::span<const uint8_t> instructions, Arena& arena,
                                  bool has_lsda = false);

}  // namespace floe

#endif  // FLOE_SRC_CODE_ARM_UNWIND_ENTRY_H_
