#include "src/pipeline/pass_table.h"

#include <algorithm>

#include "src/support/check.h"

namespace floe {

PassTable::PassTable(std::span<const PassEdit> edits) {
  Check(StandardPasses().size() + edits.size() <= kMaxPasses, "there are too many passes");
  for (const Pass& pass : StandardPasses()) rows_[size_++] = &pass;
  for (const auto& [after, pass] : edits) {
    size_t at = Find(after.empty() ? pass.name : after).value_or(size_);
    Check(at < size_, "an edit names no pass");
    if (!after.empty()) {
      ++at;
      ++size_;
      std::shift_right(rows_.begin() + at, rows_.begin() + size_, 1);
    }
    rows_[at] = &pass;
  }
}

std::optional<size_t> PassTable::Find(std::string_view name) const {
  const size_t at =
      std::ranges::find(rows_.begin(), rows_.begin() + size_, name, &Pass::name) - rows_.begin();
  return at < size_ ? std::optional(at) : std::nullopt;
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
