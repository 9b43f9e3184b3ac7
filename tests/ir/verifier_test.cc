#include "src/analysis/verifier.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "tests/support/test_function.h"

namespace floe {
namespace {

using testing::HasSubstr;

std::string FaultIn(const Cfg& cfg) { return std::string(Verify(cfg).message()); }

std::string FaultIn(const std::string& body) {
  const auto parsed = ParseModule(
      "type $s = {i32, f64}\n"
      "function @f(%c: i1, %i: i32, %p: ptr, %d: f64, %v: <4 x i32>, %s: $s) {\n" +
      body + "\n}");
  if (!parsed.ok()) return std::string(parsed.status().message());
  return FaultIn((*parsed)->functions[0]);
}

TEST(VerifierTest, RefusesEachIllTypedInstruction) {
  for (const std::string line : {
           "%r = add %i, %p",
           "%r = add %d, %d",
           "%r = fadd %i, %i",
           "%r: i32 = icmp eq %i, %i",
           "%r: <4 x i16> = icmp eq %v, %v",
           "%r = select %i, %i, %i",
           "%r = bswap i8 1",
           "%r: i32 = zext %i",
           "%r: i64 = trunc %i",
           "%r: f32 = fpext %d",
           "%r: <2 x i64> = sext %v",
           "%r: f64 = bitcast %i",
           "%r = sadd.overflow %i, %i\n %o: i32 = result %r, 1",
           "%r = sadd.overflow %i, %i\n store %p, %r",
           "%r = add.wide %p, %p, %p",
           "%r = math pow %d",
           "%r: $s = build %i",
           "%r: i32 = extractfield %s, 1",
           "%r = shuffle %v, %v, [0, 1, 2, 8]",
           "%r = narrow %v, %v",
           "%r = index %p, %i, 4",
           "%r = index %p, %p, 0",
           "%r: i32 = load %i",
           "memset %p, %i, %p",
           "%r: tuple = call @g()",
           "branch %i, a, a\n a:",
           "return %i\n a:",
       }) {
    EXPECT_THAT(FaultIn(line + "\n return"), HasSubstr("wrong types or fields")) << line;
  }
}

TEST(VerifierTest, AcceptsWhatTheLegaliserMakes) {
  EXPECT_EQ(FaultIn(R"(
    %mask: <4 x i32> = icmp slt %v, zero
    %r = select %mask, %v, zero
    %pair: tuple = call @g() parts(i64, f64)
    %high: f64 = result %pair, 1
    %low: i64 = result %pair, 0
    return)"),
            "");
  TestFunction("function @f() -> tuple parts(i64, f64) {\n return i64 1, f64 2\n }").Print();
}

TEST(VerifierTest, RefusesMalformedControlFlow) {
  EXPECT_EQ(FaultIn("%r = add %i, 1"), "n0: there is no terminator");
  EXPECT_EQ(FaultIn("return\n return"), "n0: a terminator must come last");
  EXPECT_EQ(FaultIn("top:\n jump top"), "n0: an edge leads to the entry");
  EXPECT_EQ(FaultIn("branch %c, a\n a:\n return"),
            "n0, instruction 0 (branch): wrong number of edges");
  EXPECT_THAT(FaultIn("jumptable %p, [0, 1], a\n a:\n return"), HasSubstr("wrong number of edges"));
  EXPECT_THAT(FaultIn("jump a\n a(%x: i32):\n return"), HasSubstr("one argument for each phi"));
  EXPECT_THAT(FaultIn("jump a(%p)\n a(%x: i32):\n return"), HasSubstr("of the wrong type"));
  EXPECT_THAT(FaultIn("switch %i, a, 1: a, 1: a\n a:\n return"), HasSubstr("two cases are equal"));
  EXPECT_THAT(FaultIn("switch %i, a, %i: a\n a:\n return"), HasSubstr("not a constant"));
}

TEST(VerifierTest, AResultMustDirectlyFollowItsTuple) {
  EXPECT_THAT(FaultIn("%t = uadd.overflow %i, %i\n fence\n %r: i32 = result %t, 0\n return"),
              HasSubstr("directly follow"));
}

TEST(VerifierTest, ADefinitionMustDominateItsUses) {
  const std::string diamond = "branch %c, a, b\n a:\n %x = add %i, 1\n jump b\n b:\n";
  EXPECT_THAT(FaultIn(diamond + "store %p, %x\n return"), HasSubstr("does not dominate"));
  EXPECT_THAT(FaultIn(diamond + "jump c(%x)\n c(%y: i32):\n return"),
              HasSubstr("does not dominate"));
  EXPECT_THAT(FaultIn("%x: i32 = add %x, 1\n return"), HasSubstr("does not dominate"));
  EXPECT_THAT(FaultIn("store %p, %x\n return\n dead:\n %x = add %i, 1\n return"),
              HasSubstr("no reachable node holds"));
}

TEST(VerifierTest, UnreachableCodeMayReferToItself) {
  EXPECT_EQ(FaultIn("return\n dead:\n %x: i32 = add %x, 1\n jump dead"), "");
}

TEST(VerifierTest, RefusesWhatOnlyAPassCanBreak) {
  const auto fault_after = [](void (*damage)(Cfg&, Value)) {
    TestFunction f("function @f(%x: i8) {\n %y = add %x, 1\n return\n }");
    damage(f.cfg(), f.cfg().body(NodeId::kEntry)[0]);
    return FaultIn(f.cfg());
  };
  EXPECT_THAT(fault_after([](Cfg& cfg, Value add) { cfg.Replace(add, cfg.params()[0]); }),
              HasSubstr("a copy is left"));
  EXPECT_THAT(fault_after([](Cfg& cfg, Value add) { cfg[add].set_field(0, 1000); }),
              HasSubstr("uses what is no value"));
  EXPECT_THAT(fault_after([](Cfg& cfg, Value add) { cfg[cfg[add].b()].set_field(0, 256); }),
              HasSubstr("malformed const"));
  EXPECT_THAT(fault_after([](Cfg& cfg, Value add) { cfg[add] = {Op::kPhi, kI8}; }),
              HasSubstr("phis must come first"));
  EXPECT_THAT(fault_after([](Cfg& cfg, Value) { cfg.ClearParams(); }), HasSubstr("a parameter"));
}

}  // namespace
}  // namespace floe
