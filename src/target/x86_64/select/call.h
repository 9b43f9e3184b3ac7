// Lowers parameters, calls, returns and variadic arguments. abi.h says where each value goes.

#ifndef FLOE_SRC_TARGET_X86_64_SELECT_CALL_H_
#define FLOE_SRC_TARGET_X86_64_SELECT_CALL_H_

#include <cstdint>

#include "src/machine/select/call_lowering.h"
#include "src/target/x86_64/select/context.h"

namespace floe::x86_64 {

// A stack argument that never changes is as good as a constant. None for other parameters.
VReg StackParameter(Context& s, Value value);

class CallLowering {
 public:
  explicit CallLowering(Context& s) : s_(s) {}

  // Finds where the function's parameters are, before anything is selected.
  void Start();
  uint64_t incoming_bytes() const { return incoming_.stack_bytes(); }

  void SelectParameters();
  void SelectVaStart(Value value);
  void SelectCall(Value value, bool is_tail);
  // Also selects the call before it, if that can be a jump.
  void SelectReturn(Value value);

 private:
  using Builder = CallBuilder<Context>;

  void SaveVariadicRegisters();
  void ForwardVariadicRegisters(Builder& builder, const ArgAssigner& assigner);
  void PassArguments(Builder& builder, Inst call, bool is_tail);
  bool CanJumpTo(Inst call) const;

  Context& s_;
  ArgAssigner incoming_ = ArgAssigner::ForArguments({});
  Value result_address_ = kNo<Value>;  // The parameter that is `sret`.
  SlotId register_save_area_ = kNo<SlotId>;
  ForwardedRegisters forwarded_;
};

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_SELECT_CALL_H_
