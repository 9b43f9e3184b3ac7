// A function before and after a pass, and the check that the two do the same.

#ifndef FLOE_TESTS_OPTIMIZE_SAME_MEANING_H_
#define FLOE_TESTS_OPTIMIZE_SAME_MEANING_H_

#include <gtest/gtest.h>

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "tests/support/interpreter.h"
#include "tests/support/test_function.h"

namespace floe {

// Half of the bytes are those from which the extremes of every type are made.
inline std::vector<uint8_t> RandomMemory(std::mt19937& random) {
  constexpr uint8_t kExtremes[] = {0, 0x7f, 0x80, 0xff};
  std::vector<uint8_t> memory(kMemoryBytes);
  for (uint8_t& byte : memory) byte = random() % 2 == 0 ? kExtremes[random() % 4] : random();
  return memory;
}

// Returns the function as the pass leaves it. Its parameter points to random memory, where it must
// touch the same bytes as before, and leave the same values.
inline TestFunction Transformed(const std::string& text, absl::FunctionRef<void(Cfg&)> pass,
                                int runs = 8) {
  TestFunction before(text);
  TestFunction after(text);
  pass(after.cfg());
  SCOPED_TRACE(text + "\n" + after.Print());
  std::mt19937 random(text.size());
  for (int run = 0; run < runs && !testing::Test::HasFailure(); ++run) {
    const std::vector<uint8_t> memory = RandomMemory(random);
    const Outcome expected = Interpret(before.parsed(), memory);
    const Outcome actual = Interpret(after.parsed(), memory);
    EXPECT_FALSE(expected.trapped || expected.made_poison) << "the test's own function is wrong";
    EXPECT_FALSE(actual.trapped);
    EXPECT_TRUE(actual.touched == expected.touched);
    EXPECT_TRUE(actual.memory == expected.memory);
    EXPECT_EQ(actual.result, expected.result);
  }
  return after;
}

}  // namespace floe

#endif  // FLOE_TESTS_OPTIMIZE_SAME_MEANING_H_
