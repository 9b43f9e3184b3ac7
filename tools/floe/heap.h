// The command's heap.

#ifndef FLOE_TOOLS_FLOE_HEAP_H_
#define FLOE_TOOLS_FLOE_HEAP_H_

#include <cstddef>

namespace floe {

// Asks for transparent huge pages for the heap that an input of this size will need. Without them,
// page faults take a twentieth of the command's time.
void PrepareHeap(size_t input_bytes);

}  // namespace floe

#endif  // FLOE_TOOLS_FLOE_HEAP_H_
