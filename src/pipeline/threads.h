// Runs one job on several threads.

#ifndef FLOE_SRC_PIPELINE_THREADS_H_
#define FLOE_SRC_PIPELINE_THREADS_H_

#include "absl/functional/function_ref.h"

namespace floe {

// The cores that this process may run on; at least 1.
unsigned AvailableCores();

// Calls `job` on this thread and on up to `count - 1` new ones, and waits for them all. The system
// may grant fewer, so the calls must share the work out among themselves. Once all have ended, the
// first exception that any of them threw is thrown here.
void RunOnThreads(unsigned count, absl::FunctionRef<void()> job);

}  // namespace floe

#endif  // FLOE_SRC_PIPELINE_THREADS_H_
