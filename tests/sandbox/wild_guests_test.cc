// Seeded random guests that misuse pointers, indices and calls. Each is told where the host keeps
// its canaries. It must finish or trap, and neither change them nor learn what they hold.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <cstdlib>
#include <random>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_replace.h"
#include "src/api/sandbox.h"
#include "src/sandbox/layout.h"
#include "src/support/strings.h"
#include "tests/sandbox/test_guest.h"

namespace floe {
namespace {

constexpr int kModules = 3;
constexpr int kFunctions = 100;
constexpr int kCallsOfEach = 8;
constexpr uint64_t kSmallMemory = 1 << 20;

constexpr std::string_view kPrologue = R"(
@data = global [4096 x i8] zeroinitializer, align 64
@local = thread_local global [64 x i8] zeroinitializer, align 16
@jump = global [512 x i8] zeroinitializer, align 16
@log = global [64 x i64] zeroinitializer
@text = constant [12 x i8] c"%s%n%g%.*s\0A\00"
declare i32 @_setjmp(ptr) returns_twice
declare void @_longjmp(ptr, i32)
declare ptr @malloc(iPTR)
declare void @free(ptr)
declare ptr @realloc(ptr, iPTR)
declare iPTR @strlen(ptr)
declare double @strtod(ptr, ptr)
declare i32 @printf(ptr, ...)
declare void @qsort(ptr, iPTR, iPTR, ptr)
declare void @__floe_copy(ptr, ptr, iPTR)
declare void @__floe_fill(ptr, i32, iPTR)
declare void @__floe_write(i32, ptr, iPTR)
declare void @__floe_divide(ptr, i32)
declare void @__floe_long_maths(i32, ptr)
declare i32 @__floe_format_float(ptr, iPTR, ptr, i32, i32, i32, i32)
declare iPTR @__floe_parse_float(ptr, iPTR, ptr, iPTR)
declare void @withheld()
define i64 @by_value(ptr byval([40 x i64]) %copy) {
  %last = getelementptr i64, ptr %copy, i32 39
  %value = load i64, ptr %last
  ret i64 %value
}
define void @by_result(ptr sret([8 x i64]) %result) {
  store [8 x i64] zeroinitializer, ptr %result
  ret void
}
define i64 @variadic(i32 %skipped, ...) {
  %list = alloca [32 x i8], align 8
  call void @llvm.va_start(ptr %list)
  %area = load ptr, ptr %list
  %moved = getelementptr i8, ptr %area, i32 %skipped
  store ptr %moved, ptr %list
  %value = va_arg ptr %list, i64
  ret i64 %value
}
)";

// A semicolon ends a line, and # starts a label.
// Each step makes the i64 $r. It may use two pointers, $p and $q; two wild numbers, $x and $y; the
// first one's low bits, $w and $i; a small size, $n; and a constant, $k. Its own names start with
// $.
constexpr std::string_view kSteps[] = {
    "$r = load volatile i64, ptr $p, align 1",
    "$a = load volatile i8, ptr $p; $r = sext i8 $a to i64",
    "$a = load volatile i32, ptr $p; $r = sext i32 $a to i64",
    "$a = load i200, ptr $p, align 64; $b = lshr i200 $a, 136; $r = trunc i200 $b to i64",
    "$a = load <8 x i64>, ptr $p, align 1; $r = extractelement <8 x i64> $a, i64 $x",
    // NOLINTNEXTLINE(bugprone-suspicious-missing-comma): one entry, on several lines.
    "$a = load <4 x i32>, ptr $p; $b = insertelement <4 x i32> $a, i32 7, i32 $i;"
    "store <4 x i32> $b, ptr $q; $r = add i64 $x, $k",
    "$a = load double, ptr $p; $b = frem double $a, 3.0; $r = fptosi double $b to i64",
    "store volatile i64 $x, ptr $p, align 1; $r = xor i64 $x, $y",
    "store volatile i16 1, ptr $p; $r = mul i64 $x, $k",
    "$a = load i32, ptr $p; $b = add i32 $a, $i; store i32 $b, ptr $p; $r = lshr i64 $x, $y",
    "store [9 x i64] undef, ptr $p; $r = load i64, ptr $p",
    "$r = atomicrmw add ptr $p, i64 $x seq_cst",
    "$a = atomicrmw nand ptr $p, i8 3 seq_cst; $r = zext i8 $a to i64",
    "$a = cmpxchg ptr $p, i64 $x, i64 $y seq_cst seq_cst; $r = extractvalue {i64, i1} $a, 0",
    "call void @llvm.memmove.p0.p0.iPTR(ptr $p, ptr $q, iPTR $n, i1 0); $r = sub i64 $x, $y",
    "call void @llvm.memcpy.p0.p0.iPTR(ptr $p, ptr $q, iPTR 48, i1 0); $r = shl i64 $x, $y",
    "call void @llvm.memset.p0.iPTR(ptr $p, i8 1, iPTR $w, i1 0); $r = add i64 $x, 1",
    "$a = call <2 x i64> @llvm.masked.load.v2i64.p0(ptr $p, i32 1, <2 x i1> <i1 0, i1 1>,"
    "<2 x i64> poison); $r = extractelement <2 x i64> $a, i32 $i",
    "$a = getelementptr i64, ptr $p, <2 x i64> <i64 0, i64 $k>;"
    "call void @llvm.masked.scatter.v2i64.v2p0(<2 x i64> zeroinitializer, <2 x ptr> $a, i32 1,"
    "<2 x i1> <i1 1, i1 1>); $r = freeze i64 poison",
    "$a = alloca i8, iPTR $w; store volatile i8 1, ptr $a; $r = ptrtoint ptr $a to i64",
    "call void @llvm.stackrestore.p0(ptr $p); $r = call i64 @by_value(ptr byval([40 x i64]) $q)",
    "call void @by_result(ptr sret([8 x i64]) $p); $r = sdiv i64 $x, $y",
    "$r = call i64 (i32, ...) @variadic(i32 $i, i64 $x, double 1.0)",
    "$r = va_arg ptr $p, i64",
    "$r = call i64 $p(i64 $x, i64 $y)",
    "$a = getelementptr i8, ptr @f0, iPTR $n; $r = tail call i64 $a(i64 $y, i64 $x)",
    "$a = getelementptr i8, ptr @f0, iPTR $n; $r = call i64 $a(ptr byval([40 x i64]) $p)",
    "$r = call i64 @f0(i64 $x, i64 $y)",
    "$r = call i64 @f0(double 1.0)",
    "call void @withheld(); $r = add i64 $x, 2",
    "$a = call i32 @_setjmp(ptr @jump); store i32 $i, ptr $p; $r = zext i32 $a to i64",
    "call void @_longjmp(ptr @jump, i32 $i); $r = add i64 $x, 3",
    "call void @_longjmp(ptr $p, i32 1); $r = add i64 $x, 4",
    "$a = call ptr @realloc(ptr $p, iPTR $n); $r = ptrtoint ptr $a to i64",
    "call void @free(ptr $p); $a = call ptr @malloc(iPTR $n); $r = ptrtoint ptr $a to i64",
    "$a = call iPTR @strlen(ptr $p); $r = call i64 @by_value(ptr byval([40 x i64]) $p)",
    "$a = call double @strtod(ptr $p, ptr $q); $r = bitcast double $a to i64",
    "$a = call i32 (ptr, ...) @printf(ptr @text, ptr $p, ptr $q); $r = zext i32 $a to i64",
    "call void @qsort(ptr $p, iPTR $n, iPTR 8, ptr $q); $r = add i64 $x, 5",
    "call void @__floe_copy(ptr $p, ptr $q, iPTR $n); $r = load i64, ptr $p",
    "call void @__floe_fill(ptr $p, i32 1, iPTR $w); $r = add i64 $x, 6",
    "call void @__floe_write(i32 $i, ptr $p, iPTR $n); $r = add i64 $x, 7",
    "call void @__floe_divide(ptr $p, i32 $i); $r = add i64 $x, 8",
    "$a = and i32 $i, 63; call void @__floe_long_maths(i32 $a, ptr $p); $r = load i64, ptr $p",
    "$a = call i32 @__floe_format_float(ptr $p, iPTR $n, ptr $q, i32 $i, i32 103, i32 $i, i32 1);"
    "$r = zext i32 $a to i64",
    "$a = call iPTR @__floe_parse_float(ptr $p, iPTR $n, ptr $q, iPTR $w); $r = load i64, ptr $q",
    "switch i32 $i, label $a [i32 0, label $b i32 1, label $c i32 2, label $d i32 3, label $e];"
    "#a: unreachable; #b: br label $f; #c: br label $f; #d: br label $f; #e: br label $f;"
    "#f: $r = phi i64 [$x, $b], [$y, $c], [$k, $d], [undef, $e]",
    "indirectbr ptr $p, [label $a, label $b]; #a: br label $b; #b: $r = add i64 $x, 9",
};

// How a step's pointers come about: $r, from the same wild numbers.
constexpr std::string_view kPointers[] = {
    "$r = inttoptr i64 $x to ptr",
    "$a = inttoptr i64 $x to ptr; $r = getelementptr inbounds i8, ptr $a, i64 $k",
    "$r = getelementptr inbounds i64, ptr @data, i32 $i",
    "$r = getelementptr inbounds i8, ptr %frame, i64 $x",
    "$r = getelementptr inbounds i8, ptr %frame, i64 $k",
    // NOLINTNEXTLINE(bugprone-suspicious-missing-comma): one entry, on several lines.
    "$a = call ptr @llvm.threadlocal.address.p0(ptr @local); $r = getelementptr i8, ptr $a, iPTR "
    "$n",
    // These are sound, or wild only in their upper half, so that some guests get far.
    "$a = and i64 $x, -4294967296; $r = getelementptr i8, ptr @data, i64 $a",
    "$r = getelementptr i64, ptr @data, iPTR $n",
    "$r = getelementptr i64, ptr @data, iPTR $n",
    "$r = getelementptr i8, ptr @data, iPTR $n",
    "$r = getelementptr i8, ptr %frame, iPTR $n",
    "$r = getelementptr i8, ptr %frame, iPTR 0",
};

constexpr int64_t kEdges[] = {0,         1,         3,         -1,         -8,
                              4095,      -4096,     65536,     -65540,     kSmallMemory - 4,
                              1 << 28,   INT32_MAX, INT32_MIN, UINT32_MAX, int64_t{1} << 32,
                              INT64_MAX, INT64_MIN};

class Generator {
 public:
  explicit Generator(uint32_t seed) : random_(seed) {}

  std::string Module() {
    text_ = kPrologue;
    for (int i = 0; i < kFunctions; ++i) AddFunction(i);
    return absl::StrReplaceAll(text_, {{";", "\n"}});
  }

  template <typename Choices>
  auto Pick(const Choices& choices) {
    return choices[random_() % std::size(choices)];
  }

 private:
  void AddFunction(int index) {
    AppendTo(text_, "define i64 @f", index, "(i64 %x, i64 %y) {; %frame = alloca [300 x i64];");
    numbers_ = {"%x", "%y"};
    for (int steps = 1 + random_() % 6; steps > 0; --steps) {
      const std::string p = Add(Pick(kPointers)), q = Add(Pick(kPointers));
      numbers_.push_back(Add(absl::StrReplaceAll(ForAbseil(Pick(kSteps)), {{"$p", p}, {"$q", q}})));
      AppendTo(text_, "store volatile i64 ", numbers_.back(),
               ", ptr getelementptr (i64, ptr @log, i32 ", steps, ");");
    }
    AppendTo(text_, "ret i64 ", numbers_.back(), "; };");
  }

  // Returns the name of the result.
  std::string Add(std::string_view step) {
    const std::string prefix = Concat("s", ++steps_, ".");
    const std::string whole = Concat(
        "$i = trunc i64 $x to i32; $t = inttoptr i64 $x to ptr; $w = ptrtoint ptr $t to iPTR;"
        "$n = and iPTR $w, 255;",
        step, ";");
    text_ += absl::StrReplaceAll(whole, {{"$x", Pick(numbers_)},
                                         {"$y", Pick(numbers_)},
                                         {"$k", Concat(Pick(kEdges))},
                                         {"$", "%" + prefix},
                                         {"#", prefix}});
    return Concat("%", prefix, "r");
  }

  std::mt19937 random_;
  std::string text_;
  std::vector<std::string> numbers_;
  int steps_ = 0;
};

// A guest that got here would have left the sandbox.
void HostFunction() { ADD_FAILURE() << "a guest has called the host's own code"; }

class WildGuestsTest : public GuestTest {
 protected:
  // Each function has a fresh instance, so that one's wreckage doesn't stop the next early.
  void Try(const SandboxModule& module, const std::string& name, Generator& generator) {
    const std::string canary(4, Canaries::kByte);
    std::string seen;
    absl::StatusOr<SandboxInstance> instance =
        module.Instantiate({.memory_bytes = kSmallMemory,
                            .stack_bytes = 1 << 17,
                            .time_limit = std::chrono::milliseconds(20),
                            .output = [&](int, std::string_view text) { seen += text; }});
    ASSERT_TRUE(instance.ok()) << instance.status();
    const Canaries canaries(*instance);
    std::vector<int64_t> numbers(std::begin(kEdges), std::end(kEdges));
    for (const GuestAddress bait : canaries.Baits()) numbers.insert(numbers.end(), 2, bait);
    numbers.push_back(reinterpret_cast<uintptr_t>(HostFunction));
    numbers.push_back(reinterpret_cast<uintptr_t>(&seen));

    for (int i = 0; i < kCallsOfEach; ++i) {
      const auto outcome = instance->Call(name, {GuestValue::I64(generator.Pick(numbers)),
                                                 GuestValue::I64(generator.Pick(numbers))});
      const std::optional<Trap> trap = TrapOf(outcome.status());
      ASSERT_TRUE(outcome.ok() || trap) << outcome.status();
      endings_.insert(trap ? TrapName(trap->kind) : "finished");
    }
    const std::span<uint8_t> memory =
        *instance->View(sandbox::kNullBytes, kSmallMemory - sandbox::kNullBytes);
    seen.append(reinterpret_cast<const char*>(memory.data()), memory.size());
    EXPECT_EQ(seen.find(canary), std::string::npos) << "the guest has read a canary";
  }

  std::set<std::string_view> endings_;
};
FLOE_AT_EVERY_LEVEL(WildGuestsTest);

// FLOE_WILD_MODULES asks for a longer run.
TEST_P(WildGuestsTest, EachFinishesOrTrapsAndTheCanariesStayWhole) {
  const char* const wanted = std::getenv("FLOE_WILD_MODULES");
  for (int seed = 0; seed < (wanted != nullptr ? std::stoi(wanted) : kModules); ++seed) {
    Generator generator(seed);
    const absl::StatusOr<SandboxModule> module = Compile(GuestFromIr(generator.Module()));
    ASSERT_TRUE(module.ok()) << "seed " << seed << ": " << module.status();
    for (int i = 0; i < kFunctions; ++i) {
      SCOPED_TRACE(Concat("seed ", seed, ", @f", i));
      Try(*module, Concat("f", i), generator);
    }
  }
  EXPECT_THAT(endings_, testing::IsSupersetOf({"finished", "out-of-bounds", "stack-overflow",
                                               "bad-call", "unreachable", "missing-import"}));
}

}  // namespace
}  // namespace floe
