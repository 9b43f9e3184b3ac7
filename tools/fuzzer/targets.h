// The ways in which bytes from outside reach Floe, for the fuzzer and for the replay of its finds.

#ifndef FLOE_TOOLS_FUZZER_TARGETS_H_
#define FLOE_TOOLS_FUZZER_TARGETS_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace floe::fuzzer {

struct Target {
  std::string_view name;
  absl::Status (*run)(std::string_view input);
  bool takes_bitcode;
};

// Null if there is none.
const Target* FindTarget(std::string_view name);

// Whether the status is other than success or a refusal in one line. All is compiled with --verify,
// so this includes any fault in a function that the default checks have let through.
bool IsFinding(const absl::Status& status);

// A byte in the padding after the bitcode chooses the flags, so a find is still a file that the
// command takes.
uint8_t ChoicesOf(std::string_view bitcode);
std::string WithChoices(std::string bitcode, uint8_t choices);

}  // namespace floe::fuzzer

#endif  // FLOE_TOOLS_FUZZER_TARGETS_H_
