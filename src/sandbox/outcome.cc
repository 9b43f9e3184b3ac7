#include "src/sandbox/outcome.h"

#include "absl/strings/cord.h"
#include "absl/strings/numbers.h"
#include "src/support/id.h"
#include "src/support/strings.h"

namespace floe::sandbox {
namespace {

constexpr char kTrapPayload[] = "floe/trap";  // The Fault's byte, and then the function's name.
constexpr char kExitPayload[] = "floe/exit";  // The code, in decimal.

constexpr char kFaultNames[kNumFaults][15] = {"bad-call",       "out-of-bounds", "stack-overflow",
                                              "division",       "unreachable",   "abort",
                                              "missing-import", "timeout"};

// Empty if there is none.
std::string PayloadOf(const absl::Status& status, const char* name) {
  const auto payload = status.GetPayload(name);
  return payload.has_value() ? std::string(*payload) : std::string();
}

}  // namespace

std::string_view NameOf(Fault fault) { return kFaultNames[IndexOf(fault)]; }

absl::Status TrapStatus(Fault fault, std::string_view function) {
  absl::Status status = absl::AbortedError(
      Concat("trap: ", NameOf(fault), " in ", absl::Utf8SafeCHexEscape(ForAbseil(function))));
  const std::string payload = static_cast<char>(fault) + std::string(function);
  status.SetPayload(kTrapPayload, absl::Cord(payload));
  return status;
}

absl::Status ExitStatus(int code) {
  absl::Status status = absl::CancelledError(Concat("the guest exited with code ", code));
  const std::string payload = Concat(code);
  status.SetPayload(kExitPayload, absl::Cord(payload));
  return status;
}

std::optional<std::pair<Fault, std::string>> ReadTrap(const absl::Status& status) {
  const std::string payload = PayloadOf(status, kTrapPayload);
  if (payload.empty() || static_cast<uint8_t>(payload[0]) >= kNumFaults) return std::nullopt;
  return std::pair(static_cast<Fault>(payload[0]), payload.substr(1));
}

std::optional<int> ReadExit(const absl::Status& status) {
  int code = 0;
  if (!absl::SimpleAtoi(PayloadOf(status, kExitPayload), &code)) return std::nullopt;
  return code;
}

}  // namespace floe::sandbox
