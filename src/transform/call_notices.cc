#include "src/transform/call_notices.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "src/support/strings.h"

namespace floe {

absl::Status CheckCallNotices(const Cfg& cfg, const BlockOrder& order, std::string& warnings) {
  if (std::ranges::none_of(cfg.call_sites(), std::identity(), &CallSite::notice)) {
    return absl::OkStatus();
  }
  constexpr size_t kMaxTextBytes = 512;
  const auto name_of = [&](GlobalId id) { return Quoted(cfg.module().globals[id].name); };
  absl::flat_hash_set<const CallNotice*> seen;
  for (const NodeId node : order.nodes()) {
    for (const Value value : cfg.body(node)) {
      const Inst call = cfg[value];
      if (call.op() != Op::kCall || cfg[call.a()].op() != Op::kSymbol) continue;
      const CallNotice* notice = cfg.call_site(call).notice;
      if (notice == nullptr || !seen.insert(notice).second) continue;
      const std::string text = Concat(
          "it calls ", name_of(cfg[call.a()].a<GlobalId>()), ", which is declared with the ",
          notice->is_error ? "error " : "warning ", Quoted(notice->text.substr(0, kMaxTextBytes)));
      if (notice->is_error) return absl::InvalidArgumentError(text);
      AppendTo(warnings, "floe: warning: in function ", name_of(cfg.function()), ": ", text, "\n");
    }
  }
  return absl::OkStatus();
}

}  // namespace floe
