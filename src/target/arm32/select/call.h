// Lowers parameters, calls, returns and variadic arguments. abi.h says where each value goes.

#ifndef FLOE_SRC_TARGET_ARM32_SELECT_CALL_H_
#define FLOE_SRC_TARGET_ARM32_SELECT_CALL_H_

#include <cstdint>

#include "src/machine/select/call_lowering.h"
#include "src/target/arm32/select/context.h"

namespace floe::arm32 {

// A stack argument that never changes is as good as a constant. None for other parameters.
VReg StackParameter(Context& s, Value value);

class CallLowering {
 public:
  explicit CallLowering(Context& s) : s_(s) {}

  // Finds where the function's parameters are, before anything is selected.
  void Start();
  uint64_t incoming_bytes() const { return incoming_.stack_bytes(); }

  void SelectParameters();
  void SelectVaStart(Inst inst);
  void SelectCall(Value value, bool is_tail);
  // Also selects the call before it, if that can be a jump.
  void SelectReturn(Inst inst);

 private:
  void ReplaceArguments(CallBuilder<Context>& builder, const ArgAssigner& assigner,
                        bool is_variadic);
  bool CanJumpTo(Inst call);

  Context& s_;
  ArgAssigner incoming_;
  bool starts_va_list_ = false;
  ForwardedRegisters forwarded_;
  Vector<ArgLocation> arguments_;  // Of the call being selected.
};

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_SELECT_CALL_H_
