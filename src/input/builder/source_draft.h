// The debug metadata of a built module: one unit, its files, and a scope for each function in each
// file that the user names.

#ifndef FLOE_SRC_INPUT_BUILDER_SOURCE_DRAFT_H_
#define FLOE_SRC_INPUT_BUILDER_SOURCE_DRAFT_H_

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "src/ir/debug_metadata.h"
#include "src/support/hash_map.h"

namespace floe::builder {

class SourceDraft {
 public:
  // `file` and `line` are where the function starts.
  MetadataId AddFunction(std::string_view name, std::string_view file, uint32_t line);
  MetadataId ScopeOf(MetadataId function, std::string_view file);
  // Comes last.
  std::shared_ptr<const DebugMetadata> Finish();

 private:
  MetadataId FileNamed(std::string_view name);
  MetadataId AddString(std::string_view text);

  std::shared_ptr<DebugMetadata> metadata_ = std::make_shared<DebugMetadata>();
  MetadataId unit_ = kNoMetadata;
  HashMap<std::string_view, MetadataId> files_;
  HashMap<std::pair<MetadataId, MetadataId>, MetadataId> scopes_;  // By function and file.
};

}  // namespace floe::builder

#endif  // FLOE_SRC_INPUT_BUILDER_SOURCE_DRAFT_H_
