// Writes a directed graph in Graphviz's language.
//
// Titles and labels may hold any bytes, and are drawn as they stand. A newline ends a line; other
// bytes outside printable ASCII are drawn as \xNN. A style is Floe's own text, such as
// "style=dashed color=gray", and is copied unchanged.

#ifndef FLOE_SRC_SUPPORT_DOT_H_
#define FLOE_SRC_SUPPORT_DOT_H_

#include <cstdint>
#include <string>
#include <string_view>

namespace floe {

class DotWriter {
 public:
  explicit DotWriter(std::string_view title);

  // A box whose lines start at its left.
  void Node(uint32_t id, std::string_view label, std::string_view style = {});
  void Edge(uint32_t from, uint32_t to, std::string_view label = {}, std::string_view style = {});
  // The nodes between these two calls share a frame. Clusters may nest.
  void BeginCluster(std::string_view label);
  void EndCluster();

  // Called once, last.
  std::string Finish();

 private:
  void AddLabel(std::string_view label);
  void AddAttributes(std::string_view label, std::string_view style);

  std::string text_;
  uint32_t num_clusters_ = 0;
};

// FUNCTION.KIND.dot, with the function's name cut down to what is harmless in a file's.
std::string DotFileName(std::string_view function, std::string_view kind);

}  // namespace floe

#endif  // FLOE_SRC_SUPPORT_DOT_H_
