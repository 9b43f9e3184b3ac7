// A guest's constructors and destructors, in the order that a static link would give them.

#ifndef FLOE_SRC_LINK_STRUCTORS_H_
#define FLOE_SRC_LINK_STRUCTORS_H_

#include <cstddef>

#include "src/ir/module.h"
#include "src/support/id.h"

namespace floe::sandbox {

// They come from the module's own lists, and from the variables that lie in .init_array and its
// kin, .ctors and .dtors among them.
struct StructorArrays {
  // .preinit_array, .init_array, and then .fini_array, which runs from the last to the first.
  Vector<GlobalId> functions;
  size_t num_early = 0;         // In the first array.
  size_t num_constructors = 0;  // In the first two.
};

StructorArrays GatherStructors(const Module& module);

}  // namespace floe::sandbox

#endif  // FLOE_SRC_LINK_STRUCTORS_H_
