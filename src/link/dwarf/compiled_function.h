// One function's record, with its labels as the output spells them.

#ifndef FLOE_SRC_LINK_DWARF_COMPILED_FUNCTION_H_
#define FLOE_SRC_LINK_DWARF_COMPILED_FUNCTION_H_

#include <cstdint>
#include "src/code/function_debug_info.h"
#include "src/ir/module.h"

namespace floe::dwarf {

// A position is an offset in the function's code. In assembly text it is twice a label's number,
// plus one for the byte before that label. Either way the function starts at zero.
struct CompiledFunction {
  uint32_t PositionOf(CodePoint point) const {
    return info.offsets.empty() ? 2 * point.label + (point.is_in_call ? 1 : 0)
                                : info.OffsetOf(point);
  }
  uint32_t end() const { return PositionOf({info.end_label}); }

  GlobalId symbol;
  const FunctionDebugInfo& info;
};

}  // namespace floe::dwarf

#endif  // FLOE_SRC_LINK_DWARF_COMPILED_FUNCTION_H_
