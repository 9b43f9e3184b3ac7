// The command's heap.

#ifndef FLOE_TOOLS_FLOE_HEAP_H_
#define FLOE_TOOLS_FLOE_HEAP_H_

#include <cstddef>

namespace floe {

// Asks that the memory for translating an input of this size come in huge pages. Faulting it in
// page by page takes a twentieth of the time.
void PrepareHeap(size_t input_bytes);

}  // namespace floe

#endif  // FLOE_TOOLS_FLOE_HEAP_H_
