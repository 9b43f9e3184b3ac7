#include <gtest/gtest.h>

#include <string>

#include "src/ir/editor.h"
#include "tests/support/test_function.h"

namespace floe {
namespace {

const char* const kTwoSteps = R"(function @f(%x: i32) {
  %a = add %x, 1
  %b = mul %a, %a
  jump end(%b)
end(%r: i32):
  store @p, %r
  return
})";

std::string Around(const std::string& middle, const std::string& more_nodes = "") {
  return Canonical("function @f(%x: i32) {\n" + middle +
                   "\nend(%r: i32):\n store @p, %r\n return\n" + more_nodes + "}");
}

TEST(EditorTest, AWalkThatWritesNothingLeavesTheBodyWhereItIs) {
  TestFunction f(kTwoSteps);
  const Value* body = f.cfg().body(NodeId::kEntry).data();
  Editor editor(f.cfg());
  int count = 0;
  for (const Value value : editor.Walk(NodeId::kEntry)) EXPECT_EQ(value, body[count++]);
  EXPECT_EQ(count, 3);
  EXPECT_EQ(f.cfg().body(NodeId::kEntry).data(), body);
}

TEST(EditorTest, WritesBeforeTheCursorAndDoesNotVisitWhatItWrote) {
  TestFunction f(kTwoSteps);
  Cfg& cfg = f.cfg();
  Editor editor(cfg);
  for (const Value value : editor.Walk(NodeId::kEntry)) {
    if (cfg[value].op() == Op::kMul) editor.Replace(editor.Mul(editor.Xor(cfg[value].a(), 7), 3));
  }
  cfg.RemoveCopies();
  EXPECT_EQ(f.Print(), Around("%a = add %x, 1\n %b = xor %a, 7\n %c = mul %b, 3\n jump end(%c)"));
}

TEST(EditorTest, UnreachableValuesThatStandForEachOtherBecomeUndefined) {
  const std::string start = "function @f() {\n return\n dead:\n";
  TestFunction f(start + "%a: i32 = freeze %b\n %b: i32 = freeze %a\n store @p, %a\n return\n }");
  Cfg& cfg = f.cfg();
  Editor editor(cfg);
  for (const Value value : editor.Walk(NodeId{1})) {
    if (cfg[value].op() == Op::kFreeze) editor.Replace(cfg[value].a());
  }
  cfg.RemoveCopies();
  const Inst stored = cfg[cfg[cfg.body(NodeId{1})[0]].b()];
  EXPECT_EQ(stored.op(), Op::kUndef);
  EXPECT_EQ(stored.type(), kI32);
}

TEST(EditorTest, EachSplitPassesTheRestOfTheNodeAndItsEdgesOn) {
  TestFunction f(kTwoSteps);
  Cfg& cfg = f.cfg();
  Editor editor(cfg);
  for (const Value value : editor.Walk(NodeId::kEntry)) {
    if (cfg[value].op() == Op::kAdd) continue;
    const NodeId next = cfg.AddNode();
    editor.Jump({next});
    editor.Start(next);
    EXPECT_EQ(cfg.edge(editor.edges()[0]).to, NodeId{1});
  }
  EXPECT_EQ(f.Print(), Around("%a = add %x, 1\n jump second",
                              "second:\n %b = mul %a, %a\n jump third\n third:\n jump end(%b)\n"));
}

TEST(EditorTest, ATerminatorThatTakesAnothersPlaceKeepsItsEdges) {
  TestFunction f(kTwoSteps);
  const std::string before = f.Print();
  Editor editor(f.cfg());
  editor.OpenAtEnd(NodeId::kEntry);
  editor.Remove();
  editor.Append({Op::kJump, kVoid});
  editor.Close();
  EXPECT_EQ(f.Print(), before);
}

TEST(EditorTest, ReopeningKeepsAllButTheTerminatorAndItsEdges) {
  const std::string start = "function @f() {\n jump loop(0)\n loop(%i: i32):\n %j = add %i, 1\n";
  TestFunction f(start + "jump loop(%j)\n }");
  Editor editor(f.cfg());
  EXPECT_EQ(f.cfg()[editor.Reopen(NodeId{1})].op(), Op::kJump);
  editor.Append({Op::kUnreachable, kVoid});
  EXPECT_EQ(f.Print(), Canonical(start + "unreachable\n }"));
}

}  // namespace
}  // namespace floe
