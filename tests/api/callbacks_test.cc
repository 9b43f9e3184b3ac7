// What a host's callback throws or returns comes back to the host as it was.

#include <gtest/gtest.h>

#include <csetjmp>
#include <new>
#include <string>

#include "absl/strings/cord.h"
#include "src/api/jit.h"
#include "src/api/sandbox.h"
#include "src/api/translate.h"
#include "tests/api/host_bitcode.h"

namespace floe {
namespace {

constexpr char kRelay[] = "int ask(void); int relay(void) { return ask(); }";

struct HostsOwn {};

// Floe must not take the second for a shortage of its own.
template <typename Exception>
class ThrowingCallbackTest : public testing::Test {
 protected:
  static constexpr auto kThrow = [](auto&&...) { throw Exception(); };
  const std::string bitcode_ = HostBitcode(kRelay);
};
using Exceptions = testing::Types<HostsOwn, std::bad_array_new_length>;
TYPED_TEST_SUITE(ThrowingCallbackTest, Exceptions);

TYPED_TEST(ThrowingCallbackTest, TranslatePassesItOn) {
  const auto translate = [&](const Options& options) {
    return Translate(this->bitcode_, FileFormat::kObject, options);
  };
  EXPECT_THROW((void)translate({.flags = {"--print-after=all"}, .log = this->kThrow}), TypeParam);
  EXPECT_THROW((void)translate({.flags = {"--time-passes"}, .log = this->kThrow}), TypeParam);
  EXPECT_THROW((void)translate({.flags = {"--dot-cfg=relay"}, .save = this->kThrow}), TypeParam);
  EXPECT_THROW((void)Translate(this->bitcode_, FileFormat::kAssembly, {}, this->kThrow), TypeParam);
}

TYPED_TEST(ThrowingCallbackTest, AJitPassesItOnAndAddsNothing) {
  bool throws = true;
  const auto log = [&](std::string_view) {
    if (throws) throw TypeParam();
  };
  Jit jit = Jit::Create({.compile = {.flags = {"--print-after=all"}, .log = log}}).value();
  ASSERT_TRUE(jit.Define("ask", +[] { return 7; }).ok());
  EXPECT_THROW((void)jit.AddBitcode(this->bitcode_), TypeParam);
  throws = false;
  ASSERT_EQ(jit.AddBitcode(this->bitcode_).status(), absl::OkStatus());
  EXPECT_EQ(jit.Function<int()>("relay").value()(), 7);
}

TYPED_TEST(ThrowingCallbackTest, TheSandboxsCompilerPassesItOn) {
  const SandboxOptions options = {.compile = {.flags = {"--print-after=all"}, .log = this->kThrow}};
  EXPECT_THROW((void)SandboxModule::Compile(this->bitcode_, options), TypeParam);
}

TEST(CallbackTest, AnImportsErrorKeepsItsPayloadAndIsNoTrap) {
  absl::Status refusal = absl::AbortedError("trap: abort in relay");
  refusal.SetPayload("host/reason", absl::Cord("the host has its own reasons"));
  const auto ask = [&](SandboxInstance&, std::span<const GuestValue>) { return refusal; };
  SandboxInstance guest = SandboxModule::Compile(HostBitcode(kRelay))
                              .value()
                              .Instantiate({.imports = {{"ask", {GuestType::kI32}, ask}}})
                              .value();
  const absl::Status status = guest.Call("relay").status();
  EXPECT_EQ(status, refusal);
  EXPECT_FALSE(TrapOf(status));
}

// The sanitized build shows that this leaks nothing.
TEST(CallbackTest, ALazyFailuresHandlerMayJumpAway) {
  static std::jmp_buf back;
  static int num_failures;
  const auto handler = [](std::string_view function, const absl::Status& error) -> void* {
    num_failures += function == "faulty" && error.message().find("nonsense") != function.npos;
    std::longjmp(back, 1);
  };
  const Jit jit = [&] {
    Jit made = Jit::Create({.lazy = true, .on_lazy_failure = handler}).value();
    EXPECT_TRUE(made.AddBitcode(HostBitcode("void faulty(void) { __asm__(\"nonsense\"); }")).ok());
    return made;
  }();
  auto* const faulty = jit.Function<void()>("faulty").value();
  num_failures = 0;
  if (setjmp(back) == 0) faulty();
  if (setjmp(back) == 0) faulty();
  EXPECT_EQ(num_failures, 2);
}

}  // namespace
}  // namespace floe
