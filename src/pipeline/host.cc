#include "src/pipeline/host.h"

#include "src/target/arm32/target.h"
#include "src/target/x86_64/target.h"

namespace floe::host {

const Target& target() {
#if defined(__x86_64__)
  return x86_64::kTarget;
#else
  return arm32::kTarget;
#endif
}

}  // namespace floe::host
