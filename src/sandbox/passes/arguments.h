// Passes byval and variadic arguments on the guest's stack, so that the callee can address them.
//
// The caller copies both kinds to a slot of its own. A byval argument becomes a plain pointer to
// its copy. The unnamed arguments are laid out as the platform's va_arg expects to find them, and
// one more argument points to a va_list that is ready for them, which va_start need only copy.

#ifndef FLOE_SRC_SANDBOX_PASSES_ARGUMENTS_H_
#define FLOE_SRC_SANDBOX_PASSES_ARGUMENTS_H_

#include <cstdint>

#include "src/ir/cfg.h"
#include "src/sandbox/passes/guest_editor.h"

namespace floe::sandbox {

// Serves one function. It also drops the arguments' attributes: a callee then never relies on its
// caller to have extended a narrow integer, nor a caller on its callee.
class ArgumentLowering {
 public:
  // Lowers the function's own signature.
  explicit ArgumentLowering(GuestEditor& editor);

  // Appends what must come before the call, and returns the call as it then has to be.
  Inst LowerCall(Inst call);
  void LowerVaStart(Inst inst);
  void LowerVaCopy(Inst inst);

 private:
  using Values = llvm::SmallVector<Value, 8>;

  // The address of that many more bytes, after those taken for this call so far.
  Value Take(uint64_t size, unsigned align_log2);
  void CopyByValue(const Signature& signature, Values& args);
  bool ReplaceOwnCopies(const Signature& signature, Values& args);
  void PutInMemory(Value arg, const ArgAttributes& attributes);
  // Returns a va_list of the unnamed arguments.
  Value Pack(const Signature& signature, const Values& args);
  void FillSystemVList(Value list, const Signature& signature, const Values& args);
  void FillPointerList(Value list, const Signature& signature, const Values& args);

  GuestEditor& e_;
  Cfg& cfg_;
  const Signature own_;
  Value own_list_ = kNo<Value>;  // The parameter that a variadic function gains.
  Value slot_ = kNo<Value>;      // All the calls share it.
  uint64_t taken_ = 0;
};

}  // namespace floe::sandbox

#endif  // FLOE_SRC_SANDBOX_PASSES_ARGUMENTS_H_
