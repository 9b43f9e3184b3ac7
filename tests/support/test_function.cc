#include "tests/support/test_function.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>

#include "src/analysis/block_order.h"
#include "src/analysis/verifier.h"

namespace floe {

TestFunction::TestFunction(std::string_view text) {
  absl::StatusOr<std::unique_ptr<TextModule>> parsed = ParseModule(text);
  absl::Status status = parsed.status();
  if (status.ok()) {
    parsed_ = *std::move(parsed);
    status = parsed_->functions.empty() ? absl::InvalidArgumentError("no function") : Verify(cfg());
  }
  if (status.ok()) return;
  std::cerr << "A test's IR is wrong: " << status.message() << "\n" << text << "\n";
  std::abort();
}

std::string TestFunction::Print() {
  std::string text = PrintCfg(cfg());
  const absl::Status status = Verify(cfg());
  EXPECT_TRUE(status.ok()) << status.message() << "\n" << text;
  return text;
}

int TestFunction::Count(Op op) {
  BlockOrder order;
  order.Compute(cfg());
  int count = 0;
  for (const NodeId node : order.nodes()) {
    for (const Value value : cfg().body(node)) count += cfg()[value].op() == op ? 1 : 0;
  }
  return count;
}

std::string Canonical(std::string_view text) { return TestFunction(text).Print(); }

}  // namespace floe
