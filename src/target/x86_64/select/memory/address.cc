// Address modes, and the addresses of symbols and of thread-local variables.

#include <algorithm>

#include "src/support/bits.h"
#include "src/target/x86_64/select/selector.h"
#include <bit>

namespace floe::x86_64 {
namespace {

// The factors that an address can apply to its index.
constexpr bool IsScale(uint64_t factor) { return std::has_single_bit(factor) && factor <= 8; }

// A displacement leaves room for the frame's size, and for a symbol's distance, to be added.
constexpr unsigned kDisplacementBits = 30;
constexpr unsigned kSymbolOffsetBits = 25;
constexpr int kMaxSteps = 6;

}  // namespace

VReg InstSelector::AddressFromGot(SymbolId symbol, int32_t offset) {
  const Global* global = IsHelper(symbol) ? nullptr : &cfg_->module().globals[GlobalOf(symbol)];
  const bool is_own =
      is_far_ && global != nullptr && global->is_local() && global->kind != GlobalKind::kIfunc;
  const Address entry = Memory::Of(is_own ? Anchor::kSymbol : Anchor::kGot, symbol).address;
  const Opcode opcode = is_far_                                 ? kFarGotAddress
                        : global != nullptr && global->is_large ? kLargeAddress
                        : offset == 0                           ? kMovRM
                                                                : kFarAddress;
  SymbolId& table = code_->frame().got_base;
  if (is_far_ && table == kNo<SymbolId>) table = HelperNamed("_GLOBAL_OFFSET_TABLE_");
  return NewConstant(NewGpr(8),
                     {.opcode = opcode, .size = 8, .address = entry, .immediate = offset});
}

// The operand for `value + offset`, if that takes no register.
std::optional<Memory> InstSelector::FixedAddress(Value value, int64_t offset) const {
  Inst inst = At(value);
  if (inst.op() == Op::kOffset) {
    offset += inst.b<int32_t>();
    inst = At(inst.a());
  }
  if (!FitsSigned(offset, kDisplacementBits)) return std::nullopt;
  switch (inst.op()) {
    case Op::kConst:
      // A sandbox's variables are at such addresses.
      if (!policy_.is_sandboxed() || !FitsSigned(inst.signed_value(), kDisplacementBits)) {
        return std::nullopt;
      }
      return Memory().Plus(inst.signed_value() + offset);
    case Op::kSlot:
      return Memory::At(Anchor::kSlot, inst.a<uint32_t>(), offset, MemorySpace::kProgram);
    case Op::kLabel:
      return Memory::At(Anchor::kLabel, inst.a<uint32_t>(), offset, MemorySpace::kProgram);
    case Op::kSymbol: {
      const SymbolId symbol = SymbolOf(inst.a<GlobalId>());
      offset += inst.b<int32_t>();
      if (is_far_ || !IsNear(symbol) || !FitsSigned(offset, kSymbolOffsetBits)) return std::nullopt;
      return Memory::At(Anchor::kSymbol, IndexOf(symbol), offset, MemorySpace::kProgram);
    }
    case Op::kParam: {
      const auto index = inst.a<uint32_t>();
      if (!cfg_->signature().arg(index).is_byval) return std::nullopt;
      return Memory::At(Anchor::kIncoming, 0, parameters_[index].offset + offset,
                        MemorySpace::kProgram);
    }
    default: return std::nullopt;
  }
}

// Folding keeps two registers alive in the place of one, so it has to save the addition.
bool InstSelector::ShouldFoldIndex(Value index) const {
  if (facts_[index].feeds_phi) return false;
  if (!IsScale(At(index).c<uint32_t>()))
    return HasOneUse(index) && IsInThisNode(index) && !is_repeating_;
  if (IsInThisNode(index)) return true;
  return !facts_[index].escapes_addressing && facts_[index].num_uses <= 3 && IsInThisLoop(index);
}

void InstSelector::AddIndex(Memory& memory, Value index, uint32_t scale) {
  for (int step = 0; step < kMaxSteps && !facts_[index].feeds_phi && IsInThisLoop(index); ++step) {
    const Inst inst = At(index);
    if (!inst.is_sum() && inst.op() != Op::kShl) break;
    const std::optional<int32_t> constant = AsImmediate(inst.b());
    if (!constant.has_value()) break;
    if (inst.is_sum()) {
      const int64_t displacement = memory.address.displacement + int64_t{*constant} * scale;
      if (!FitsSigned(displacement, kDisplacementBits)) break;
      memory.address.displacement = displacement;
    } else {
      if (static_cast<uint32_t>(*constant) > 3 || !IsScale(uint64_t{scale} << *constant)) break;
      scale <<= *constant;
    }
    index = inst.a();
  }

  // The address mode takes up to three of the factor's twos.
  VReg vreg = Use(index);
  uint32_t twos = std::min(scale & -scale, 8U);
  if (const uint32_t rest = scale / twos; rest != 1) {
    if (!IsScale(rest - 1) || rest == 2) twos = 1;
    const VReg product = NewGpr(8);
    MultiplyBy(8, product, vreg, scale / twos);
    vreg = product;
  }
  memory = memory.Indexed(vreg, twos);
}

Memory InstSelector::AddressOf(Value pointer) {
  Memory memory;
  // Whether each value on the way here has one use, so that code made for it is made once.
  bool is_sole_path = true;
  for (int step = 0; step < kMaxSteps; ++step) {
    const Inst inst = At(pointer);
    const bool is_root = pointer == current_;
    if (inst.op() == Op::kOffset) {
      // The next value of a loop's pointer would keep the last one alive beside it.
      const int64_t displacement = int64_t{memory.address.displacement} + inst.b<int32_t>();
      if (!is_root && (facts_[pointer].feeds_phi || !FitsSigned(displacement, kDisplacementBits)))
        break;
      memory.address.displacement = displacement;
    } else if (inst.op() == Op::kIndex && memory.address.scale == 0 &&
               (is_root ||
                (ShouldFoldIndex(pointer) && (is_sole_path || IsScale(inst.c<uint32_t>()))))) {
      AddIndex(memory, inst.b(), inst.c<uint32_t>());
    } else {
      break;
    }
    is_sole_path &= is_root || HasOneUse(pointer);
    pointer = inst.a();
  }

  const std::optional<Memory> fixed = FixedAddress(pointer, memory.address.displacement);
  if (fixed.has_value() && memory.address.scale == 0) return *fixed;
  // Only the frame's anchors leave room for an index.
  if (fixed.has_value() && fixed->address.anchor < Anchor::kPool) {
    return fixed->Indexed(memory.index, memory.address.scale);
  }
  memory.base = Use(pointer);
  memory.address.has_base = true;
  return memory;
}

Memory InstSelector::AddressOf(Inst access) {
  Memory memory = AddressOf(access.a());
  memory.address.is_ordered = !access.access().is_plain();
  return memory;
}

std::optional<Memory> InstSelector::FoldLoad(Value value) {
  if (!IsFoldableLoad(value)) return std::nullopt;
  const Inst load = At(value);
  if (load.type().bytes() == 16 && load.access().align_log2 < 4 && !features_.has(kAvx))
    return std::nullopt;
  return AddressOf(load);
}

void InstSelector::SelectAddress(Value value) {
  const Memory memory = AddressOf(value);
  const Address& address = memory.address;
  if (address.has_base && address.scale == 0) {
    Emit(kAddRI, 8, {Def(value), memory.base}, address.displacement);
  } else if (address.has_base && address.scale == 1 && address.displacement == 0) {
    Emit(kAddRR, 8, {Def(value), memory.base, memory.index});
  } else {
    Emit(kLeaRM, 8, {Def(value)}, memory);
  }
}

void InstSelector::SelectTlsAddress(Value value) {
  const auto id = At(value).a<GlobalId>();
  const TlsModel model = policy_.TlsModelOf(cfg_->module().globals[id]);
  if (model < TlsModel::kInitialExec)
    return Yield(value, CallForTlsAddress(kTlsCall, SymbolOf(id)));
  const VReg thread = NewGpr(8);
  Emit(kThreadPointer, 8, {thread});
  if (model == TlsModel::kInitialExec) {
    Emit(kAddRM, 8, {Def(value), thread}, Memory::Of(Anchor::kTlsGot, SymbolOf(id)));
    return;
  }
  Memory variable = Memory::Of(Anchor::kTlsOffset, SymbolOf(id));
  variable.base = thread;
  variable.address.has_base = true;
  Emit(kLeaRM, 8, {Def(value)}, variable);
}

}  // namespace floe::x86_64
