#include "src/target/arm32/select/memory/load_store.h"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "src/target/arm32/select/memory/address.h"
#include "src/target/arm32/select/memory/atomic.h"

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

Opcode StoreFor(Type type) {
  if (!type.is_int()) return type.is_vector() ? kVst1 : kVstr;
  return type == kI32 ? kStr : type == kI16 ? kStrh : kStrb;
}

Opcode AccessFor(const Context& s, Value access) {
  const Inst inst = s.At(access);
  if (MovedBy(s.cfg(), inst) == kF64 && inst.access().align_log2 < 2)
    return inst.op() == Op::kStore ? kVst1 : kVld1;
  if (inst.op() == Op::kStore) return StoreFor(s.TypeOf(inst.b()));
  if (!s.request(access).extends_sign || inst.type() == kI32) return LoadFor(inst.type());
  return inst.type() == kI16 ? kLdrsh : kLdrsb;
}

// VFP can't reach a misaligned float, and has no quick way to make most constants.
bool GoesThroughCore(const Context& s, Inst access) {
  const Type type = MovedBy(s.cfg(), access);
  const bool is_misaligned = access.access().align_log2 < 2;
  if (type == kF64) return is_misaligned && !s.has(kNeon);
  return type == kF32 &&
         (is_misaligned || (access.op() == Op::kStore && s.At(access.b()).op() == Op::kConst));
}

// Whether the access has a form that adds `step` to its base.
bool CanStep(const Context& s, Value access, int32_t step, bool is_before) {
  const Type type = MovedBy(s.cfg(), s.At(access));
  if (!type.is_int())
    return step == static_cast<int32_t>(type.bytes()) && !is_before &&
           !GoesThroughCore(s, s.At(access));
  // A load may yet be asked to extend its sign, and those forms reach the least.
  const bool may_change = access != s.current() && s.At(access).op() == Op::kLoad && type == kI8;
  return Reaches(may_change ? kLdrsb : AccessFor(s, access), 0, step);
}

// The step for the access being selected to make, if any: one that was left to it, or an earlier
// one that nothing has used yet.
Value FindStep(const Context& s, Value access) {
  const Value pointer = s.At(access).a();
  if (s.request(access).step != kNo<Value> || !MayStep(s.policy())) return s.request(access).step;
  const bool may_step_before =
      s.At(pointer).op() == Op::kOffset && s.IsNeeded(pointer) && s.HasOneUse(s.At(pointer).a());
  if (!may_step_before && (s.facts(pointer).num_uses != 2 || s.IsNeeded(pointer)))
    return kNo<Value>;

  for (uint32_t distance = 1; distance <= kStepWindow; ++distance) {
    const Value step = s.Preceding(distance);
    if (step == kNo<Value> || s.At(step).op() == Op::kCall) break;
    const Inst inst = s.At(step);
    if (inst.op() != Op::kOffset || (may_step_before ? step : inst.a()) != pointer) continue;
    bool is_movable = s.AwaitsCode(step) && CanStep(s, access, inst.b<int32_t>(), may_step_before);
    for (uint32_t between = 1; between < distance; ++between)
      s.cfg().ForEachOperand(s.At(s.Preceding(between)),
                             [&](Value used) { is_movable &= used != step; });
    const bool stores_step = s.At(access).op() == Op::kStore && s.At(access).b() == step;
    return is_movable && !stores_step ? step : kNo<Value>;
  }
  return kNo<Value>;
}

void AccessThroughCore(Context& s, Value value, const Memory& memory) {
  const Inst inst = s.At(value);
  if (inst.op() == Op::kLoad) {
    const VReg low = Load(s, kI32, memory, 1);
    if (inst.type() == kF32) return s.Copy(s.Def(value), low);
    s.Emit(kVmovToDouble, 8, {s.Def(value), low, Load(s, kI32, memory.Plus(4), 1)});
  } else if (s.TypeOf(inst.b()) == kF32) {
    const std::optional<uint32_t> bits = s.AsWord(inst.b());
    Store(s, kI32, bits ? s.Constant(*bits) : s.Make(kVmovFromSingle, {s.Use(inst.b())}), memory,
          1);
  } else {
    const VReg low = s.New(kCore);
    const VReg high = s.New(kCore);
    s.Emit(kVmovFromDouble, 8, {low, high, s.Use(inst.b())});
    Store(s, kI32, low, memory, 1);
    Store(s, kI32, high, memory.Plus(4), 1);
  }
}

}  // namespace

Opcode LoadFor(Type type) {
  if (!type.is_int()) return type.is_vector() ? kVld1 : kVldr;
  return type == kI32 ? kLdr : type == kI16 ? kLdrh : kLdrb;
}

VReg Load(Context& s, Type type, const Memory& memory, unsigned alignment) {
  const VReg result = s.NewVRegFor(type);
  s.Emit(LoadFor(type), type.bytes(), {result}, memory, alignment);
  return result;
}

void Store(Context& s, Type type, VReg value, const Memory& memory, unsigned alignment) {
  s.Emit(StoreFor(type), type.bytes(), {value}, memory, alignment);
}

bool LeaveStepToAccess(Context& s, Value step) {
  const Value pointer = s.At(step).a();
  if (!MayStep(s.policy()) || s.At(pointer).op() == Op::kSymbol) return false;
  const bool is_loops_own = s.At(pointer).op() == Op::kPhi && s.facts(step).feeds_phi;
  if (s.facts(pointer).num_uses != 2 && (!is_loops_own || s.IsNeeded(pointer))) return false;
  for (uint32_t distance = 1; distance <= kStepWindow; ++distance) {
    const Value access = s.Preceding(distance);
    if (access == kNo<Value> || s.At(access).op() == Op::kCall) return false;
    const Inst inst = s.At(access);
    if (!IsAccess(inst) || inst.a() != pointer) continue;
    if (s.request(access).step != kNo<Value> || !CanStep(s, access, s.At(step).b<int32_t>(), false))
      return false;
    if (inst.op() == Op::kLoad) s.Use(access);
    s.request(access).step = step;
    return true;
  }
  return false;
}

void SelectAccess(Context& s, Value value) {
  const Inst inst = s.At(value);
  const Access access = inst.access();
  const bool stores = inst.op() == Op::kStore;
  const Type type = MovedBy(s.cfg(), inst);
  if (GoesThroughCore(s, inst)) {
    Memory memory = AddressOf(s, inst.a(), kLdr);
    memory.address.is_ordered = !access.is_plain();
    return AccessThroughCore(s, value, memory);
  }

  const Opcode opcode = AccessFor(s, value);
  const unsigned alignment = 1U << std::min<int>(access.align_log2, 3);
  VReg data = stores ? s.Use(inst.b()) : s.Def(value);
  const Value step = FindStep(s, value);
  if (stores) FenceBefore(s, inst);
  Memory memory = step == kNo<Value> ? AddressOf(s, inst.a(), opcode)
                                     : Memory::At(s.Use(s.At(step).a()), s.At(step).b<int32_t>());
  memory.address.is_ordered = !access.is_plain();
  if (step == kNo<Value>) {
    s.Emit(opcode, type.bytes(), {data}, memory, alignment);
  } else {
    if (data == memory.base) data = s.Make(kMovR, {data});  // One register can't be both.
    const Opcode stepping = Stepping(opcode, step == inst.a());
    const VReg stepped = s.TakeOver(step);
    s.Emit(stepping, type.bytes(), {stores ? stepped : data, stores ? data : stepped}, memory);
  }
  if (!stores || access.ordering == Ordering::kSeqCst) FenceAfter(s, inst);
}

}  // namespace floe::arm32
