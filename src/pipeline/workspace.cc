#include "src/pipeline/workspace.h"

#include "src/optimize/debug/variable_updater.h"

namespace floe {
namespace {

void UpdateVariables(Workspace& w, const Pass& pass) {
  VariableUpdater* const updater = w.UpdaterIfNeeded();
  if (updater == nullptr) return;
  if (!w.cfg.debug()->stale_addresses.empty()) updater->ForgetStaleObjects(w.cfg);
  if (pass.has(Pass::kStages) && pass.has(Pass::kSpoilsOrder) && !pass.has(Pass::kKeepsDominance))
    updater->Repair(w.cfg);
}

}  // namespace

absl::Status Workspace::Run(const Pass& pass) {
  if (pass.has(Pass::kNeedsOrder)) UpdateOrder();
  if (pass.has(Pass::kNeedsFrequencies)) UpdateFrequencies();
  absl::Status status;
  if (pass.run(*this, status)) {
    if (pass.has(Pass::kSpoilsOrder)) has_order = has_frequencies = false;
    if (pass.has(Pass::kSpoilsFrequencies)) has_frequencies = false;
    if (cfg.debug() != nullptr) [[unlikely]]
      UpdateVariables(*this, pass);
  }
  return status;
}

VariableUpdater* Workspace::UpdaterIfNeeded() {
  if (cfg.debug() == nullptr || cfg.debug()->variables.empty()) return nullptr;
  if (variable_updater == nullptr) variable_updater = std::make_shared<VariableUpdater>();
  return variable_updater.get();
}

void Workspace::UpdateOrder() {
  if (!has_order) order.Compute(cfg);
  has_order = true;
}

void Workspace::UpdateFrequencies() {
  UpdateOrder();
  if (!has_frequencies) frequencies.Compute(cfg, order);
  has_frequencies = true;
}

}  // namespace floe
