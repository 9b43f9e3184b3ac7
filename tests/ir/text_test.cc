#include "src/ir/text/text.h"

#include <gtest/gtest.h>

#include <string>

#include "src/analysis/verifier.h"
#include "tests/support/test_function.h"

namespace floe {
namespace {

// As the printer writes it.
constexpr std::string_view kModule = R"(triple "armv7-linux-gnueabihf"
abi armv7
type $0 = {i8 at 0, i64 at 4} size 12 align 4
type $1 = [3 x $0] stride 12 size 36 align 4
variable @table internal constant size 16 align 8 section ".a b" data "\001\"\n" fixup(8, 4, @f-2, @table)
variable @tls extern initial_exec
alias @"1 odd;" weak hidden target @table+4
label @3 target @f
function @f(%0: i32 noalias, %1: i8 signext, %2: i32 byval 12 align 4) -> i32 variadic comdat "f" optsize cpu "x" {
  %s0 = slot 12 align 4
  export &n2 as @3
n0:
  %3: i32 = add nuw nsw %0, -1
  %4: i32 = sub 0, %3
  %5: i1 = icmp slt i32 1, i32 2
  %6: i32 = select %5, %4, undef
  %7: $0 = load volatile acquire %s0 align 4
  %8: $0 = insertfield %7, i64 5, 1
  %9: i32 = atomicrmw umax seq_cst @table+4, i32 1 align 4
  %10: tuple = cmpxchg relaxed %0, %9, 2
  %11: i1 = result %10, 1
  %12: <2 x f32> = fadd <2 x f32> [0.100000001, -0], <2 x f32> zero
  %13: <3 x f32> = shuffle %12, undef, [1, _, 3]
  %14: f64 = math pow f64 1.0000000000000001e+300, f64 0x7ff8000000000001
  %15: i128 = xor i128 0x10000000000000002, i128 zero
  %16: i32 = tls.address @tls
  %17: i32 = index %16, %3, 12
  %18: tuple = call tail cold helper "__divdi3"(i32 1 whole i64 2 align 8, i32 0, &n2) arm_base parts(i32, i32)
  prefetch %17, 1, 3
  store %0, f80 0x3fff8000000000000000
  switch %1, n1(%6, true) weight 9, -3: n2
n1(%19: i32, %20: i1):
  branch guessed %20, n1(0, %11) weight 1, n2 weight 2
n2:
  jumptable %0, [0, 0], n3
n3:
  return 0
}
declare @g weak
constructor @f 65535 @table
)";

std::string Reprint(std::string_view text) {
  const auto parsed = ParseModule(text);
  return parsed.ok() ? PrintModule(**parsed) : std::string(parsed.status().message());
}

TEST(TextTest, PrintingWhatWasParsedGivesTheSameText) {
  EXPECT_EQ(Reprint(kModule), kModule);
  EXPECT_EQ(Verify(TestFunction(kModule).cfg()), absl::OkStatus());
}

TEST(TextTest, AcceptsAByteOrderMarkAndCarriageReturns) {
  for (const std::string line_end : {"\r\n", "\r"}) {
    std::string text = "\xef\xbb\xbf; A comment." + line_end;
    for (const char c : kModule) text += c == '\n' ? line_end : std::string(1, c);
    EXPECT_EQ(Reprint(text), kModule);
  }
}

TEST(TextTest, FillsInWhatTheShortFormLeavesOut) {
  EXPECT_EQ(Reprint(R"(
    type $pair = {i8, ptr}  ; Laid out naturally.
    function @f(%v: <2 x i16>) {
      %less = icmp ult [1, 0xffff], %v
      %lane = extractlane %v, 1
      %wide: i128 = add -1, 18446744073709551616
      call @g(%lane)
      return
    })"),
            R"(type $0 = {i8 at 0, i64 at 8} size 16 align 8
function @f(%0: <2 x i16>) {
n0:
  %1: <2 x i1> = icmp ult [1, -1], %0
  %2: i16 = extractlane %0, 1
  %3: i128 = add i128 0xffffffffffffffffffffffffffffffff, i128 0x10000000000000000
  call @g(%2)
  return
}
declare @g
)");
}

TEST(TextTest, AValueMayBeUsedAboveItsDefinition) {
  constexpr std::string_view kText = R"(function @f() {
n0:
  return
n1:
  %0: i8 = add %1, i8 1
  %1: i8 = add %1, i8 2
  jump n1
}
)";
  EXPECT_EQ(Reprint(kText), kText);
}

TEST(TextTest, AnErrorGivesItsLineAndCause) {
  const auto error_of = [](const std::string& line) {
    return Reprint("function @f(%x: i8) {\n\n" + line + "\nreturn\n}");
  };
  EXPECT_EQ(error_of("%y = frob %x"), "line 3: expected an operation, found 'frob'");
  EXPECT_EQ(error_of("%y = add %x"), "line 3: expected another operand, found the end of the line");
  EXPECT_EQ(error_of("%y = add %x, 256"), "line 3: expected a constant of type i8, found '256'");
  EXPECT_EQ(error_of("%y = add %x, %z"), "line 3: %z is not defined");
  EXPECT_EQ(error_of("%x = add %x, 1"), "line 3: %x is defined twice");
  EXPECT_EQ(error_of("%y = zext %x"), "line 3: this result needs a type, as in '%x: i32 ='");
  EXPECT_EQ(error_of("store @g, 1"), "line 3: this literal needs a type, as in 'i32 5'");
  EXPECT_EQ(error_of("jump nowhere"), "line 3: expected a node's name, found 'nowhere'");
  EXPECT_EQ(error_of("%y: i0 = freeze %x"), "line 3: expected a type, found 'i0'");
  EXPECT_EQ(error_of("%p = slot 4 align 3"), "line 3: an alignment must be a power of two");
  EXPECT_EQ(Reprint("declare @g\ndeclare @g"), "line 2: this global is defined twice");
}

TEST(TextTest, TextWithAPieceMissingIsRefusedOrElseReprintsStably) {
  for (size_t i = 0; i < kModule.size(); i += 3) {
    const std::string once = Reprint(std::string(kModule).erase(i, 1 + i % 7));
    if (once.starts_with("line ")) continue;
    EXPECT_EQ(Reprint(once), once);
  }
}

}  // namespace
}  // namespace floe
