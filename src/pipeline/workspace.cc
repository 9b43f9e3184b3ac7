#include "src/pipeline/workspace.h"

namespace floe {

absl::Status Workspace::Run(const Pass& pass) {
  if (pass.has(Pass::kNeedsOrder)) UpdateOrder();
  if (pass.has(Pass::kNeedsFrequencies)) UpdateFrequencies();
  const absl::StatusOr<bool> has_changed = pass.run(*this);
  if (!has_changed.ok()) return has_changed.status();
  if (*has_changed && pass.has(Pass::kSpoilsOrder)) has_order = has_frequencies = false;
  if (*has_changed && pass.has(Pass::kSpoilsFrequencies)) has_frequencies = false;
  return absl::OkStatus();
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
