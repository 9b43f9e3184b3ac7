// Address modes, and the addresses of symbols and of thread-local variables.

#include <bit>

#include "src/support/bits.h"
#include "src/target/arm32/select/selector.h"

namespace floe::arm32 {
namespace {

// A displacement leaves room for the frame's size to be added.
constexpr unsigned kDisplacementBits = 30;
constexpr int kMaxSteps = 4;

}  // namespace

VReg InstSelector::AddressConstant(const Memory& memory) {
  return NewConstant(New(kCore), {.opcode = kLoadAddress, .size = 4, .address = memory.address});
}

// An address takes three words to make, so a function has one register for each global.
VReg InstSelector::SymbolAddress(SymbolId symbol, int32_t offset) {
  const Memory memory =
      Memory::Of(IsNear(symbol) ? Anchor::kSymbol : Anchor::kGot, symbol).Plus(offset);
  if (IsHelper(symbol) || offset != 0) return AddressConstant(memory);
  GlobalBase& base = global_bases_[GlobalOf(symbol)];
  if (base.function != function_number_) base = {function_number_, AddressConstant(memory)};
  return base.vreg;
}

// The operand for a pointer into the frame, which takes no register.
std::optional<Memory> InstSelector::FrameAddress(Value pointer) const {
  Inst inst = At(pointer);
  int32_t offset = 0;
  if (inst.op() == Op::kOffset && FitsSigned(inst.b<int32_t>(), kDisplacementBits - 1)) {
    offset = inst.b<int32_t>();
    inst = At(inst.a());
  }
  if (inst.op() == Op::kSlot)
    return Memory::At(Anchor::kSlot, inst.a<uint32_t>(), offset, MemorySpace::kProgram);
  if (inst.op() != Op::kParam || !cfg_->signature().arg(inst.a<uint32_t>()).is_byval)
    return std::nullopt;
  return Memory::At(Anchor::kIncoming, 0, parameters_[inst.a<uint32_t>()].offset + offset,
                    MemorySpace::kProgram);
}

// Folding keeps two registers alive in the place of one, so it has to save the addition.
bool InstSelector::ShouldFoldIndex(Value index) const {
  return !facts_[index].escapes_addressing && !IsNeeded(index) && IsInThisLoop(index) &&
         facts_[index].num_uses <= (IsInThisNode(index) ? 4 : 2);
}

Memory InstSelector::AddressOf(Value pointer, Opcode access) {
  int32_t displacement = 0;
  for (int step = 0; step < kMaxSteps && At(pointer).op() == Op::kOffset; ++step) {
    const int64_t sum = int64_t{displacement} + At(pointer).b<int32_t>();
    // The emitter makes up for a displacement that is too long, each time that it is used.
    const bool is_worthwhile =
        Reaches(access, 0, sum) || (HasOneUse(pointer) && IsInThisLoop(pointer));
    // The next value of a loop's pointer would keep the last one alive beside it.
    if (!is_worthwhile || facts_[pointer].feeds_phi || !FitsSigned(sum, kDisplacementBits - 1))
      break;
    displacement = sum;
    pointer = At(pointer).a();
  }
  if (const std::optional<Memory> fixed = FrameAddress(pointer)) return fixed->Plus(displacement);

  const Inst inst = At(pointer);
  if (inst.op() == Op::kSymbol && Reaches(access, 0, int64_t{displacement} + inst.b<int32_t>())) {
    return Memory::At(SymbolAddress(SymbolOf(inst.a<GlobalId>()), 0),
                      displacement + inst.b<int32_t>());
  }
  if (inst.op() == Op::kIndex && ShouldFoldIndex(pointer)) {
    const auto scale = inst.c<uint32_t>();
    if (std::has_single_bit(scale) && scale <= 128 && Reaches(access, scale, displacement)) {
      const VReg base = Use(inst.a());
      return Memory::At(base).Indexed(Use(inst.b()), scale);
    }
  }
  return Memory::At(Use(pointer), displacement);
}

VReg InstSelector::SelectIndex(Inst inst) {
  const auto scale = inst.c<uint32_t>();
  if (scale == 1) {
    const Inst index = At(inst.b());
    const bool is_negated = index.op() == Op::kSub && AsWord(index.a()) == 0;
    return Compute(is_negated ? Binary(kSubRI, inst.a(), index.b())
                              : Binary(kAddRI, inst.a(), inst.b()));
  }
  const VReg index = Use(inst.b());
  if (const std::optional<Source> scaled = Scaled(index, scale))
    return Compute({kAddRI, Use(inst.a()), *scaled});
  return Make(kMla, {index, Constant(scale), Use(inst.a())});
}

VReg InstSelector::SelectTlsAddress(Inst inst) {
  const auto id = inst.a<GlobalId>();
  const TlsModel model = policy_.TlsModelOf(cfg_->module().globals[id]);
  if (model < TlsModel::kInitialExec) return CallForTlsAddress(kTlsCall, SymbolOf(id));
  const Anchor offset = model == TlsModel::kInitialExec ? Anchor::kTlsGot : Anchor::kTlsOffset;
  return Make(kAddRR,
              {Make(kThreadPointer, {}), AddressConstant(Memory::Of(offset, SymbolOf(id)))});
}

}  // namespace floe::arm32
