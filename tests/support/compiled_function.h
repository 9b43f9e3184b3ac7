// A function in the IR's text form, taken through a back end with its allocation checked.

#ifndef FLOE_TESTS_SUPPORT_COMPILED_FUNCTION_H_
#define FLOE_TESTS_SUPPORT_COMPILED_FUNCTION_H_

#include <string>
#include <string_view>
#include <vector>

#include "src/machine/policy.h"
#include "src/machine/target.h"

namespace floe {

struct CompiledFunction {
  // Any error fails the test.
  CompiledFunction(const Target& target, std::string_view text, const Policy& policy = {},
                   std::string_view features = "");

  // The first words of the instructions, with spaces between.
  std::string Mnemonics() const;
  // How many instructions contain `text`.
  int Count(std::string_view text) const;

  std::vector<std::string> instructions;
  int num_split_edges = 0;
};

}  // namespace floe

#endif  // FLOE_TESTS_SUPPORT_COMPILED_FUNCTION_H_
