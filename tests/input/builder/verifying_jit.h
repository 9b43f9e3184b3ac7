// A JIT that checks the IR between its passes.

#ifndef FLOE_TESTS_INPUT_BUILDER_VERIFYING_JIT_H_
#define FLOE_TESTS_INPUT_BUILDER_VERIFYING_JIT_H_

#include <gtest/gtest.h>

#include <string_view>
#include <utility>

#include "src/api/builder.h"
#include "src/api/jit.h"

namespace floe::builder_test {

inline Jit VerifyingJit(bool optimize, bool lazy = false) {
  return Jit::Create({.compile = {.optimize = optimize, .flags = {"--verify"}}, .lazy = lazy})
      .value();
}

// The parameter is whether to optimise.
class RunningTest : public testing::TestWithParam<bool> {
 protected:
  // Adds the module, and starts another in its place.
  template <typename F>
  F* Finish(std::string_view name = "f") {
    if (handle != ModuleHandle()) {
      EXPECT_EQ(jit.Remove(handle), absl::OkStatus());
    }
    handle = jit.Add(std::exchange(module, {})).value();
    return jit.Function<F>(name).value();
  }

  Jit jit = VerifyingJit(GetParam());
  ModuleBuilder module;
  ModuleHandle handle = {};
};

}  // namespace floe::builder_test

#endif  // FLOE_TESTS_INPUT_BUILDER_VERIFYING_JIT_H_
