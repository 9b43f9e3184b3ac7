// Runs IR, before or after legalisation. What is undefined takes random bits, so that code which
// depends on it goes wrong.

#ifndef FLOE_TESTS_SUPPORT_INTERPRETER_H_
#define FLOE_TESTS_SUPPORT_INTERPRETER_H_

#include <bitset>
#include <cstdint>
#include <random>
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
  uint32_t steps = 0;
  bool made_poison = false;
  bool trapped = false;  // By a bad division, or an access outside the memory and the slots.
};

// Calls the module's last function with the address of `memory`. `legality` names the helpers.
Outcome Interpret(const TextModule& module, const Legality& legality, std::vector<uint8_t> memory);

}  // namespace floe

#endif  // FLOE_TESTS_SUPPORT_INTERPRETER_H_
