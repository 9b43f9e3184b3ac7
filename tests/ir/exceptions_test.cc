#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "src/analysis/verifier.h"
#include "src/ir/text/text.h"
#include "tests/support/test_function.h"

namespace floe {
namespace {

using testing::HasSubstr;

// As the printer writes it.
constexpr std::string_view kFunction = R"(function @f() -> i32 personality @p types(@t, any) {
n0:
  %0: i32 = call unwinds @g()
  invoke [catch 2, filter 1 2, cleanup], n1, n2
n1:
  return %0
n2:
  %1: tuple = landingpad
  %2: i32 = result %1, 1
  return %2
}
)";

std::string FaultWith(std::string_view old_text, std::string_view new_text) {
  std::string text(kFunction);
  text.replace(text.find(old_text), old_text.size(), new_text);
  const auto parsed = ParseModule(text);
  return std::string((parsed.ok() ? Verify((*parsed)->functions[0]) : parsed.status()).message());
}

TEST(ExceptionsTest, TheTextFormKeepsTypesAndClauses) {
  EXPECT_EQ(TestFunction(kFunction).Print(), kFunction);
}

TEST(ExceptionsTest, AnInvokesResultExistsOnlyBeyondTheNormalEdge) {
  EXPECT_THAT(FaultWith("return %2", "return %0"), HasSubstr("does not dominate"));
  EXPECT_THAT(FaultWith("return %2", "jump n1"), HasSubstr("does not dominate"));
}

TEST(ExceptionsTest, TheVerifierPairsCallsInvokesAndLandingPads) {
  EXPECT_THAT(FaultWith("call unwinds", "call"), HasSubstr("one call that unwinds"));
  EXPECT_THAT(FaultWith("return %0", "jump n2"), HasSubstr("a landing node is shared"));
  EXPECT_THAT(FaultWith("n1, n2", "n2, n1"), HasSubstr("must lead to a landingpad"));
  EXPECT_THAT(FaultWith("catch 2", "catch 3"), HasSubstr("bad clauses"));
  EXPECT_THAT(FaultWith(" personality @p", ""), HasSubstr("no personality"));
}

}  // namespace
}  // namespace floe
