// What the idioms become. crosstest/cases/idioms.c checks what they compute.

#include "src/optimize/combine.h"

#include <gtest/gtest.h>

#include <string>

#include "tests/support/test_function.h"

namespace floe {
namespace {

void ExpectCombining(const std::string& before, const std::string& after) {
  const auto function = [](const std::string& body) {
    return "function @f(%x: i32, %y: i32, %p: ptr, %q: ptr) {\n" + body + "\nreturn\n}";
  };
  TestFunction f(function(before));
  CombineIdioms(f.cfg(), Legality(kI64, {kI1, kI8, kI16, kI32, kI64}));
  EXPECT_EQ(f.Print(), Canonical(function(after)));
}

void ExpectNoCombining(const std::string& body) { ExpectCombining(body, body); }

TEST(CombineTest, ARemainderSharesItsQuotientsDivision) {
  ExpectCombining("%r = srem %x, %y\nstore %p, %r\n%d = sdiv %x, %y\nstore %q, %d",
                  R"(%d = sdiv %x, %y
                     %m = mul %d, %y
                     %r = sub %x, %m
                     store %p, %r
                     store %q, %d)");
  ExpectNoCombining("%d = sdiv exact %x, %y\n%r = srem %x, %y");
  ExpectNoCombining("%d = udiv %x, %y\n%r = srem %x, %y");
}

TEST(CombineTest, ATestForAPowerOfTwoCountsNoBits) {
  ExpectCombining("%n = ctpop %x\n%c = icmp ult %n, 2",
                  "%n = ctpop %x\n%l = add %x, -1\n%o = and %x, %l\n%c = icmp eq %o, 0");
}

TEST(CombineTest, ATestForAMultipleDoesNotDivide) {
  ExpectCombining("%r = urem %x, 3\n%c = icmp eq %r, 0",
                  "%r = urem %x, 3\n%k = mul %x, 0xaaaaaaab\n%c = icmp ule %k, 0x55555555");
}

TEST(CombineTest, BytesAreLoadedTogetherUnlessMemoryChangesInBetween) {
  const auto loads = [](const std::string& between) {
    return R"(%high: i8 = load %p
              %next = offset %p, 1
              %low: i8 = load %next
              %a: i16 = zext %high
              %b: i16 = zext %low
              %raised = shl %a, 8
           )" +
           between;
  };
  ExpectCombining(loads("%w = or %raised, %b"), loads("%l: i16 = load %p\n%w = bswap %l"));
  ExpectNoCombining(loads("store %q, %x\n%w = or %raised, %b"));
}

TEST(CombineTest, BytesAreStoredTogetherUnlessMemoryIsReadInBetween) {
  const std::string slices = R"(%low: i8 = trunc %x
                                %rest = lshr %x, 8
                                %high: i8 = trunc %rest
                                %next = offset %p, 1
                             )";
  ExpectCombining(slices + "store %p, %low\nstore %next, %high",
                  slices + "%w: i16 = trunc %x\nstore %p, %w");
  ExpectNoCombining(slices + "store %p, %low\n%v: i8 = load %q\nstore %next, %high");
  ExpectNoCombining(slices + "store %p, %low\nstore volatile %next, %high");
}

TEST(CombineTest, OnlyTheLibrarysBcmpIsDoneInline) {
  ExpectCombining("%r: i32 = call bcmp @bcmp(%p, %q, i64 4)", R"(%a: i32 = load %p
                                                                         %b: i32 = load %q
                                                                         %c = icmp ne %a, %b
                                                                         %r: i32 = zext %c)");
  ExpectNoCombining("%r: i32 = call @bcmp(%p, %q, i64 4)");
}

}  // namespace
}  // namespace floe
