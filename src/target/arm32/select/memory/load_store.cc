// Loads, stores, atomics, and the operations on the frame.
//
// A pointer that steps past what it has just reached, or up to what it is about to, does so in the
// access itself. The step may stand on either side of the access, within a short distance.

#include <algorithm>
#include <utility>

#include "src/support/bits.h"
#include "src/target/arm32/select/selector.h"

namespace floe::arm32 {
namespace {

constexpr uint32_t kStepWindow = 12;

bool IsAccess(Inst inst) { return inst.op() == Op::kLoad || inst.op() == Op::kStore; }

// In a sandbox, an access doesn't go through the pointer's own register.
bool MayStep(const Policy& policy) { return policy.optimize && !policy.is_sandboxed(); }

Type MovedBy(const Cfg& cfg, Inst access) {
  return access.op() == Op::kStore ? cfg.type(access.b()) : access.type();
}

Opcode Stepping(Opcode access, bool is_before) {
  if (access == kVld1 || access == kVst1) return access == kVld1 ? kVld1Post : kVst1Post;
  if (access == kVldr || access == kVstr) return access == kVldr ? kVldrPost : kVstrPost;
  return is_before ? PreIndexed(access) : PostIndexed(access);
}

}  // namespace

Opcode InstSelector::LoadFor(Type type) {
  if (!type.is_int()) return type.is_vector() ? kVld1 : kVldr;
  return type == kI32 ? kLdr : type == kI16 ? kLdrh : kLdrb;
}

Opcode InstSelector::StoreFor(Type type) {
  if (!type.is_int()) return type.is_vector() ? kVst1 : kVstr;
  return type == kI32 ? kStr : type == kI16 ? kStrh : kStrb;
}

VReg InstSelector::Load(Type type, const Memory& memory, unsigned alignment) {
  const VReg result = NewVRegFor(type);
  Emit(LoadFor(type), type.bytes(), {result}, memory, alignment);
  return result;
}

void InstSelector::Store(Type type, VReg value, const Memory& memory, unsigned alignment) {
  Emit(StoreFor(type), type.bytes(), {value}, memory, alignment);
}

Opcode InstSelector::AccessFor(Value access) const {
  const Inst inst = At(access);
  if (MovedBy(*cfg_, inst) == kF64 && inst.access().align_log2 < 2)
    return inst.op() == Op::kStore ? kVst1 : kVld1;
  if (inst.op() == Op::kStore) return StoreFor(TypeOf(inst.b()));
  if (!requests_[access].extends_sign || inst.type() == kI32) return LoadFor(inst.type());
  return inst.type() == kI16 ? kLdrsh : kLdrsb;
}

// VFP can't reach a misaligned float, and has no quick way to make most constants.
bool InstSelector::GoesThroughCore(Inst access) const {
  const Type type = MovedBy(*cfg_, access);
  const bool is_misaligned = access.access().align_log2 < 2;
  if (type == kF64) return is_misaligned && !features_.has(kNeon);
  return type == kF32 &&
         (is_misaligned || (access.op() == Op::kStore && At(access.b()).op() == Op::kConst));
}

// Whether the access has a form that adds `step` to its base.
bool InstSelector::CanStep(Value access, int32_t step, bool is_before) const {
  const Type type = MovedBy(*cfg_, At(access));
  if (!type.is_int())
    return step == static_cast<int32_t>(type.bytes()) && !is_before && !GoesThroughCore(At(access));
  // A load may yet be asked to extend its sign, and those forms reach the least.
  const bool may_change = access != current_ && At(access).op() == Op::kLoad && type == kI8;
  return Reaches(may_change ? kLdrsb : AccessFor(access), 0, step);
}

// Hands a step to an earlier access, if that is the last use of the old pointer.
bool InstSelector::LeaveStepToAccess(Value step) {
  const Value pointer = At(step).a();
  if (!MayStep(policy_) || At(pointer).op() == Op::kSymbol) return false;
  const bool is_loops_own = At(pointer).op() == Op::kPhi && facts_[step].feeds_phi;
  if (facts_[pointer].num_uses != 2 && (!is_loops_own || IsNeeded(pointer))) return false;
  for (uint32_t distance = 1; distance <= kStepWindow; ++distance) {
    const Value access = Preceding(distance);
    if (access == kNo<Value> || At(access).op() == Op::kCall) return false;
    const Inst inst = At(access);
    if (!IsAccess(inst) || inst.a() != pointer) continue;
    if (requests_[access].step != kNo<Value> || !CanStep(access, At(step).b<int32_t>(), false))
      return false;
    if (inst.op() == Op::kLoad) Use(access);
    requests_[access].step = step;
    return true;
  }
  return false;
}

// The step for the access being selected to make, if any: one that was left to it, or an earlier
// one that nothing has used yet.
Value InstSelector::FindStep(Value access) const {
  const Value pointer = At(access).a();
  if (requests_[access].step != kNo<Value> || !MayStep(policy_)) return requests_[access].step;
  const bool may_step_before =
      At(pointer).op() == Op::kOffset && IsNeeded(pointer) && HasOneUse(At(pointer).a());
  if (!may_step_before && (facts_[pointer].num_uses != 2 || IsNeeded(pointer))) return kNo<Value>;

  for (uint32_t distance = 1; distance <= kStepWindow; ++distance) {
    const Value step = Preceding(distance);
    if (step == kNo<Value> || At(step).op() == Op::kCall) break;
    const Inst inst = At(step);
    if (inst.op() != Op::kOffset || (may_step_before ? step : inst.a()) != pointer) continue;
    bool is_movable = AwaitsCode(step) && CanStep(access, inst.b<int32_t>(), may_step_before);
    for (uint32_t between = 1; between < distance; ++between)
      cfg_->ForEachOperand(At(Preceding(between)), [&](Value used) { is_movable &= used != step; });
    const bool stores_step = At(access).op() == Op::kStore && At(access).b() == step;
    return is_movable && !stores_step ? step : kNo<Value>;
  }
  return kNo<Value>;
}

void InstSelector::SelectAccess(Value value) {
  const Inst inst = At(value);
  const Access access = inst.access();
  const bool stores = inst.op() == Op::kStore;
  const Type type = MovedBy(*cfg_, inst);
  if (GoesThroughCore(inst)) {
    Memory memory = AddressOf(inst.a(), kLdr);
    memory.address.is_ordered = !access.is_plain();
    return AccessThroughCore(value, memory);
  }

  const Opcode opcode = AccessFor(value);
  const unsigned alignment = 1U << std::min<int>(access.align_log2, 3);
  VReg data = stores ? Use(inst.b()) : Def(value);
  const Value step = FindStep(value);
  if (stores) FenceBefore(inst);
  Memory memory = step == kNo<Value> ? AddressOf(inst.a(), opcode)
                                     : Memory::At(Use(At(step).a()), At(step).b<int32_t>());
  memory.address.is_ordered = !access.is_plain();
  if (step == kNo<Value>) {
    Emit(opcode, type.bytes(), {data}, memory, alignment);
  } else {
    if (data == memory.base) data = Make(kMovR, {data});  // One register can't be both.
    const Opcode stepping = Stepping(opcode, step == inst.a());
    const VReg stepped = TakeOver(step);
    Emit(stepping, type.bytes(), {stores ? stepped : data, stores ? data : stepped}, memory);
  }
  if (!stores || access.ordering == Ordering::kSeqCst) FenceAfter(inst);
}

void InstSelector::AccessThroughCore(Value value, const Memory& memory) {
  const Inst inst = At(value);
  if (inst.op() == Op::kLoad) {
    const VReg low = Load(kI32, memory, 1);
    if (inst.type() == kF32) return Copy(Def(value), low);
    Emit(kVmovToDouble, 8, {Def(value), low, Load(kI32, memory.Plus(4), 1)});
  } else if (TypeOf(inst.b()) == kF32) {
    const std::optional<uint32_t> bits = AsWord(inst.b());
    Store(kI32, bits ? Constant(*bits) : Make(kVmovFromSingle, {Use(inst.b())}), memory, 1);
  } else {
    const VReg low = New(kCore);
    const VReg high = New(kCore);
    Emit(kVmovFromDouble, 8, {low, high, Use(inst.b())});
    Store(kI32, low, memory, 1);
    Store(kI32, high, memory.Plus(4), 1);
  }
}

// ----- Atomics -----

void InstSelector::FenceBefore(Inst access) {
  if (Releases(access.access().ordering)) Emit(kDmb, 0);
}

void InstSelector::FenceAfter(Inst access) {
  if (Acquires(access.access().ordering)) Emit(kDmb, 0);
}

void InstSelector::SelectAtomicRmw(Value value) {
  const Inst inst = At(value);
  const RmwOp rmw = inst.access().rmw;
  const VReg operand =
      rmw == RmwOp::kSMax || rmw == RmwOp::kSMin   ? Extended(inst.b(), Extension::kSign)
      : rmw == RmwOp::kUMax || rmw == RmwOp::kUMin ? Extended(inst.b(), Extension::kZero)
                                                   : Use(inst.b());
  FenceBefore(inst);
  Emit(kAtomicLoop, inst.type().bytes(), {Def(value), New(kCore), Use(inst.a()), operand},
       IndexOf(rmw));
  FenceAfter(inst);
}

void InstSelector::SelectCmpXchg(Inst inst) {
  const std::span<const Value> operands = cfg_->list(inst.list());
  const VReg expected = Extended(operands[1], Extension::kZero);
  FenceBefore(inst);
  Emit(kCompareSwap, TypeOf(operands[1]).bytes(),
       {DefResult(0, kI32), Use(operands[0]), expected, Use(operands[2])});
  if (NeededResult(1) != kNo<Value>) Yield(NeededResult(1), SetIf(Condition::kEqual));
  FenceAfter(inst);
}

void InstSelector::SelectAtomicPair(Inst inst) {
  const auto operand = [&](size_t i) { return Use(cfg_->list(inst.list())[i]); };
  const VReg low = DefResult(0, kI32);
  const VReg high = DefResult(1, kI32);
  if (inst.op() == Op::kLoadPair) {
    const bool is_atomic = inst.access().ordering != Ordering::kNotAtomic;
    Emit(is_atomic ? kAtomicLoadPair : kLoadPair, 8, {low, high, operand(0)});
    return FenceAfter(inst);
  }
  FenceBefore(inst);
  if (inst.op() == Op::kAtomicRmwPair) {
    Emit(kAtomicLoopPair, 8,
         {low, high, New(kCore), New(kCore), operand(0), operand(1), operand(2)},
         IndexOf(inst.access().rmw));
  } else {
    Emit(kCompareSwapPair, 8,
         {low, high, operand(0), operand(1), operand(2), operand(3), operand(4)});
    if (NeededResult(2) != kNo<Value>) Yield(NeededResult(2), SetIf(Condition::kEqual));
  }
  FenceAfter(inst);
}

// ----- The frame -----

void InstSelector::SelectFrameOperation(Value value) {
  const Inst inst = At(value);
  FrameNeeds& frame = code_->frame();
  switch (inst.op()) {
    case Op::kAlloca:
      frame.moves_stack_pointer = true;
      Emit(kAlloca, 4, {Def(value), Use(inst.a())}, inst.c<uint32_t>());
      return;
    case Op::kStackSave: Emit(kReadStackPointer, 4, {Def(value)}); return;
    case Op::kStackRestore:
      frame.moves_stack_pointer = true;
      Emit(kWriteStackPointer, 4, {Use(inst.a())});
      return;
    case Op::kVaCopy: {
      const VReg next = Load(kI32, AddressOf(inst.b(), kLdr));
      return Store(kI32, next, AddressOf(inst.a(), kStr));
    }
    default: break;
  }

  const auto levels = inst.a<uint32_t>();
  if (inst.op() == Op::kReturnAddress && levels == 0) {
    if (return_address_ == kNo<VReg>) return_address_ = New(kCore);
    return Copy(Def(value), return_address_);
  }
  frame.needs_frame_pointer = true;
  VReg record = Make(kReadFramePointer, {});
  for (uint32_t level = 0; level < levels; ++level) record = Load(kI32, Memory::At(record));
  Yield(value, inst.op() == Op::kFrameAddress ? record : Load(kI32, Memory::At(record, 4)));
}

}  // namespace floe::arm32
