#include "src/code/source_frames.h"

#include <algorithm>

#include "src/support/strings.h"

namespace floe {
namespace {

std::string_view TextOf(const DebugMetadata& metadata, MetadataId string) {
  return metadata.Text(string).substr(0, kMaxSourceText);
}

}  // namespace

SourceLocation PrologueLocation(const DebugMetadata& metadata, const FunctionDebugInfo& function) {
  return {.line = metadata.Get<DiSubprogram>(function.subprogram).scope_line,
          .scope = function.subprogram};
}

SourceLocation LocationAt(const DebugMetadata& metadata, const FunctionDebugInfo& function,
                          uint32_t offset) {
  const auto next = std::ranges::upper_bound(
      function.rows, offset, {}, [&](const LineRow& row) { return function.offsets[row.label]; });
  return next == function.rows.begin() ? PrologueLocation(metadata, function)
                                       : function[std::prev(next)->location];
}

std::string_view FunctionNameOf(const DebugMetadata& metadata, MetadataId scope) {
  const auto& function = metadata.Get<DiSubprogram>(metadata.Get<DiLocalScope>(scope).subprogram);
  const std::string_view linkage_name = TextOf(metadata, function.linkage_name);
  return linkage_name.empty() ? TextOf(metadata, function.name) : linkage_name;
}

std::string PathOf(const DebugMetadata& metadata, MetadataId scope) {
  const auto& file = metadata.Get<DiFile>(metadata.Get<DiLocalScope>(scope).file);
  const std::string_view name = TextOf(metadata, file.name);
  const std::string_view directory = TextOf(metadata, file.directory);
  if (name.empty() || name.starts_with('/') || directory.empty()) return std::string(name);
  return Concat(directory, "/", name);
}

}  // namespace floe
