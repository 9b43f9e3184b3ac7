#include "src/machine/selector.h"

#include "absl/strings/str_cat.h"
#include "src/ir/text.h"

namespace floe {

absl::Status CannotSelect(const Cfg& cfg, Inst inst) {
  const Type type =
      inst.type().is_void() && inst.info().num_fixed() > 0 ? cfg.type(inst.a()) : inst.type();
  return absl::UnimplementedError(
      absl::StrCat("unsupported operation ", std::string(OpName(inst.op())), " on ", PrintType(type)));
}

}  // namespace floe
