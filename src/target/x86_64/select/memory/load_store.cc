// Loads, stores, atomics, and the operations on the frame.

#include <algorithm>
#include <bit>
#include <utility>

#include "src/support/bits.h"
#include "src/target/x86_64/select/selector.h"

namespace floe::x86_64 {
namespace {

// Past this, a copy is one string instruction.
constexpr uint32_t kMaxUnrolledCopy = 256;
constexpr uint32_t kVaListBytes = 24;

}  // namespace

Opcode InstSelector::LoadFor(Type type) {
  if (!type.is_int()) return type == kF32 ? kMovssRM : type == kF64 ? kMovsdRM : kMovupsRM;
  return type.bytes() == 1 ? kMovzx8RM : type.bytes() == 2 ? kMovzx16RM : kMovRM;
}

Opcode InstSelector::StoreFor(Type type) {
  return type.is_int() ? kMovMR : type == kF32 ? kMovssMR : type == kF64 ? kMovsdMR : kMovupsMR;
}

void InstSelector::Load(Type type, VReg result, const Memory& memory) {
  if (type == kF80) return LoadExtended(result, memory);
  Emit(LoadFor(type), std::max(type.bytes(), 4U), {result}, memory);
}

void InstSelector::Store(const Memory& memory, Value value) {
  const Type type = TypeOf(value);
  if (type == kF80) return StoreExtended(memory, value);
  if (const std::optional<int32_t> immediate = AsImmediate(value)) {
    Emit(kMovMI, type.bytes(), {}, memory, *immediate);
  } else {
    Emit(StoreFor(type), type.bytes(), {Use(value)}, memory);
  }
}

void InstSelector::SelectStore(Value value) {
  const Inst inst = At(value);
  const Type type = TypeOf(inst.b());
  if (inst.access().ordering == Ordering::kSeqCst) {
    const Memory memory = AddressOf(inst);
    Emit(kXchgMR, type.bytes(), {NewVRegFor(type), Use(inst.b())}, memory);
  } else if (!SelectUpdate(inst)) {
    Store(AddressOf(inst), inst.b());
  }
}

// Makes one instruction of a load, an operation and a store to the same place.
bool InstSelector::SelectUpdate(Inst store) {
  const Inst inst = At(store.b());
  if (!inst.type().is_int() || !store.access().is_plain() || !IsAbsorbable(store.b(), inst.op())) {
    return false;
  }
  const auto is_old_value = [&](Value value) {
    return IsFoldableLoad(value) && At(value).a() == store.a();
  };
  const unsigned size = inst.type().bytes();
  const AluForms* forms = FormsOf(inst.op() == Op::kOffset ? Op::kAdd : inst.op());
  if (forms == nullptr) return false;

  Value other = inst.b();
  if (!is_old_value(inst.a())) {
    if (!Commutes(inst.op()) || !is_old_value(inst.b())) return false;
    other = inst.a();
  }
  const Memory memory = AddressOf(store);
  const auto immediate = inst.op() == Op::kOffset ? inst.b<int32_t>() : AsImmediate(other);
  if (!immediate.has_value()) {
    Emit(forms->mr, size, {Use(other)}, memory);
  } else if (forms->mi == kAddMI && (immediate == 1 || immediate == -1)) {
    Emit(immediate == 1 ? kIncM : kDecM, size, {}, memory);
  } else {
    Emit(forms->mi, size, {}, memory, *immediate);
  }
  return true;
}

void InstSelector::SelectAtomicRmw(Value value) {
  const Inst inst = At(value);
  const unsigned size = inst.type().bytes();
  const Memory memory = AddressOf(inst);
  const RmwOp rmw = inst.access().rmw;
  VReg operand = Use(inst.b());
  Opcode locked = kLockAddMR;
  Opcode plain = kAddRR;
  switch (rmw) {
    case RmwOp::kXchg: Emit(kXchgMR, size, {Def(value), operand}, memory); return;
    case RmwOp::kAdd: break;
    case RmwOp::kSub: locked = kLockSubMR; break;
    case RmwOp::kAnd: std::tie(locked, plain) = std::pair(kLockAndMR, kAndRR); break;
    case RmwOp::kOr: std::tie(locked, plain) = std::pair(kLockOrMR, kOrRR); break;
    case RmwOp::kXor: std::tie(locked, plain) = std::pair(kLockXorMR, kXorRR); break;
    default: return Refuse(CannotSelect(*cfg_, inst));
  }

  if (!IsNeeded(value)) {
    Emit(locked, size, {operand}, memory);
  } else if (plain == kAddRR) {
    if (rmw == RmwOp::kSub) operand = Compute(kNegR, SizeFor(inst.type()), operand);
    Emit(kLockXaddMR, size, {Def(value), operand}, memory);
  } else {
    const VReg guess = NewVRegFor(inst.type());
    Load(inst.type(), guess, memory);
    Emit(kAtomicLoop, size, {Def(value), NewGpr(8), guess, operand}, memory, IndexOf(plain));
  }
}

void InstSelector::SelectCmpXchg(Value value) {
  const std::span<const Value> operands = cfg_->list(At(value).list());
  const Type type = TypeOf(operands[1]);
  Memory memory = AddressOf(operands[0]);
  memory.address.is_ordered = true;
  Emit(kLockCmpxchgMR, type.bytes(), {DefResult(0, type), Use(operands[1]), Use(operands[2])},
       memory);
  if (NeededResult(1) != kNo<Value>) SetIf(DefResult(1, kI1), Condition::kEqual);
}

// Touches no byte outside either block.
void InstSelector::CopyBytes(const Memory& to, const Memory& from, uint32_t size) {
  if (size > kMaxUnrolledCopy && !policy_.is_sandboxed()) {
    const VReg destination = NewGpr(8);
    const VReg source = NewGpr(8);
    Emit(kLeaRM, 8, {destination}, to);
    Emit(kLeaRM, 8, {source}, from);
    Emit(kRepMovsb, 8,
         {NewGpr(8), NewGpr(8), NewGpr(8), destination, source, IntConstant(size, 8)});
    return;
  }
  const bool has_vectors = features_.has_sse2() && !cfg_->attributes().forbids_implicit_floats;
  const uint32_t step = std::min(std::bit_floor(size), has_vectors ? 16U : 8U);
  const Type type = step == 16 ? Type::VectorOf(kI64, 2) : Type::Int(8 * step);
  for (uint32_t done = 0; done < size; done += step) {
    const int32_t offset = std::min(done, size - step);
    const VReg piece = NewVRegFor(type);
    Load(type, piece, from.Plus(offset));
    Emit(StoreFor(type), step, {piece}, to.Plus(offset));
  }
}

void InstSelector::SelectFrameOperation(Value value) {
  const Inst inst = At(value);
  FrameNeeds& frame = code_->frame();
  switch (inst.op()) {
    case Op::kFence:
      Emit(inst.access().ordering == Ordering::kSeqCst ? kMfence : kBarrier, 0);
      return;
    case Op::kPrefetch: {
      constexpr Opcode kByLocality[] = {kPrefetchntaM, kPrefetcht2M, kPrefetcht1M, kPrefetcht0M};
      Emit(kByLocality[inst.c<uint32_t>() & 3], 1, {}, AddressOf(inst.a()));
      return;
    }
    case Op::kAlloca:
      frame.moves_stack_pointer = true;
      Emit(kAlloca, 8, {Def(value), NewGpr(8), Use(inst.a())}, inst.c<uint32_t>());
      return;
    case Op::kStackSave: Emit(kReadStackPointer, 8, {Def(value)}); return;
    case Op::kStackRestore:
      frame.moves_stack_pointer = true;
      Emit(kWriteStackPointer, 8, {Use(inst.a())});
      return;
    case Op::kVaCopy: {
      const Memory source = AddressOf(inst.b());
      return CopyBytes(AddressOf(inst.a()), source, kVaListBytes);
    }
    default: break;
  }

  // The saved frame pointer and the return address lie just below the stack arguments.
  const auto levels = inst.a<uint32_t>();
  frame.needs_frame_pointer |= inst.op() == Op::kFrameAddress || levels != 0;
  Memory record = Memory::At(Anchor::kIncoming, 0, -16, MemorySpace::kFrame);
  for (uint32_t level = 0; level < levels; ++level) {
    const VReg caller = NewGpr(8);
    Load(kI64, caller, record);
    record = Memory::At(caller);
  }
  if (inst.op() == Op::kFrameAddress) {
    Emit(kLeaRM, 8, {Def(value)}, record);
  } else {
    Load(kI64, Def(value), record.Plus(8));
  }
}

}  // namespace floe::x86_64
