#include "src/input/builder/source_draft.h"

#include "src/ir/dwarf.h"

namespace floe::builder {

MetadataId SourceDraft::AddString(std::string_view text) {
  const MetadataId id = metadata_->next_id();
  metadata_->DefineString(id, text);
  return id;
}

MetadataId SourceDraft::FileNamed(std::string_view name) {
  if (const auto known = files_.find(name); known != files_.end()) return known->second;
  const MetadataId text = AddString(name);
  const MetadataId id = metadata_->next_id();
  metadata_->Define<DiFile>(id).name = text;
  return files_[metadata_->Text(text)] = id;
}

MetadataId SourceDraft::AddFunction(std::string_view name, std::string_view file, uint32_t line) {
  const MetadataId file_id = FileNamed(file);
  if (unit_ == kNoMetadata) {
    auto& unit = metadata_->Define<DiUnit>(unit_ = metadata_->next_id());
    unit.language = DW_LANG_C99;  // A debugger then takes expressions as C's.
    unit.file = file_id;
  }
  const MetadataId text = AddString(name);
  const MetadataId id = metadata_->next_id();
  auto& function = metadata_->Define<DiSubprogram>(id);
  function.tag = DW_TAG_subprogram;
  function.name = text;
  function.file = file_id;
  function.line = function.scope_line = line;
  function.properties = DiSubprogram::kDefinition;
  function.unit = unit_;
  return scopes_[{id, file_id}] = id;
}

MetadataId SourceDraft::ScopeOf(MetadataId function, std::string_view file) {
  const MetadataId file_id = FileNamed(file);
  const auto [scope, is_new] = scopes_.try_emplace({function, file_id}, metadata_->next_id());
  if (is_new) {
    auto& block = metadata_->Define<DiBlock>(scope->second);
    block.scope = function;
    block.file = file_id;
  }
  return scope->second;
}

std::shared_ptr<const DebugMetadata> SourceDraft::Finish() {
  metadata_->Link();
  return metadata_;
}

}  // namespace floe::builder
