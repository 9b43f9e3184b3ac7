#include "src/pipeline/host.h"

#include "src/target/arm32/target.h"
#include "src/target/x86_64/target.h"

namespace floe::host {

#if defined(__x86_64__)
namespace machine = x86_64;
#else
namespace machine = arm32;
#endif

const Target& target() { return machine::kTarget; }
const Target& core_target() { return machine::kCoreTarget; }

}  // namespace floe::host
