// The host's half of the guest's C library: the little that runs outside the sandbox.

#ifndef FLOE_SRC_SANDBOX_LIBRARY_IMPORTS_H_
#define FLOE_SRC_SANDBOX_LIBRARY_IMPORTS_H_

#include <optional>
#include <string_view>

#include "src/sandbox/host_call.h"

namespace floe::sandbox {

// The functions of libc/host.h and libc/maths.def. Each is safe with any arguments, and takes a
// bounded time.
std::optional<TrustedImport> FindTrustedImport(std::string_view name);

// A routine of libgcc or libm that the legaliser calls, or null. It takes only values, and can't
// fault.
const void* FindNativeHelper(std::string_view name);

}  // namespace floe::sandbox

#endif  // FLOE_SRC_SANDBOX_LIBRARY_IMPORTS_H_
