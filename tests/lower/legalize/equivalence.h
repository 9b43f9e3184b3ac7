// Checks that legalising a function leaves it legal, and does not change what it does.

#ifndef FLOE_TESTS_LOWER_LEGALIZE_EQUIVALENCE_H_
#define FLOE_TESTS_LOWER_LEGALIZE_EQUIVALENCE_H_

#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "llvm/ADT/APInt.h"
#include "src/ir/legality.h"

namespace floe {

// x86-64's baseline; a 32-bit target with few operations and no vectors; and that with vectors.
enum class Target { kX86, kScalar32, kVector32 };
Legality TableOf(Target target);

using LaneMaker = std::function<llvm::APInt(std::mt19937_64& random, Type lane)>;

// Favours the values at which arithmetic goes wrong.
llvm::APInt EdgeLane(std::mt19937_64& random, Type lane);
LaneMaker LanesBelow(uint64_t limit);

struct Input {
  Type type;
  LaneMaker make_lane = EdgeLane;
};

// `body` sees the inputs as %a, %b and %c, and may use 2048 bytes at %out. It must not return.
// Each input is tried as a loaded value, and the last one also as constants. `prelude` holds types
// and other functions. Inputs that make the original poison are passed over, but not all may.
void ExpectEquivalent(const std::vector<Input>& inputs, const std::string& body,
                      const std::string& prelude = "");

}  // namespace floe

#endif  // FLOE_TESTS_LOWER_LEGALIZE_EQUIVALENCE_H_
