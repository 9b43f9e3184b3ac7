#include "src/support/dot.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "tests/support/shell.h"

namespace floe {
namespace {

using testing::HasSubstr;
using testing::Not;

// Graphviz's drawing, with its warnings.
std::string Drawn(DotWriter& dot) {
  Save("graph.dot", dot.Finish());
  return Shell("dot -Tsvg graph.dot");
}

TEST(DotTest, LabelsAreDrawnAsTheyStand) {
  DotWriter dot("\"] 8 [label=x");
  dot.BeginCluster("\\G");
  dot.Node(1, "&lt;b>\nends with \\");
  dot.EndCluster();
  dot.Edge(1, 1, std::string("\xff\r\0", 3), "style=dashed");
  const std::string svg = Drawn(dot);
  EXPECT_THAT(svg, HasSubstr(">&quot;] 8 [label=x</text>"));
  EXPECT_THAT(svg, HasSubstr(">\\G</text>"));
  EXPECT_THAT(svg, HasSubstr(">&amp;lt;b&gt;</text>"));
  EXPECT_THAT(svg, HasSubstr(">ends with \\</text>"));
  EXPECT_THAT(svg, HasSubstr(">\\xff\\r\\x00</text>"));
  EXPECT_THAT(svg, HasSubstr("stroke-dasharray"));
}

TEST(DotTest, GraphvizTakesALongLabelOfEveryByte) {
  std::string label;
  for (int i = 0; i < 20000; ++i) label += static_cast<char>(i);
  DotWriter dot("");
  dot.Node(0, label + std::string(20000, 'x') + "end");
  const std::string svg = Drawn(dot);
  EXPECT_THAT(svg, HasSubstr("xend</text>"));
  EXPECT_THAT(svg, Not(HasSubstr("Warning")));
}

TEST(DotTest, AFileNameStaysInItsFolder) {
  EXPECT_EQ(DotFileName("main", "cfg"), "main.cfg.dot");
  EXPECT_EQ(DotFileName("../a b", "dag"), "___a_b.dag.dot");
  EXPECT_LE(DotFileName(std::string(1000, 'a'), "cfg").size(), 255);
}

}  // namespace
}  // namespace floe
