#include "src/ir/structor_section.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "src/support/strings.h"

namespace floe {

// The name is "FAMILY" or "FAMILY.NUMBER". The older families count down from the last priority.
std::optional<StructorSection> StructorSection::Named(std::string_view name) {
  constexpr int64_t kLast = 65535;
  const std::string_view family = name.substr(0, name.find('.', 1));
  name.remove_prefix(std::min(family.size() + 1, name.size()));
  const auto in = [&](Array array, bool is_older) -> StructorSection {
    uint32_t number = 0;
    if (!absl::SimpleAtoi(ForAbseil(name), &number)) return {array, kLast, is_older};
    return {array, is_older ? kLast - number : number, is_older};
  };
  if (family == ".preinit_array") return in(Array::kPreinit, false);
  if (family == ".init_array" || family == ".ctors") return in(Array::kInit, family == ".ctors");
  if (family == ".fini_array" || family == ".dtors") return in(Array::kFini, family == ".dtors");
  return std::nullopt;
}

}  // namespace floe
