// Runs a function on integers of up to 64 bits, to show that a pass kept its meaning.

#ifndef FLOE_TESTS_SUPPORT_EVALUATE_H_
#define FLOE_TESTS_SUPPORT_EVALUATE_H_

#include <cstdint>

#include "src/ir/cfg.h"

namespace floe {

struct Outcome {
  uint64_t result;
  int num_branches;  // How many of the terminators on the way had a choice.
};

// Every parameter is `argument`. Undef and fresh slots read as zero. An operation that this doesn't
// know, or one that misbehaves, fails the test.
Outcome Evaluate(const Cfg& cfg, uint64_t argument);

}  // namespace floe

#endif  // FLOE_TESTS_SUPPORT_EVALUATE_H_
