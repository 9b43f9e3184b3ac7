#include "src/target/x86_64/select/memory/atomic.h"

#include <span>
#include <tuple>
#include <utility>

#include "src/target/x86_64/select/memory/address.h"
#include "src/target/x86_64/select/memory/load_store.h"
#include "src/target/x86_64/select/scalar/condition.h"

namespace floe::x86_64 {

void SelectCmpXchgPair(Context& s, Value value) {
  const std::span<const Value> operands = s.cfg().list(s.At(value).list());
  Memory memory = AddressOf(s, operands[0]);
  memory.address.is_ordered = true;
  s.Emit(kLockCmpxchg16bM, 8,
         {s.DefResult(0, kI64), s.DefResult(1, kI64), s.Use(operands[1]), s.Use(operands[2]),
          s.Use(operands[3]), s.Use(operands[4])},
         memory);
  if (s.NeededResult(2) != kNo<Value>) SetIf(s, s.DefResult(2, kI1), Condition::kEqual);
}

void SelectAtomicRmw(Context& s, Value value) {
  const Inst inst = s.At(value);
  const unsigned size = inst.type().bytes();
  const Memory memory = AddressOf(s, inst);
  const RmwOp rmw = inst.access().rmw;
  VReg operand = s.Use(inst.b());
  Opcode locked = kLockAddMR;
  Opcode plain = kAddRR;
  switch (rmw) {
    case RmwOp::kXchg: s.Emit(kXchgMR, size, {s.Def(value), operand}, memory); return;
    case RmwOp::kAdd: break;
    case RmwOp::kSub: locked = kLockSubMR; break;
    case RmwOp::kAnd: std::tie(locked, plain) = std::pair(kLockAndMR, kAndRR); break;
    case RmwOp::kOr: std::tie(locked, plain) = std::pair(kLockOrMR, kOrRR); break;
    case RmwOp::kXor: std::tie(locked, plain) = std::pair(kLockXorMR, kXorRR); break;
    default: return s.Refuse(CannotSelect(s.cfg(), inst));
  }

  if (!s.IsNeeded(value)) {
    s.Emit(locked, size, {operand}, memory);
  } else if (plain == kAddRR) {
    if (rmw == RmwOp::kSub) operand = s.Compute(kNegR, SizeFor(inst.type()), operand);
    s.Emit(kLockXaddMR, size, {s.Def(value), operand}, memory);
  } else {
    const VReg guess = s.NewVRegFor(inst.type());
    Load(s, inst.type(), guess, memory);
    s.Emit(kAtomicLoop, size, {s.Def(value), s.NewGpr(8), guess, operand}, memory, IndexOf(plain));
  }
}

void SelectCmpXchg(Context& s, Value value) {
  const std::span<const Value> operands = s.cfg().list(s.At(value).list());
  const Type type = s.TypeOf(operands[1]);
  Memory memory = AddressOf(s, operands[0]);
  memory.address.is_ordered = true;
  s.Emit(kLockCmpxchgMR, type.bytes(),
         {s.DefResult(0, type), s.Use(operands[1]), s.Use(operands[2])}, memory);
  if (s.NeededResult(1) != kNo<Value>) SetIf(s, s.DefResult(1, kI1), Condition::kEqual);
}

void SelectFence(Context& s, Inst inst) {
  s.Emit(inst.access().ordering == Ordering::kSeqCst ? kMfence : kBarrier, 0);
}

}  // namespace floe::x86_64
