#include "src/lower/call_notices.h"

#include <algorithm>

#include "llvm/ADT/SmallVector.h"
#include "src/support/strings.h"

namespace floe {

absl::Status CheckCallNotices(const Cfg& cfg, const BlockOrder& order, std::string& warnings) {
  if (std::ranges::none_of(cfg.call_sites(), std::identity(), &CallSite::notice)) {
    return absl::OkStatus();
  }
  constexpr size_t kMaxTextBytes = 512;
  constexpr size_t kMaxWarnings = 16;
  const auto quoted = [&](std::string_view text) { return Quoted(text.substr(0, kMaxTextBytes)); };
  const auto name_of = [&](GlobalId id) { return quoted(cfg.module().globals[id].name); };
  llvm::SmallVector<GlobalId, kMaxWarnings> warned;
  for (const NodeId node : order.nodes()) {
    for (const Value value : cfg.body(node)) {
      const Inst call = cfg[value];
      if (call.op() != Op::kCall || cfg[call.a()].op() != Op::kSymbol) continue;
      const CallNotice* notice = cfg.call_site(call).notice;
      if (notice == nullptr) continue;
      const auto callee = cfg[call.a()].a<GlobalId>();
      const bool is_muted =
          warned.size() == kMaxWarnings || std::ranges::count(warned, callee) != 0;
      if (is_muted && !notice->is_error) continue;
      warned.push_back(callee);
      const std::string text =
          Concat("it calls ", name_of(callee), ", which is declared with the ",
                 notice->is_error ? "error " : "warning ", quoted(notice->text));
      if (notice->is_error) return absl::InvalidArgumentError(text);
      AppendTo(warnings, "floe: warning: in function ", name_of(cfg.function()), ": ", text, "\n");
    }
  }
  return absl::OkStatus();
}

}  // namespace floe
