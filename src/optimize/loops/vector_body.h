// Writes a vector loop by its plan. Branches become masks, and their joins selects.

#ifndef FLOE_SRC_OPTIMIZE_LOOPS_VECTOR_BODY_H_
#define FLOE_SRC_OPTIMIZE_LOOPS_VECTOR_BODY_H_

#include <cstdint>
#include "src/ir/editor.h"
#include "src/optimize/loops/main_loop.h"
#include "src/optimize/loops/vector_plan.h"

namespace floe {

// `turns` is a multiple of `lanes`, and not 0. It starts in the current node, and leaves the main
// loop.
void WriteVectorLoop(Editor& editor, const InnerLoop& loop, const Inductions& inductions,
                     const VectorPlan& plan, MainLoop& main, uint32_t lanes, Value turns);

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_LOOPS_VECTOR_BODY_H_
