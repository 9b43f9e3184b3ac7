#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <utility>

#include "src/api/floe_sandbox.h"
#include "tests/api/c_errors.h"
#include "tests/api/host_bitcode.h"

namespace {

using testing::HasSubstr;

constexpr char kGuest[] = R"(
  double ask(const char* question);
  void exit(int);
  int puts(const char*);
  char word[] = "ready";
  double first;
  __attribute__((constructor)) static void start(void) { first = ask(word); }
  double answer(const char* question, float scale) { return first + scale * ask(question); }
  long long negate(long long x) { return -x; }
  int ratio(int x) { return 84 / x; }
  void leave(void) { puts("bye"); exit(5); }
  void spin(void) { for (;;); }
)";

// Answers with the length of the question, and refuses an empty one.
floe_error* Ask(void* count, floe_instance* caller, const floe_guest_value* args,
                floe_guest_value* result) {
  ++*static_cast<int*>(count);
  const char* text = nullptr;
  size_t length = 0;
  if (floe_error* error = floe_instance_view_string(caller, args[0].as.pointer, &text, &length)) {
    return error;
  }
  result->as.f64 = length;
  return length == 0 ? floe_error_new(FLOE_NOT_FOUND, "no question") : nullptr;
}

class CSandboxTest : public testing::Test {
 protected:
  void SetUp() override {
    const std::string bitcode = floe::HostBitcode(kGuest);
    floe_options* compile = floe_options_new();
    floe_options_set_max_memory(compile, 4 << 20);
    floe_options_add_library_export(compile, "strlen");
    floe_error* error = floe_sandbox_new(bitcode.data(), bitcode.size(), compile, &sandbox);
    floe_options_free(compile);
    ASSERT_EQ(MessageOf(error), "");

    const floe_type pointer = FLOE_PTR;
    floe_instance_options_set_memory(options, 4 << 20);
    floe_instance_options_set_stack(options, 1 << 18);
    floe_instance_options_set_output(
        options,
        [](void* to, int /*stream*/, const char* text, size_t size) {
          static_cast<std::string*>(to)->append(text, size);
        },
        &output);
    ASSERT_EQ(floe_instance_options_grant(options, "ask", FLOE_F64, &pointer, 1, Ask, &questions),
              nullptr);
    ASSERT_EQ(MessageOf(floe_instance_new(sandbox, options, &instance)), "");
  }
  void TearDown() override {
    floe_sandbox_free(sandbox);
    floe_instance_options_free(options);
    floe_instance_free(instance);
  }

  floe_guest_value Text(const std::string& text) {
    floe_guest_value value = {FLOE_PTR, {}};
    EXPECT_EQ(floe_instance_copy_in(instance, text.data(), text.size(), &value.as.pointer),
              nullptr);
    return value;
  }
  floe_error* Call(const char* name, std::initializer_list<floe_guest_value> args = {}) {
    return floe_instance_call(instance, name, args.begin(), args.size(), &result);
  }

  floe_sandbox* sandbox = nullptr;
  floe_instance_options* options = floe_instance_options_new();
  floe_instance* instance = nullptr;
  floe_guest_value result = {};
  std::string output;
  int questions = 0;
};

TEST_F(CSandboxTest, ValuesOfEachTypeCrossBothWays) {
  ASSERT_EQ(MessageOf(Call("answer", {Text("why"), {FLOE_F32, {.f32 = 0.5}}})), "");
  EXPECT_EQ(result.type, FLOE_F64);
  EXPECT_EQ(result.as.f64, 5 + 0.5 * 3);
  EXPECT_EQ(questions, 2);
  ASSERT_EQ(MessageOf(Call("negate", {{FLOE_I64, {.i64 = int64_t{1} << 40}}})), "");
  EXPECT_EQ(result.as.i64, -(int64_t{1} << 40));
  ASSERT_EQ(MessageOf(Call("strlen", {Text("four")})), "");
  EXPECT_EQ(result.as.pointer, 4u);
}

TEST_F(CSandboxTest, ABacktraceOutlivesItsGuest) {
  floe_error* trap = Call("answer", {{FLOE_PTR, {}}, {FLOE_F32, {}}});
  floe_instance_free(std::exchange(instance, nullptr));
  floe_sandbox_free(std::exchange(sandbox, nullptr));
  const floe_frame* frames = nullptr;
  bool is_truncated = true;
  ASSERT_EQ(floe_error_backtrace(trap, &frames, &is_truncated), 2u);
  EXPECT_STREQ(frames[0].function, "ask");
  EXPECT_STREQ(frames[1].function, "answer");
  EXPECT_STREQ(frames[1].file, "");
  EXPECT_FALSE(is_truncated);
  EXPECT_EQ(floe_error_backtrace(nullptr, nullptr, nullptr), 0u);
  floe_error_free(trap);
}

TEST_F(CSandboxTest, AViewIsChecked) {
  floe_guest_address word = 0;
  void* bytes = nullptr;
  ASSERT_EQ(MessageOf(floe_sandbox_lookup(sandbox, "word", &word)), "");
  EXPECT_NE(MessageOf(floe_instance_view(instance, word, 4 << 20, &bytes)), "");
  EXPECT_EQ(bytes, nullptr);
  ASSERT_EQ(MessageOf(floe_instance_view(instance, word, 6, &bytes)), "");
  EXPECT_STREQ(static_cast<char*>(bytes), "ready");
}

TEST_F(CSandboxTest, ATrapHasItsKindAndItsFunction) {
  floe_error* error = Call("ratio", {{FLOE_I32, {.i32 = 0}}});
  EXPECT_EQ(floe_error_code(error), FLOE_ABORTED);
  EXPECT_STREQ(floe_error_trap_kind(error), "division");
  EXPECT_STREQ(floe_error_trap_function(error), "ratio");
  EXPECT_FALSE(floe_error_exit_code(error, nullptr));
  floe_error_free(error);
  ASSERT_EQ(MessageOf(Call("ratio", {{FLOE_I32, {.i32 = -2}}})), "");
  EXPECT_EQ(result.as.i32, -42);
}

TEST_F(CSandboxTest, ExitGivesItsCode) {
  floe_error* error = Call("leave");
  int code = 0;
  EXPECT_TRUE(floe_error_exit_code(error, &code));
  EXPECT_EQ(code, 5);
  EXPECT_EQ(floe_error_trap_kind(error), nullptr);
  floe_error_free(error);
  EXPECT_EQ(output, "bye\n");
}

TEST_F(CSandboxTest, AnImportsErrorEndsTheCall) {
  EXPECT_EQ(MessageOf(Call("answer", {Text(""), {FLOE_F32, {}}})), "no question");
  EXPECT_THAT(MessageOf(Call("answer", {{FLOE_PTR, {}}, {FLOE_F32, {}}})),
              HasSubstr("out-of-bounds"));
}

TEST_F(CSandboxTest, AnInterruptionAndATimeLimitEachEndALoop) {
  floe_instance_interrupt(instance);
  EXPECT_THAT(MessageOf(Call("spin")), HasSubstr("timeout"));
  floe_instance_free(instance);
  instance = nullptr;
  floe_instance_options_set_time_limit(options, 20'000'000);
  // On a busy machine, the constructor may already use up the time.
  floe_error* error = floe_instance_new(sandbox, options, &instance);
  EXPECT_THAT(MessageOf(error != nullptr ? error : Call("spin")), HasSubstr("timeout"));
}

TEST_F(CSandboxTest, MisuseIsAnError) {
  EXPECT_THAT(MessageOf(Call("absent")), HasSubstr("'absent'"));
  EXPECT_NE(MessageOf(Call("ratio", {{FLOE_BOOL, {}}})), "");
  EXPECT_THAT(MessageOf(floe_instance_call(nullptr, "spin", nullptr, 0, nullptr)),
              HasSubstr("'instance' is NULL"));
  EXPECT_THAT(MessageOf(floe_instance_call(instance, "ratio", nullptr, 1, nullptr)),
              HasSubstr("'args' is NULL"));
  EXPECT_THAT(
      MessageOf(floe_instance_options_grant(options, "f", FLOE_I8, nullptr, 0, Ask, nullptr)),
      HasSubstr("can't cross"));
}

}  // namespace
