#include "src/target/arm32/select/memory/address.h"

#include <bit>
#include <cstdint>
#include <optional>

#include "src/machine/select/call_lowering.h"
#include "src/support/bits.h"
#include "src/target/arm32/select/scalar/multiply.h"
#include "src/target/arm32/select/scalar/operation.h"

namespace floe::arm32 {
namespace {

// A displacement leaves room for the frame's size to be added.
constexpr unsigned kDisplacementBits = 30;
constexpr int kMaxSteps = 4;

// Folding keeps two registers alive in the place of one, so it has to save the addition.
bool ShouldFoldIndex(const Context& s, Value index) {
  return !s.facts(index).escapes_addressing && !s.IsNeeded(index) && s.IsInThisLoop(index) &&
         s.facts(index).num_uses <= (s.IsInThisNode(index) ? 4 : 2);
}

}  // namespace

std::optional<Memory> FrameAddress(const Context& s, Value pointer) {
  Inst inst = s.At(pointer);
  int32_t offset = 0;
  if (inst.op() == Op::kOffset && FitsSigned(inst.b<int32_t>(), kDisplacementBits - 1)) {
    offset = inst.b<int32_t>();
    inst = s.At(inst.a());
  }
  if (inst.op() == Op::kSlot)
    return Memory::At(Anchor::kSlot, inst.a<uint32_t>(), offset, MemorySpace::kProgram);
  if (inst.op() != Op::kParam || !s.cfg().signature().arg(inst.a<uint32_t>()).is_byval)
    return std::nullopt;
  return Memory::At(Anchor::kIncoming, 0, s.parameters()[inst.a<uint32_t>()].offset + offset,
                    MemorySpace::kProgram);
}

Memory AddressOf(Context& s, Value pointer, Opcode access) {
  int32_t displacement = 0;
  for (int step = 0; step < kMaxSteps && s.At(pointer).op() == Op::kOffset; ++step) {
    const int64_t sum = int64_t{displacement} + s.At(pointer).b<int32_t>();
    // The emitter makes up for a displacement that is too long, each time that it is used.
    const bool is_worthwhile =
        Reaches(access, 0, sum) || (s.HasOneUse(pointer) && s.IsInThisLoop(pointer));
    // The next value of a loop's pointer would keep the last one alive beside it.
    if (!is_worthwhile || s.facts(pointer).feeds_phi || !FitsSigned(sum, kDisplacementBits - 1))
      break;
    displacement = sum;
    pointer = s.At(pointer).a();
  }
  if (const std::optional<Memory> fixed = FrameAddress(s, pointer))
    return fixed->Plus(displacement);

  const Inst inst = s.At(pointer);
  if (inst.op() == Op::kSymbol && Reaches(access, 0, int64_t{displacement} + inst.b<int32_t>())) {
    return Memory::At(s.SymbolAddress(SymbolOf(inst.a<GlobalId>()), 0),
                      displacement + inst.b<int32_t>());
  }
  if (inst.op() == Op::kIndex && ShouldFoldIndex(s, pointer)) {
    const auto scale = inst.c<uint32_t>();
    if (std::has_single_bit(scale) && scale <= 128 && Reaches(access, scale, displacement)) {
      const VReg base = s.Use(inst.a());
      return Memory::At(base).Indexed(s.Use(inst.b()), scale);
    }
  }
  return Memory::At(s.Use(pointer), displacement);
}

VReg SelectIndex(Context& s, Inst inst) {
  const auto scale = inst.c<uint32_t>();
  if (scale == 1) {
    const Inst index = s.At(inst.b());
    const bool is_negated = index.op() == Op::kSub && s.AsWord(index.a()) == 0;
    return Compute(s, is_negated ? Binary(s, kSubRI, inst.a(), index.b())
                                 : Binary(s, kAddRI, inst.a(), inst.b()));
  }
  const VReg index = s.Use(inst.b());
  if (const std::optional<Source> scaled = Scaled(s, index, scale))
    return Compute(s, {kAddRI, s.Use(inst.a()), *scaled});
  return s.Make(kMla, {index, s.Constant(scale), s.Use(inst.a())});
}

VReg SelectTlsAddress(Context& s, Inst inst) {
  const auto id = inst.a<GlobalId>();
  const TlsModel model = s.policy().TlsModelOf(s.cfg().module().globals[id]);
  if (model < TlsModel::kInitialExec) return CallForTlsAddress(s, kTlsCall, SymbolOf(id));
  const Anchor offset = model == TlsModel::kInitialExec ? Anchor::kTlsGot : Anchor::kTlsOffset;
  return s.Make(kAddRR,
                {s.Make(kThreadPointer, {}), s.AddressConstant(Memory::Of(offset, SymbolOf(id)))});
}

}  // namespace floe::arm32
