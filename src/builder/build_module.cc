// ModuleBuilder, and what a FunctionBuilder knows of its module.
//
// Every builder shares in owning the module, so one that outlives it is closed, never dangling.

#include <memory>
#include <utility>

#include "src/api/builder.h"
#include "src/api/builder_access.h"
#include "src/builder/built_module.h"
#include "src/builder/function_draft.h"
#include "src/builder/module_draft.h"

namespace floe {
namespace {

bool IsOpen(const std::shared_ptr<builder::ModuleDraft>& draft) {
  return draft != nullptr && draft->is_open();
}

}  // namespace

ModuleBuilder::ModuleBuilder() : draft_(std::make_shared<builder::ModuleDraft>()) {}

FunctionBuilder ModuleBuilder::AddFunction(std::string_view name, const FunctionType& type) {
  FunctionBuilder function;
  if (IsOpen(draft_)) function.draft_ = {draft_, draft_->AddFunction(name, type)};
  return function;
}

SymbolRef ModuleBuilder::AddData(std::string_view name, const DataDefinition& data) {
  return IsOpen(draft_) ? draft_->RefOf(draft_->AddData(name, data)) : SymbolRef();
}

SymbolRef ModuleBuilder::DeclareFunction(std::string_view name, const FunctionType& type) {
  return IsOpen(draft_) ? draft_->RefOf(draft_->DeclareFunction(name, type)) : SymbolRef();
}

SymbolRef ModuleBuilder::DeclareData(std::string_view name) {
  return IsOpen(draft_) ? draft_->RefOf(draft_->DeclareData(name)) : SymbolRef();
}

absl::Status ModuleBuilder::status() const {
  if (draft_ != nullptr) return draft_->status();
  return absl::FailedPreconditionError("the module has already been added, or moved from");
}

SymbolRef FunctionBuilder::symbol() const {
  return draft_ != nullptr ? draft_->module().RefOf(draft_->cfg().function()) : SymbolRef();
}

absl::Status FunctionBuilder::status() const {
  if (draft_ != nullptr) return draft_->module().status();
  return absl::FailedPreconditionError("the builder belongs to no function");
}

ValueType FunctionBuilder::TypeOf(ValueRef value) const {
  return draft_ != nullptr ? draft_->TypeOf(value) : ValueType::kVoid;
}

struct BuilderAccess {
  static std::shared_ptr<builder::ModuleDraft>& DraftOf(ModuleBuilder& module) {
    return module.draft_;
  }
};

absl::StatusOr<std::unique_ptr<ModuleSource>> FinishModule(ModuleBuilder module) {
  std::shared_ptr<builder::ModuleDraft>& draft = BuilderAccess::DraftOf(module);
  if (absl::Status status = IsOpen(draft) ? draft->Finish() : module.status(); !status.ok()) {
    return status;
  }
  return builder::SourceOf(std::move(draft));
}

}  // namespace floe
