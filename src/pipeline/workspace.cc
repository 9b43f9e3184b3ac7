#include "src/pipeline/workspace.h"

namespace floe {

absl::Status Workspace::Run(const Pass& pass) {
  if (pass.has(Pass::kNeedsOrder)) UpdateOrder();
  if (pass.has(Pass::kNeedsFrequencies)) UpdateFrequencies();
  absl::Status status;
  if (pass.run(*this, status)) {
    if (pass.has(Pass::kSpoilsOrder)) has_order = has_frequencies = false;
    if (pass.has(Pass::kSpoilsFrequencies)) has_frequencies = false;
  }
  return status;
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
