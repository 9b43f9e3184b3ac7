// The message says it all. A payload would need Abseil's Cord, which the package's libraries lack.

#include "src/sandbox/runtime/outcome.h"

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "src/support/id.h"
#include "src/support/strings.h"

namespace floe::sandbox {
namespace {

constexpr char kExitOpening[] = "the guest exited with code ";

constexpr char kFaultNames[kNumFaults][15] = {"bad-call",       "out-of-bounds", "stack-overflow",
                                              "division",       "unreachable",   "abort",
                                              "missing-import", "timeout"};

std::string TrapOpening(Fault fault) { return Concat("trap: ", NameOf(fault), " in "); }

}  // namespace

std::string_view NameOf(Fault fault) { return kFaultNames[IndexOf(fault)]; }

absl::Status TrapStatus(Fault fault, std::string_view function) {
  return absl::AbortedError(TrapOpening(fault) + absl::Utf8SafeCHexEscape(ForAbseil(function)));
}

absl::Status ExitStatus(int code) { return absl::CancelledError(Concat(kExitOpening, code)); }

std::optional<std::pair<Fault, std::string>> ReadTrap(const absl::Status& status) {
  if (!absl::IsAborted(status)) return std::nullopt;
  for (const Fault fault : IdRange(Fault{0}, kNumFaults)) {
    absl::string_view rest = status.message();
    std::string function;
    if (absl::ConsumePrefix(&rest, TrapOpening(fault)) && absl::CUnescape(rest, &function)) {
      return std::pair(fault, std::move(function));
    }
  }
  return std::nullopt;
}

std::optional<int> ReadExit(const absl::Status& status) {
  absl::string_view rest = status.message();
  int code = 0;
  if (!absl::IsCancelled(status) || !absl::ConsumePrefix(&rest, kExitOpening)) return std::nullopt;
  return absl::SimpleAtoi(rest, &code) ? std::optional(code) : std::nullopt;
}

}  // namespace floe::sandbox
