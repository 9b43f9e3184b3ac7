// Runs IR, before or after legalisation. What is undefined takes random bits, so that code which
// depends on it goes wrong.

#ifndef FLOE_TESTS_SUPPORT_INTERPRETER_H_
#define FLOE_TESTS_SUPPORT_INTERPRETER_H_

#include <bitset>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "llvm/ADT/APInt.h"
#include "src/ir/legality.h"
#include "src/ir/text/text.h"

namespace floe {

llvm::APInt RandomBits(std::mt19937_64& random, uint32_t bits);

inline constexpr size_t kMemoryBytes = 4096;

struct Outcome {
  std::vector<uint8_t> memory;
  std::bitset<kMemoryBytes> touched = {};
  uint64_t result = 0;  // If the function returns one scalar, its low bits.
  uint32_t steps = 0;
  uint32_t num_branches = 0;  // How many of the terminators on the way had a choice.
  bool made_poison = false;
  // By a bad division, an access outside the memory and the slots, a jump that has no edge, or a
  // loop that doesn't end.
  bool trapped = false;
};

// Calls the module's last function with the address of `memory`.
Outcome Interpret(const TextModule& module, std::vector<uint8_t> memory,
                  std::span<const RuntimeHelper> helpers = {});

// Calls a function with `argument` for every parameter. Here undef and fresh slots read as zero,
// and poison or a trap fails the test.
Outcome Evaluate(const Cfg& cfg, uint64_t argument);

}  // namespace floe

#endif  // FLOE_TESTS_SUPPORT_INTERPRETER_H_
