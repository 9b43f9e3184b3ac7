#include "src/target/x86_64/select/memory/address.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>

#include "src/machine/select/call_lowering.h"
#include "src/support/bits.h"
#include "src/target/x86_64/select/scalar/multiply.h"

namespace floe::x86_64 {
namespace {

// The factors that an address can apply to its index.
constexpr bool IsScale(uint64_t factor) { return std::has_single_bit(factor) && factor <= 8; }

// A displacement leaves room for the frame's size, and for a symbol's distance, to be added.
constexpr unsigned kDisplacementBits = 30;
constexpr unsigned kSymbolOffsetBits = 25;
constexpr int kMaxSteps = 6;

// The other anchors are relative to rip.
constexpr bool HasRoomForIndex(Anchor anchor) {
  return anchor == Anchor::kNone || anchor == Anchor::kSlot || anchor == Anchor::kIncoming ||
         anchor == Anchor::kOutgoing;
}

// Folding keeps two registers alive in the place of one, so it has to save the addition.
bool ShouldFoldIndex(const Context& s, Value index) {
  if (s.facts(index).feeds_phi) return false;
  if (!IsScale(s.At(index).c<uint32_t>())) return s.HasOneUse(index) && s.IsInThisNode(index);
  if (s.IsInThisNode(index)) return true;
  return !s.facts(index).escapes_addressing && s.facts(index).num_uses <= 3 &&
         s.IsInThisLoop(index);
}

void AddIndex(Context& s, Memory& memory, Value index, uint32_t scale) {
  for (int step = 0; step < kMaxSteps && !s.facts(index).feeds_phi && s.IsInThisLoop(index);
       ++step) {
    const Inst inst = s.At(index);
    if (!inst.is_sum() && inst.op() != Op::kShl) break;
    const std::optional<int32_t> constant = s.AsImmediate(inst.b());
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
  VReg vreg = s.Use(index);
  uint32_t twos = std::min(scale & -scale, 8U);
  if (const uint32_t rest = scale / twos; rest != 1) {
    if (!IsScale(rest - 1) || rest == 2) twos = 1;
    const VReg product = s.NewGpr(8);
    MultiplyBy(s, 8, product, vreg, scale / twos);
    vreg = product;
  }
  memory = memory.Indexed(vreg, twos);
}

// If `must_fold`, the pointer's own operation goes into the operand whatever that costs.
Memory MatchAddress(Context& s, Value pointer, bool must_fold) {
  Memory memory;
  // Whether each value on the way here has one use, so that code made for it is made once.
  bool is_sole_path = true;
  for (int step = 0; step < kMaxSteps; ++step) {
    const Inst inst = s.At(pointer);
    const bool is_root = must_fold && step == 0;
    if (inst.op() == Op::kOffset) {
      // The next value of a loop's pointer would keep the last one alive beside it.
      const int64_t displacement = int64_t{memory.address.displacement} + inst.b<int32_t>();
      if (!is_root && (s.facts(pointer).feeds_phi || !FitsSigned(displacement, kDisplacementBits)))
        break;
      memory.address.displacement = displacement;
    } else if (inst.op() == Op::kIndex && memory.address.scale == 0 &&
               (is_root ||
                (ShouldFoldIndex(s, pointer) && (is_sole_path || IsScale(inst.c<uint32_t>()))))) {
      AddIndex(s, memory, inst.b(), inst.c<uint32_t>());
    } else {
      break;
    }
    is_sole_path &= is_root || s.HasOneUse(pointer);
    pointer = inst.a();
  }

  const std::optional<Memory> fixed = FixedAddress(s, pointer, memory.address.displacement);
  if (fixed.has_value() && memory.address.scale == 0) return *fixed;
  if (fixed.has_value() && HasRoomForIndex(fixed->address.anchor)) {
    return fixed->Indexed(memory.index, memory.address.scale);
  }
  memory.base = s.Use(pointer);
  memory.address.has_base = true;
  return memory;
}

}  // namespace

VReg AddressFromGot(Context& s, SymbolId symbol, int32_t offset) {
  const Global* global = IsHelper(symbol) ? nullptr : &s.cfg().module().globals[GlobalOf(symbol)];
  const bool is_own =
      s.is_far() && global != nullptr && global->is_local() && global->kind != GlobalKind::kIfunc;
  const Address entry = Memory::Of(is_own ? Anchor::kSymbol : Anchor::kGot, symbol).address;
  const Opcode opcode = s.is_far()                              ? kFarGotAddress
                        : global != nullptr && global->is_large ? kLargeAddress
                        : offset == 0                           ? kMovRM
                                                                : kFarAddress;
  SymbolId& table = s.code().frame().got_base;
  if (s.is_far() && table == kNo<SymbolId>) table = s.HelperNamed("_GLOBAL_OFFSET_TABLE_");
  return s.NewConstant(s.NewGpr(8),
                       {.opcode = opcode, .size = 8, .address = entry, .immediate = offset});
}

std::optional<Memory> FixedAddress(const Context& s, Value value, int64_t offset) {
  Inst inst = s.At(value);
  if (inst.op() == Op::kOffset) {
    offset += inst.b<int32_t>();
    inst = s.At(inst.a());
  }
  if (!FitsSigned(offset, kDisplacementBits)) return std::nullopt;
  switch (inst.op()) {
    case Op::kConst:
      // A sandbox's variables are at such addresses.
      if (!s.policy().is_sandboxed() || !FitsSigned(inst.signed_value(), kDisplacementBits)) {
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
      if (s.is_far() || !s.IsNear(symbol) || !FitsSigned(offset, kSymbolOffsetBits))
        return std::nullopt;
      return Memory::At(Anchor::kSymbol, IndexOf(symbol), offset, MemorySpace::kProgram);
    }
    case Op::kParam: {
      const auto index = inst.a<uint32_t>();
      if (!s.cfg().signature().arg(index).is_byval) return std::nullopt;
      return Memory::At(Anchor::kIncoming, 0, s.parameters()[index].offset + offset,
                        MemorySpace::kProgram);
    }
    default: return std::nullopt;
  }
}

Memory AddressOf(Context& s, Value pointer) { return MatchAddress(s, pointer, false); }

Memory AddressOf(Context& s, Inst access) {
  Memory memory = AddressOf(s, access.a());
  memory.address.is_ordered = !access.access().is_plain();
  return memory;
}

std::optional<Memory> FoldLoad(Context& s, Value value, Folding folding) {
  if (!s.IsFoldableLoad(value, folding)) return std::nullopt;
  const Inst load = s.At(value);
  if (load.type().bytes() == 16 && load.access().align_log2 < 4 && !s.has(kAvx))
    return std::nullopt;
  return AddressOf(s, load);
}

void SelectAddress(Context& s, Value value) {
  const Memory memory = MatchAddress(s, value, true);
  const Address& address = memory.address;
  if (address.has_base && address.scale == 0) {
    s.Emit(kAddRI, 8, {s.Def(value), memory.base}, address.displacement);
  } else if (address.has_base && address.scale == 1 && address.displacement == 0) {
    s.Emit(kAddRR, 8, {s.Def(value), memory.base, memory.index});
  } else {
    s.Emit(kLeaRM, 8, {s.Def(value)}, memory);
  }
}

void SelectTlsAddress(Context& s, Value value) {
  const auto id = s.At(value).a<GlobalId>();
  const TlsModel model = s.policy().TlsModelOf(s.cfg().module().globals[id]);
  if (model < TlsModel::kInitialExec)
    return s.SetResult(value, CallForTlsAddress(s, kTlsCall, SymbolOf(id)));
  const VReg thread = s.NewGpr(8);
  s.Emit(kThreadPointer, 8, {thread});
  if (model == TlsModel::kInitialExec) {
    s.Emit(kAddRM, 8, {s.Def(value), thread}, Memory::Of(Anchor::kTlsGot, SymbolOf(id)));
    return;
  }
  Memory variable = Memory::Of(Anchor::kTlsOffset, SymbolOf(id));
  variable.base = thread;
  variable.address.has_base = true;
  s.Emit(kLeaRM, 8, {s.Def(value)}, variable);
}

}  // namespace floe::x86_64
