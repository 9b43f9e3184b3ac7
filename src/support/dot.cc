#include "src/support/dot.h"

#include <cstddef>
#include <utility>

#include "absl/strings/ascii.h"
#include "src/support/strings.h"

namespace floe {
namespace {

// Graphviz refuses a quoted string of 16 KB, but joins shorter ones with a plus sign.
constexpr size_t kBytesPerString = 2048;
constexpr size_t kMaxFileStem = 200;

void AppendEscaped(std::string& text, char c) {
  if (c == '\n') {
    text += "\\l";
  } else if (c == '&') {
    text += "&amp;";  // Graphviz expands entities even in plain strings.
  } else if (!absl::ascii_isprint(c)) {
    AppendTo(text, "\\", absl::CHexEscape({&c, 1}));
  } else {
    if (c == '"' || c == '\\') text += '\\';
    text += c;
  }
}

}  // namespace

DotWriter::DotWriter(std::string_view title)
    : text_(
          "digraph {\n"
          "graph [fontname=monospace fontsize=12 labelloc=t]\n"
          "node [fontname=monospace fontsize=10 shape=box]\n"
          "edge [fontname=monospace fontsize=9]\n") {
  AddLabel(title);
  text_ += '\n';
}

void DotWriter::Node(uint32_t id, std::string_view label, std::string_view style) {
  AppendTo(text_, id);
  AddAttributes(Concat(label, label.ends_with('\n') ? "" : "\n"), style);
}

void DotWriter::Edge(uint32_t from, uint32_t to, std::string_view label, std::string_view style) {
  AppendTo(text_, from, " -> ", to);
  AddAttributes(label, style);
}

void DotWriter::BeginCluster(std::string_view label) {
  AppendTo(text_, "subgraph cluster", num_clusters_++, " {\n");
  AddLabel(label);
  text_ += '\n';
}

void DotWriter::EndCluster() { text_ += "}\n"; }

std::string DotWriter::Finish() { return std::move(text_ += "}\n"); }

void DotWriter::AddLabel(std::string_view label) {
  text_ += "label=\"";
  for (size_t i = 0; i < label.size(); ++i) {
    if (i != 0 && i % kBytesPerString == 0) text_ += "\" + \"";
    AppendEscaped(text_, label[i]);
  }
  text_ += '"';
}

void DotWriter::AddAttributes(std::string_view label, std::string_view style) {
  text_ += " [";
  AddLabel(label);
  AppendTo(text_, style.empty() ? "" : " ", style, "]\n");
}

std::string DotFileName(std::string_view function, std::string_view kind) {
  std::string stem(function.substr(0, kMaxFileStem));
  for (char& c : stem) {
    if (!absl::ascii_isalnum(c)) c = '_';
  }
  return Concat(stem, ".", kind, ".dot");
}

}  // namespace floe
