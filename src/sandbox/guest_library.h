// The C library that every guest is linked with. Its source is in src/sandbox/libc.

#ifndef FLOE_SRC_SANDBOX_GUEST_LIBRARY_H_
#define FLOE_SRC_SANDBOX_GUEST_LIBRARY_H_

#include <string_view>

namespace floe::sandbox {

// One module, for the host's architecture. The build writes this function.
std::string_view GuestLibraryBitcode();

}  // namespace floe::sandbox

#endif  // FLOE_SRC_SANDBOX_GUEST_LIBRARY_H_
