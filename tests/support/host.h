// Lets a test that runs its code tell which machine it is on.

#ifndef FLOE_TESTS_SUPPORT_HOST_H_
#define FLOE_TESTS_SUPPORT_HOST_H_

#include "src/pipeline/host.h"

namespace floe::host {

inline constexpr bool kIsArm = kTriple.starts_with("arm");

}  // namespace floe::host

#endif  // FLOE_TESTS_SUPPORT_HOST_H_
