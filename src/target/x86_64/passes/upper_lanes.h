// Puts a vzeroupper before each call and exit that the upper halves of the ymm registers may reach
// in use, unless they carry an argument or a result. The other side may be SSE code, which they
// would slow down. No ymm register is callee-saved, so this destroys nothing.

#ifndef FLOE_SRC_TARGET_X86_64_PASSES_UPPER_LANES_H_
#define FLOE_SRC_TARGET_X86_64_PASSES_UPPER_LANES_H_

#include "src/machine/ir/machine_cfg.h"
#include "src/support/id.h"

namespace floe::x86_64 {

class ClearUpperLanes {
 public:
  void Run(MachineCfg& code);

 private:
  bool FindNodesThatStartInUse(const MachineCfg& code);

  IdVector<NodeId, bool> starts_in_use_;
  Vector<NodeId> worklist_;
  Vector<MachineCfg::Insertion> clears_;
};

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_PASSES_UPPER_LANES_H_
