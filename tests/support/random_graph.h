// Random control flow for property tests.

#ifndef FLOE_TESTS_SUPPORT_RANDOM_GRAPH_H_
#define FLOE_TESTS_SUPPORT_RANDOM_GRAPH_H_

#include <algorithm>
#include <cstdint>
#include <numeric>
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

// Nested ifs, switches and while loops, with the nodes numbered at random.
class RandomProgram {
 public:
  struct Statement {
    bool is_loop;
    // The first branches. In a loop, the last jumps back to it.
    std::vector<uint32_t> nodes;
    uint32_t merge;
  };

  explicit RandomProgram(std::mt19937& random) : random_(random) {
    AddBlock(/*depth=*/3);
    std::vector<uint32_t> names(graph.size());
    std::iota(names.begin(), names.end(), 0);
    std::shuffle(names.begin() + 1, names.end(), random);
    Rename(names);
  }

  Graph graph;
  std::vector<Statement> statements;

 private:
  uint32_t AddNode() {
    graph.emplace_back();
    return graph.size() - 1;
  }

  // Returns the block's last node, which has no successor yet.
  uint32_t AddBlock(int depth) {
    uint32_t last = AddNode();
    for (int n = depth == 0 ? 0 : random_() % 3; n > 0; --n) {
      graph[last].push_back(graph.size());
      last = AddStatement(depth);
    }
    return last;
  }

  uint32_t AddStatement(int depth) {
    const bool is_loop = random_() % 3 == 0;
    const uint32_t head = AddNode();
    std::vector<uint32_t> ends(is_loop ? 1 : 1 + random_() % 3);
    for (uint32_t& end : ends) {
      graph[head].push_back(graph.size());
      end = AddBlock(depth - 1);
    }
    const uint32_t merge = AddNode();
    for (const uint32_t end : ends) graph[end].push_back(is_loop ? head : merge);
    if (ends.size() == 1) graph[head].push_back(merge);
    statements.push_back({is_loop, std::vector<uint32_t>(merge - head), merge});
    std::iota(statements.back().nodes.begin(), statements.back().nodes.end(), head);
    return merge;
  }

  void Rename(const std::vector<uint32_t>& names) {
    Graph renamed(graph.size());
    for (size_t node = 0; node < graph.size(); ++node) {
      for (const uint32_t next : graph[node]) renamed[names[node]].push_back(names[next]);
    }
    graph = renamed;
    for (Statement& statement : statements) {
      for (uint32_t& node : statement.nodes) node = names[node];
      statement.merge = names[statement.merge];
    }
  }

  std::mt19937& random_;
};

// The entry, the loops' headers, the innermost node, the latches from the inside out, and the end.
// The innermost node can also leave all the loops at once, for each of `depth` further nodes.
inline Graph DeepNest(uint32_t depth) {
  const uint32_t innermost = depth + 1;
  Graph graph(3 * depth + 3);
  for (uint32_t node = 0; node <= innermost + depth; ++node) graph[node].push_back(node + 1);
  for (uint32_t i = 1; i <= depth; ++i) {
    graph[innermost + i].push_back(innermost - i);
    graph[innermost].push_back(innermost + depth + 1 + i);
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
