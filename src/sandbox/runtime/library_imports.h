// The host's half of the guest's C library: the little that runs outside the sandbox.

#ifndef FLOE_SRC_SANDBOX_RUNTIME_LIBRARY_IMPORTS_H_
#define FLOE_SRC_SANDBOX_RUNTIME_LIBRARY_IMPORTS_H_

#include <optional>
#include <string_view>

#include "src/sandbox/runtime/host_call.h"

namespace floe::sandbox {

// The functions of libc/host.h and libc/maths.def. Each is safe with any arguments, and takes a
// bounded time.
std::optional<TrustedImport> FindTrustedImport(std::string_view name);

// The one among them that runs code of the host's: its output sink.
bool WriteOutput(HostCall& call);

// A routine of libgcc or libm that the legaliser calls. It takes only values, and can't fault.
struct NativeHelper {
  std::string_view name;
  std::string_view signature;  // For SpellLetters.
  void (*routine)();
};

// Null if there is none of that name.
const NativeHelper* FindNativeHelper(std::string_view name);

}  // namespace floe::sandbox

#endif  // FLOE_SRC_SANDBOX_RUNTIME_LIBRARY_IMPORTS_H_
