#include <gtest/gtest.h>

#include "src/ir/cfg.h"
#include "tests/support/test_function.h"

namespace floe {
namespace {

// Its entry ends in a switch with these edges.
std::string Switching(const std::string& edges, const std::string& more_nodes = "") {
  return "function @f(%x: i32) -> i32 {\n switch %x, " + edges + R"(
  shared(%y: i32):
    return %y
  other:
    return 0
  )" + more_nodes +
         "}";
}

constexpr char kTwoCasesShareATarget[] = "other, 1: shared(7), 2: shared(7) weight 5";

TEST(CfgTest, RepointEdgeMovesOneOfTwoCasesThatShareATarget) {
  TestFunction f(Switching(kTwoCasesShareATarget));
  f.cfg().Repoint(f.cfg().edges(NodeId::kEntry)[2], NodeId{2});
  EXPECT_EQ(f.Print(), Canonical(Switching("other, 1: shared(7), 2: other weight 5")));
}

TEST(CfgTest, SplitEdgeMovesTheArgumentsOnAndKeepsTheWeight) {
  TestFunction f(Switching(kTwoCasesShareATarget));
  const NodeId middle = f.cfg().SplitEdge(f.cfg().edges(NodeId::kEntry)[2]);
  EXPECT_EQ(f.Print(), Canonical(Switching("other, 1: shared(7), 2: middle weight 5",
                                           "middle:\n jump shared(7)\n")));
  EXPECT_TRUE(f.cfg().IsUnconditional(middle));
  EXPECT_FALSE(f.cfg().IsUnconditional(NodeId::kEntry));
}

TEST(CfgTest, RemoveCopiesFollowsChainsIntoOperandsListsAndEdges) {
  const std::string rest = "call @g(%b)\n store @p, %b\n jump end(%b)\n end(%r: i32):\n return\n }";
  TestFunction f("function @f(%x: i32) {\n %a = add %x, 0\n %b = add %a, 0\n" + rest);
  Cfg& cfg = f.cfg();
  const std::span<const Value> body = cfg.body(NodeId::kEntry);
  cfg.Replace(body[1], body[0]);
  cfg.Replace(body[0], cfg.params()[0]);
  cfg.RemoveCopies();
  EXPECT_EQ(f.Print(), Canonical("function @f(%b: i32) {\n" + rest));
}

}  // namespace
}  // namespace floe
