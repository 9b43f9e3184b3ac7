#include "src/target/arm32/select/memory/atomic.h"

#include <span>

#include "src/target/arm32/select/scalar/condition.h"
#include "src/target/arm32/select/scalar/extend.h"

namespace floe::arm32 {

void FenceBefore(Context& s, Inst access) {
  if (Releases(access.access().ordering)) s.Emit(kDmb, 0);
}

void FenceAfter(Context& s, Inst access) {
  if (Acquires(access.access().ordering)) s.Emit(kDmb, 0);
}

void SelectAtomicRmw(Context& s, Value value) {
  const Inst inst = s.At(value);
  const RmwOp rmw = inst.access().rmw;
  const VReg operand =
      rmw == RmwOp::kSMax || rmw == RmwOp::kSMin   ? Extended(s, inst.b(), Extension::kSign)
      : rmw == RmwOp::kUMax || rmw == RmwOp::kUMin ? Extended(s, inst.b(), Extension::kZero)
                                                   : s.Use(inst.b());
  FenceBefore(s, inst);
  s.Emit(kAtomicLoop, inst.type().bytes(), {s.Def(value), s.New(kCore), s.Use(inst.a()), operand},
         IndexOf(rmw));
  FenceAfter(s, inst);
}

void SelectCmpXchg(Context& s, Inst inst) {
  const std::span<const Value> operands = s.cfg().list(inst.list());
  const VReg expected = Extended(s, operands[1], Extension::kZero);
  FenceBefore(s, inst);
  s.Emit(kCompareSwap, s.TypeOf(operands[1]).bytes(),
         {s.DefResult(0, kI32), s.Use(operands[0]), expected, s.Use(operands[2])});
  if (s.NeededResult(1) != kNo<Value>) s.SetResult(s.NeededResult(1), SetIf(s, Condition::kEqual));
  FenceAfter(s, inst);
}

void SelectAtomicPair(Context& s, Inst inst) {
  const auto operand = [&](size_t i) { return s.Use(s.cfg().list(inst.list())[i]); };
  const VReg low = s.DefResult(0, kI32);
  const VReg high = s.DefResult(1, kI32);
  if (inst.op() == Op::kLoadPair) {
    const bool is_atomic = inst.access().ordering != Ordering::kNotAtomic;
    s.Emit(is_atomic ? kAtomicLoadPair : kLoadPair, 8, {low, high, operand(0)});
    return FenceAfter(s, inst);
  }
  FenceBefore(s, inst);
  if (inst.op() == Op::kAtomicRmwPair) {
    s.Emit(kAtomicLoopPair, 8,
           {low, high, s.New(kCore), s.New(kCore), operand(0), operand(1), operand(2)},
           IndexOf(inst.access().rmw));
  } else {
    s.Emit(kCompareSwapPair, 8,
           {low, high, operand(0), operand(1), operand(2), operand(3), operand(4)});
    if (s.NeededResult(2) != kNo<Value>)
      s.SetResult(s.NeededResult(2), SetIf(s, Condition::kEqual));
  }
  FenceAfter(s, inst);
}

}  // namespace floe::arm32
