#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "src/sandbox/runtime/frame_rules.h"
#include "src/support/strings.h"
#include "tests/sandbox/test_guest.h"

namespace floe {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

constexpr char kGuest[] = R"(#line 1 "/guest.c"
  #define KEPT __attribute__((noinline))
  void abort(void), show(const char*), absent(void);
  volatile int zero, *volatile nowhere;
  static inline __attribute__((always_inline)) int load(void) { return *nowhere; }
  KEPT int faulty(int way) {
    if (way == 0) return load() + 1;
    if (way == 1) return 7 / zero;
    if (way == 2) return 9 % zero;
    if (way == 3) abort();
    if (way == 4) absent();
    if (way == 5) show(0);
    if (way == 6) ((void (*)(void))nowhere)();
    return zero;
  }
  KEPT int middle(int way) { volatile char big[3000]; big[way] = 1; return faulty(way) + big[0]; }
  int outer(int way) { return middle(way) + 1; }
  KEPT int deep(int n) { return zero = deep(n + 1); }
  KEPT int leaf(int n) { return n + zero; }
  KEPT int busy(int n) { int a = leaf(n), b = leaf(a); return leaf(b) + a + b; }
  int spin(void) { for (;;) zero = busy(0); }
  KEPT void wreck(void) { for (volatile char* p = (char*)65536;; ++p) *p = 0x41; }
  int wrecker(void) { wreck(); return zero; })";

class BacktraceTest : public GuestTest {
 protected:
  void Load(std::string_view flags, std::chrono::nanoseconds time_limit = {}) {
    const auto show = [](SandboxInstance& caller, auto args) -> absl::StatusOr<GuestValue> {
      return caller.ViewString(args[0].pointer()).status();
    };
    InstanceOptions options = SmallInstance();
    options.time_limit = time_limit;
    options.imports = {{"show", {GuestType::kVoid, {kGuestPointer}}, show}};
    Start(GuestFromC(kGuest, flags), options);
  }

  // Each frame's function, and its line if it has one.
  std::vector<std::string> Trace(std::string_view name,
                                 std::initializer_list<GuestValue> args = {}) {
    trace_ = BacktraceOf(instance_->Call(name, args).status());
    std::vector<std::string> frames;
    frames.reserve(trace_.frames.size());
    for (const GuestFrame& frame : trace_.frames)
      frames.push_back(frame.line != 0 ? Concat(frame.function, ":", frame.line) : frame.function);
    return frames;
  }

  Backtrace trace_;
};
FLOE_AT_EVERY_LEVEL(BacktraceTest);

TEST_P(BacktraceTest, EveryKindOfTrapNamesItsCallers) {
  Load("-O1");
  for (const int way : {0, 1, 2, 3, 6})
    EXPECT_THAT(Trace("outer", {Int(way)}), ElementsAre("faulty", "middle", "outer")) << way;
  EXPECT_THAT(Trace("outer", {Int(4)}), ElementsAre("absent", "faulty", "middle", "outer"));
  EXPECT_THAT(Trace("outer", {Int(5)}), ElementsAre("show", "faulty", "middle", "outer"));
  EXPECT_FALSE(trace_.is_truncated);
  EXPECT_THAT(Trace("outer", {Int(7)}), ElementsAre());
}

TEST_P(BacktraceTest, HasLinesAndInlinedCalls) {
  for (const char* flags : {"-O0 -g", "-O1 -gline-tables-only"}) {
    Load(flags);
    EXPECT_THAT(Trace("outer", {Int(0)}),
                ElementsAre("load:4", "faulty:6", "middle:15", "outer:16"));
    ASSERT_EQ(trace_.frames.size(), 4U);
    EXPECT_TRUE(trace_.frames[0].is_inlined);
    EXPECT_FALSE(trace_.frames[1].is_inlined);
    EXPECT_EQ(trace_.frames[1].file, "/guest.c");
    EXPECT_EQ(trace_.frames[1].column, 26U);
    for (const int way : {1, 2, 3}) {
      EXPECT_THAT(Trace("outer", {Int(way)}),
                  ElementsAre(Concat("faulty:", 6 + way), "middle:15", "outer:16"));
    }
    EXPECT_THAT(Trace("outer", {Int(6)}), ElementsAre("faulty", "middle:15", "outer:16"));
  }
}

TEST_P(BacktraceTest, IsBoundedWhenTheStackOverflows) {
  Load("-O1");
  EXPECT_EQ(Trace("deep", {Int(0)}), std::vector<std::string>(FLOE_MAX_FRAMES, "deep"));
  EXPECT_TRUE(trace_.is_truncated);
}

TEST_P(BacktraceTest, NeedsNothingOfTheGuestsMemory) {
  Load("-O1");
  EXPECT_THAT(Trace("wrecker"), ElementsAre("wreck", "wrecker"));
}

TEST_P(BacktraceTest, ATimeLimitMayStopTheGuestAnywhere) {
  Load("-O1", 1ms);
  for (int i = 0; i < 200; ++i) {
    EXPECT_THAT(Trace("spin"),
                testing::AnyOf(ElementsAre(), ElementsAre("spin"), ElementsAre("busy", "spin"),
                               ElementsAre("leaf", "busy", "spin")));
  }
}

TEST(FrameRuleTest, FollowsAnArm32PrologueAndEpilogue) {
  using sandbox::FrameRule;
  const struct {
    uint32_t word;
    std::optional<FrameRule> before;
  } rows[] = {
      {0xe24dca10, FrameRule{0}},         // sub ip, sp, #65536
      {0xe51cc808, FrameRule{0}},         // ldr ip, [ip, #-2056]
      {0xe92d4030, FrameRule{0}},         // push {r4, r5, lr}
      {0xed2d8b02, FrameRule{12, 8}},     // vpush {d8}
      {0xe24ddf41, FrameRule{20, 16}},    // sub sp, sp, #260
      {0xebfffffe, FrameRule{280, 276}},  // bl
      {0x028ddf41, FrameRule{280, 276}},  // addeq sp, sp, #260
      {0x08bd8030, std::nullopt},         // popeq {r4, r5, pc}
      {0xe28ddf41, FrameRule{280, 276}},  // add sp, sp, #260
      {0xecbd8b02, FrameRule{20, 16}},    // vpop {d8}
      {0xe8bd4030, FrameRule{12, 8}},     // pop {r4, r5, lr}
      {0xeafffffe, FrameRule{0}},         // b
      {0xe7f000f0, FrameRule{280, 276}},  // udf
  };
  std::vector<uint32_t> words;
  for (const auto& row : rows) words.push_back(row.word);
  const std::span code(reinterpret_cast<const uint8_t*>(words.data()), 4 * words.size());
  for (uint32_t i = 0; i < words.size(); ++i)
    EXPECT_EQ(sandbox::Arm32FrameRule(code, 4 * i + 3), rows[i].before) << i;
}

}  // namespace
}  // namespace floe
