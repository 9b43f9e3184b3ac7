// Control flow, calls, aggregates and memory, against the interpreter.

#include <gtest/gtest.h>

#include <string>

#include "absl/strings/substitute.h"
#include "src/ir/text/syntax.h"
#include "src/ir/text/text.h"
#include "tests/lower/legalize/equivalence.h"

namespace floe {
namespace {

using absl::Substitute;

// None has padding, whose contents a copy may or may not keep.
constexpr char kAggregates[] = R"(
  type $empty = {}
  type $pair = {i64, f64}
  type $mixed = {i32, f32, <2 x i32>, $empty, i128}
  type $words = [5 x i64]
  type $large = [80 x i32]
  type $nested = {$large, $pair}
)";

constexpr const char* kTypes[] = {"i1",        "i5",        "i24",        "i64",        "i100",
                                  "i128",      "i256",      "f64",        "<4 x i1>",   "<3 x i1>",
                                  "<32 x i1>", "<4 x i4>",  "<1 x i64>",  "<2 x f32>",  "<3 x i32>",
                                  "<6 x i32>", "<8 x i32>", "<32 x i32>", "<2 x i128>", "$empty",
                                  "$pair",     "$mixed",    "$words",     "$large",     "$nested"};

TEST(PhiTest, ValuesOfEveryTypeSwapAroundALoop) {
  for (const char* type : kTypes) {
    ExpectEquivalent({{kI32, LanesBelow(4)}},
                     Substitute(R"(
      %second = offset %out, 512
      %third = offset %out, 1024
      %first: $0 = load %out
      jump loop(%first, zero, 0)
    loop(%x: $0, %y: $0, %i: i32):
      %odd: i1 = trunc %i
      %source = select %odd, %second, %third
      %fresh: $0 = load %source
      %z = select %odd, %fresh, %y
      %next = add %i, 1
      %more = icmp ult %i, %a
      branch %more, loop(%z, %x, %next), done
    done:
      store %out, %x
      store %second, %y)",
                                type),
                     kAggregates);
  }
}

TEST(PhiTest, MasksOfDifferentWidthsMeet) {
  const Type bytes = Type::VectorOf(kI8, 4), words = Type::VectorOf(kI64, 4);
  ExpectEquivalent({{bytes}, {words}, {kI1}}, R"(
      %narrow = icmp slt %a, zero
      %wide = icmp slt %b, zero
      %either = xor %narrow, %wide
      branch %c, join(%narrow), join(%either)
    join(%mask: <4 x i1>):
      %r = select %mask, %b, zero
      store %out, %r)");
}

TEST(CallTest, ValuesOfEveryTypeCrossACallBothWays) {
  for (const char* type : kTypes) {
    const std::string callees = Substitute(R"(
      function @pick(%x: $0, %first: i1, %y: $0) -> $0 {
        %r = select %first, %x, %y
        return %r
      }
      function @forward(%x: $0, %first: i1, %y: $0) -> $0 {
        %r: $0 = call musttail @pick(%y, %first, %x)
        return %r
      })",
                                           type);
    ExpectEquivalent({{kI1}},
                     Substitute(R"(
      %second = offset %out, 512
      %x: $0 = load %out
      %y: $0 = load %second
      %r: $0 = call @forward(%x, %a, %y)
      store %out, %r)",
                                type),
                     kAggregates + callees);
  }
}

TEST(AggregateTest, ChangingAFieldLeavesTheOriginalAlone) {
  ExpectEquivalent({{kI64}, {kI32}}, R"(
      %whole: $nested = load %out
      %array: $large = extractfield %whole, 0
      %changed = insertfield %array, %b, 79
      %half: $pair = insertfield $pair zero, %a, 0
      %made: $nested = build %changed, %half
      %item: i32 = extractfield %array, 79
      %second = offset %out, 512
      %third = offset %out, 1024
      store %out, %made
      store %second, %whole
      store %third, %item)",
                   kAggregates);
}

TEST(AggregateTest, ARunOfInsertionsKeepsAStepThatIsUsedAgain) {
  ExpectEquivalent({{kI32}}, R"(
      %second = offset %out, 512
      %x = insertfield $large zero, %a, 1
      %y = insertfield %x, %a, 2
      %z = insertfield %y, %a, 3
      store %out, %y
      store %second, %z)",
                   kAggregates);
}

TEST(SwitchTest, EveryWidthTakesTheRightEdge) {
  const struct {
    Type type;
    const char* first;
    const char* second;
  } switches[] = {
      {kI1, "0", "1"},   {Type::Int(3), "-1", "2"}, {Type::Int(40), "-1", "0x100000000"},
      {kI128, "0", "1"}, {kI128, "-1", "1"},        {Type::Int(96), "1", "0x10000000000000001"}};
  for (const auto& [type, first, second] : switches) {
    // The key is a case, or differs from one by some bit.
    ExpectEquivalent({{Type::Int(2)}, {type, LanesBelow(type.bits())}},
                     Substitute(R"(
        %odd: i1 = trunc %a
        %near = select %odd, $0 $1, $0 $2
        %flip = shl $0 1, %b
        %other = xor %near, %flip
        %misses = icmp slt %a, 0
        %key = select %misses, %other, %near
        switch %key, done(0), $1: done(1), $2: done(2)
      done(%taken: i8):
        store %out, %taken)",
                                PrintType(type), first, second));
  }
}

TEST(MultiplyTest, ProductsOfExtendedWordsAreExact) {
  for (const Type half : {kI32, kI64}) {
    for (const char* extension : {"zext", "sext"}) {
      for (const char* op : {"mul", "urem"}) {
        ExpectEquivalent({{half}, {half}}, Substitute(R"(
          %x: i$0 = $1 %a
          %y: i$0 = $1 %b
          %r = $2 %x, %y
          store %out, %r)",
                                                      2 * half.bits(), extension, op));
      }
    }
  }
}

TEST(CopyTest, EverySizeTouchesExactlyItsBytes) {
  for (int size = 0; size <= 130; size += size < 50 ? 1 : 7) {
    ExpectEquivalent({{kI8}}, Substitute(R"(
      %near = offset %out, 3
      %far = offset %out, 512
      %farther = offset %out, 1024
      %last = offset %out, 1536
      memmove %near, %out, $0
      memcpy %far, %out, $0
      memcpy volatile %last, %out, $0
      memset %farther, %a, $0)",
                                         size));
  }
}

TEST(AtomicTest, EveryUpdateKeepsItsMeaning) {
  for (uint32_t i = 0; i < std::size(syntax::kRmwOps); ++i) {
    const auto op = static_cast<RmwOp>(i);
    const bool on_floats = IsOnFloats(op);
    for (const Type type : {kI8, kI32, kI64, kI128, kF32, kF64, Type::VectorOf(kF32, 2)}) {
      if (op != RmwOp::kXchg && on_floats != type.lane().is_float()) continue;
      ExpectEquivalent({{type}, {type}},
                       Substitute(R"(
        %old: $0 = atomicrmw $1 seq_cst %at0, %b align 16
        %new: $0 = load acquire %at0 align 16
        store release %out, %old align 16
        store %at1, %new)",
                                  PrintType(type), std::string(syntax::kRmwOps[i])));
    }
  }
}

TEST(AtomicTest, AWideCompareExchangeGivesTheOldValueAndItsSuccess) {
  ExpectEquivalent({{kI128, LanesBelow(2)}, {kI128, LanesBelow(2)}, {kI128}}, R"(
      %t = cmpxchg seq_cst %at0, %b, %c align 16
      %old: i128 = result %t, 0
      %succeeded: i1 = result %t, 1
      store %out, %old
      store %at1, %succeeded)");
}

}  // namespace
}  // namespace floe
