// Random control flow for property tests.

#ifndef FLOE_TESTS_SUPPORT_RANDOM_GRAPH_H_
#define FLOE_TESTS_SUPPORT_RANDOM_GRAPH_H_

#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace floe {

// Each node's successors. None leads to node 0; some nodes may be unreachable.
using Graph = std::vector<std::vector<uint32_t>>;

// From 2 to 25 nodes. Most such graphs have loops, and many are irreducible.
inline Graph RandomGraph(std::mt19937& random) {
  Graph graph(2 + random() % 24);
  const uint32_t size = graph.size();
  const uint32_t percent_wild = random() % 60;
  for (uint32_t node = 0; node < size; ++node) {
    const uint32_t num_edges = random() % 12 == 0 ? random() % 6 : 1 + random() % 2;
    for (uint32_t i = 0; i < num_edges; ++i) {
      const uint32_t near = node + 1 + random() % 3;
      if (random() % 100 < percent_wild) {
        graph[node].push_back(1 + random() % (size - 1));
      } else if (near < size) {
        graph[node].push_back(near);
      }
    }
  }
  return graph;
}

// A line that picks among the successors by the i32 `%pick`, or returns if there are none.
inline std::string TerminatorText(const std::vector<uint32_t>& successors,
                                  const std::string& pick) {
  if (successors.empty()) return "return %" + pick + "\n";
  std::string text = successors.size() == 1 ? "jump " : "switch %" + pick + ", ";
  for (size_t i = 0; i < successors.size(); ++i) {
    if (i > 0) text += ", " + std::to_string(i) + ": ";
    text += "n" + std::to_string(successors[i]);
  }
  return text + "\n";
}

// A function that has the graph's shape and does nothing else.
inline std::string GraphText(const Graph& graph) {
  std::string text = "function @f(%x: i32) -> i32 {\n";
  for (size_t node = 0; node < graph.size(); ++node) {
    text += "n" + std::to_string(node) + ":\n" + TerminatorText(graph[node], "x");
  }
  return text + "}";
}

}  // namespace floe

#endif  // FLOE_TESTS_SUPPORT_RANDOM_GRAPH_H_
