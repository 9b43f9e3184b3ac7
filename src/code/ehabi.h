// Builds the unwind tables of the Exception Handling ABI for the ARM Architecture: .ARM.exidx,
// which is an index of the functions, and .ARM.extab, which holds what doesn't fit there.

#ifndef FLOE_SRC_CODE_EHABI_H_
#define FLOE_SRC_CODE_EHABI_H_

#include "src/code/function_code.h"
#include "src/support/arena.h"

namespace floe {

// The result lives in `arena`.
UnwindRecord BuildEhabiRecord(const FunctionCode& function, Arena& arena);

}  // namespace floe

#endif  // FLOE_SRC_CODE_EHABI_H_
