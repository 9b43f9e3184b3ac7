#include "src/target/arm32/select/scalar/branch.h"

#include "src/target/arm32/select/scalar/condition.h"

namespace floe::arm32 {

void SelectTerminator(Context& s, Inst inst) {
  switch (inst.op()) {
    case Op::kInvoke:
    case Op::kJump: s.Emit(Opcode::kJump, 0); return;
    case Op::kUnreachable: s.Emit(kUnreachable, 0); return;
    case Op::kIndirectJump: s.Emit(kBx, 4, {s.Use(inst.a())}); return;
    case Op::kJumpTable: s.Emit(kJumpTable, 4, {s.Use(inst.a())}); return;
    case Op::kBranch: {
      const Condition condition = SetFlags(s, inst.a());
      s.Emit(kBranch, 0).condition = IndexOf(condition);
      return;
    }
    default: s.Refuse(CannotSelect(s.cfg(), inst));
  }
}

}  // namespace floe::arm32
