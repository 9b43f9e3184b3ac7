// Instruction selection for x86-64. This hands each instruction to the family of its operation;
// context.h has what the families share.

#ifndef FLOE_SRC_TARGET_X86_64_SELECT_SELECTOR_H_
#define FLOE_SRC_TARGET_X86_64_SELECT_SELECTOR_H_

#include <cstdint>

#include "absl/status/status.h"
#include "src/machine/subtarget.h"
#include "src/target/x86_64/select/call.h"
#include "src/target/x86_64/select/context.h"

namespace floe::x86_64 {

class InstSelector {
 public:
  using BuiltinSelector = void (*)(Context& s, Value call);

  InstSelector(const Policy& policy, BuiltinSelector select_builtin)
      : s_(policy), select_builtin_(select_builtin) {}

  absl::Status Run(Cfg& cfg, const BlockOrder& order, const Subtarget& subtarget, MachineCfg& code);
  // Of the last function's stack arguments.
  uint64_t incoming_bytes() const { return calls_.incoming_bytes(); }

 private:
  void Select(Value value);

  Context s_;
  CallLowering calls_{s_};
  BuiltinSelector select_builtin_;
};

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_SELECT_SELECTOR_H_
