// Says why the system has refused to map or to protect memory.

#ifndef FLOE_SRC_SUPPORT_PROCESS_MAPPINGS_H_
#define FLOE_SRC_SUPPORT_PROCESS_MAPPINGS_H_

#include <string_view>

#include "absl/status/status.h"

namespace floe {

// "cannot ACTION: CAUSE". `error` is the errno of mmap or mprotect, whose ENOMEM has two causes.
absl::Status MappingError(std::string_view action, int error);

}  // namespace floe

#endif  // FLOE_SRC_SUPPORT_PROCESS_MAPPINGS_H_
