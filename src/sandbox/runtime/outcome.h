// The statuses with which a guest's call ends early.

#ifndef FLOE_SRC_SANDBOX_RUNTIME_OUTCOME_H_
#define FLOE_SRC_SANDBOX_RUNTIME_OUTCOME_H_

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "src/sandbox/layout.h"

namespace floe::sandbox {

std::string_view NameOf(Fault fault);

absl::Status TrapStatus(Fault fault, std::string_view function);
absl::Status ExitStatus(int code);

// Each gives back what made such a status.
std::optional<std::pair<Fault, std::string>> ReadTrap(const absl::Status& status);
std::optional<int> ReadExit(const absl::Status& status);

}  // namespace floe::sandbox

#endif  // FLOE_SRC_SANDBOX_RUNTIME_OUTCOME_H_
