// A function for a test to work on, written in the IR's text form.

#ifndef FLOE_TESTS_SUPPORT_TEST_FUNCTION_H_
#define FLOE_TESTS_SUPPORT_TEST_FUNCTION_H_

#include <memory>
#include <string>
#include <string_view>

#include "src/ir/cfg.h"
#include "src/ir/text/text.h"

namespace floe {

class TestFunction {
 public:
  // Takes the last function of a module. Text that doesn't parse and verify stops the test binary.
  explicit TestFunction(std::string_view text);

  Cfg& cfg() { return parsed_->functions.back(); }
  Module& module() { return parsed_->module; }
  const TextModule& parsed() const { return *parsed_; }

  // Fails the test if the function no longer verifies.
  std::string Print();
  // How many such instructions the reachable nodes hold.
  int Count(Op op);

 private:
  std::unique_ptr<TextModule> parsed_;
};

// The text as Print would give it, so that an expectation may choose its own names.
std::string Canonical(std::string_view text);

}  // namespace floe

#endif  // FLOE_TESTS_SUPPORT_TEST_FUNCTION_H_
