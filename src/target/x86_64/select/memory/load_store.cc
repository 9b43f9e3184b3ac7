#include "src/target/x86_64/select/memory/load_store.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>

#include "src/target/x86_64/select/memory/address.h"
#include "src/target/x86_64/select/scalar/integer.h"
#include "src/target/x86_64/select/scalar/x87.h"

namespace floe::x86_64 {
namespace {

// Past this, a copy is one string instruction.
constexpr uint32_t kMaxUnrolledCopy = 256;

// Makes one instruction of a load, an operation and a store to the same place.
bool SelectUpdate(Context& s, Inst store) {
  const Inst inst = s.At(store.b());
  if (!inst.type().is_int() || !store.access().is_plain() || !s.IsFoldable(store.b(), inst.op())) {
    return false;
  }
  const auto is_old_value = [&](Value value) {
    return s.IsFoldableLoad(value) && s.At(value).a() == store.a();
  };
  const unsigned size = inst.type().bytes();
  const AluForms* forms = AluFormsOf(inst.op() == Op::kOffset ? Op::kAdd : inst.op());
  if (forms == nullptr) return false;

  Value other = inst.b();
  if (!is_old_value(inst.a())) {
    if (!Commutes(inst.op()) || !is_old_value(inst.b())) return false;
    other = inst.a();
  }
  const Memory memory = AddressOf(s, store);
  const auto immediate = inst.op() == Op::kOffset ? inst.b<int32_t>() : s.AsImmediate(other);
  if (!immediate.has_value()) {
    s.Emit(forms->mr, size, {s.Use(other)}, memory);
  } else if (forms->mi == kAddMI && (immediate == 1 || immediate == -1)) {
    s.Emit(immediate == 1 ? kIncM : kDecM, size, {}, memory);
  } else {
    s.Emit(forms->mi, size, {}, memory, *immediate);
  }
  return true;
}

}  // namespace

Opcode LoadFor(Type type) {
  if (!type.is_int()) return type == kF32 ? kMovssRM : type == kF64 ? kMovsdRM : kMovupsRM;
  return type.bytes() == 1 ? kMovzx8RM : type.bytes() == 2 ? kMovzx16RM : kMovRM;
}

Opcode StoreFor(Type type) {
  return type.is_int() ? kMovMR : type == kF32 ? kMovssMR : type == kF64 ? kMovsdMR : kMovupsMR;
}

void Load(Context& s, Type type, VReg result, const Memory& memory) {
  if (type == kF80) return LoadExtended(s, result, memory);
  s.Emit(LoadFor(type), std::max(type.bytes(), 4U), {result}, memory);
}

void Store(Context& s, const Memory& memory, Value value) {
  const Type type = s.TypeOf(value);
  if (type == kF80) return StoreExtended(s, memory, value);
  if (const std::optional<int32_t> immediate = s.AsImmediate(value)) {
    s.Emit(kMovMI, type.bytes(), {}, memory, *immediate);
  } else {
    s.Emit(StoreFor(type), type.bytes(), {s.Use(value)}, memory);
  }
}

void SelectStore(Context& s, Value value) {
  const Inst inst = s.At(value);
  const Type type = s.TypeOf(inst.b());
  if (inst.access().ordering == Ordering::kSeqCst) {
    const Memory memory = AddressOf(s, inst);
    s.Emit(kXchgMR, type.bytes(), {s.NewVRegFor(type), s.Use(inst.b())}, memory);
  } else if (!SelectUpdate(s, inst)) {
    Store(s, AddressOf(s, inst), inst.b());
  }
}

void CopyBytes(Context& s, const Memory& to, const Memory& from, uint32_t size) {
  if (size > kMaxUnrolledCopy && !s.policy().is_sandboxed()) {
    const VReg destination = s.NewGpr(8);
    const VReg source = s.NewGpr(8);
    s.Emit(kLeaRM, 8, {destination}, to);
    s.Emit(kLeaRM, 8, {source}, from);
    s.Emit(kRepMovsb, 8,
           {s.NewGpr(8), s.NewGpr(8), s.NewGpr(8), destination, source, s.IntConstant(size, 8)});
    return;
  }
  const bool has_vectors = s.features().has_sse2() && !s.cfg().attributes().forbids_implicit_floats;
  const uint32_t step = std::min(std::bit_floor(size), has_vectors ? 16U : 8U);
  const Type type = step == 16 ? Type::VectorOf(kI64, 2) : Type::Int(8 * step);
  for (uint32_t done = 0; done < size; done += step) {
    const int32_t offset = std::min(done, size - step);
    const VReg piece = s.NewVRegFor(type);
    Load(s, type, piece, from.Plus(offset));
    s.Emit(StoreFor(type), step, {piece}, to.Plus(offset));
  }
}

void SelectPrefetch(Context& s, Inst inst) {
  constexpr Opcode kByLocality[] = {kPrefetchntaM, kPrefetcht2M, kPrefetcht1M, kPrefetcht0M};
  s.Emit(kByLocality[inst.c<uint32_t>() & 3], 1, {}, AddressOf(s, inst.a()));
}

}  // namespace floe::x86_64
