#include "src/pipeline/pass_table.h"

#include <algorithm>

#include "src/support/check.h"

namespace floe {

PassTable::PassTable(std::span<const PassEdit> edits) {
  Check(StandardPasses().size() + OptimizerPasses().size() + edits.size() <= kMaxPasses,
        "there are too many passes");
  size_t num_applied = 0;
  for (const Pass& standard : StandardPasses()) {
    const Pass*& row = rows_[size_++] = &standard;
    for (const auto& [after, pass] : edits) {
      if ((after.empty() ? pass.name : after) != standard.name) continue;
      (after.empty() ? row : rows_[size_++]) = &pass;
      ++num_applied;
    }
    if (&standard != StandardPasses().data()) continue;
    for (const Pass& pass : OptimizerPasses()) rows_[size_++] = &pass;
  }
  Check(num_applied == edits.size(), "an edit names no standard pass");
}

PassSet PassTable::Named(std::string_view name) const {
  PassSet named;
  for (size_t i = 0; i < size_; ++i) named[i] = rows_[i]->name == name;
  return named;
}

std::optional<size_t> PassTable::Find(std::string_view name) const {
  for (size_t i = size_; i-- != 0;) {
    if (rows_[i]->name == name) return i;
  }
  return std::nullopt;
}

PassSet PassTable::Enabled(bool optimize, PassSet disabled) const {
  PassSet enabled;
  for (size_t i = 0; i < size_; ++i) {
    const Pass& pass = *rows_[i];
    enabled[i] = (optimize || !pass.has(Pass::kOptimizing)) &&
                 !(disabled[i] && pass.has(Pass::kOptional)) &&
                 (pass.prerequisite.empty() || enabled[*Find(pass.prerequisite)]);
  }
  return enabled;
}

}  // namespace floe
