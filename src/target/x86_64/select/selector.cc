// Dispatch, constants, conversions between integers, and terminators.

#include <algorithm>

#include "src/support/bits.h"
#include "src/target/x86_64/select/selector.h"

namespace floe::x86_64 {

absl::Status InstSelector::Run(Cfg& cfg, const BlockOrder& order, const Subtarget& subtarget,
                               MachineCfg& code) {
  features_ = Features(subtarget.features);
  pool_constants_.Clear();
  zero_vectors_[0] = zero_vectors_[1] = kNo<VReg>;
  x87_scratch_ = kNo<SlotId>;
  code.Reset(cfg, features_.has(kAvx) ? kAvxRegisterFile : kRegisterFile, kDescriptors);
  is_far_ = cfg.module().flags.is_far && policy_.is_for_linker();
  StartFunction(cfg, code, Log2(kStackAlignment));
  AssignParameters();
  absl::Status status = SelectFunction(order);
  if (features_.has(kAvx)) UntieResults();

  FrameNeeds& frame = code.frame();
  frame.needs_frame_pointer |= frame.moves_stack_pointer || IsRealigned(frame);
  frame.reserved = policy_.reserved | (frame.needs_frame_pointer ? UnitsOf(kRbp) : 0) |
                   (HasBasePointer(frame) ? UnitsOf(kBasePointer) : 0) |
                   (frame.got_base != kNo<SymbolId> ? UnitsOf(kGotBase) : 0) |
                   (features_.has_xmm() ? 0 : kRegisterFile[kXmm].units);
  return status;
}

void InstSelector::Select(Value value) {
  const Inst inst = At(value);
  const Op op = inst.op();
  if (inst.type().is_vector() && op != Op::kLoad && op != Op::kCall && op != Op::kFreeze &&
      op != Op::kMaskedLoad && op != Op::kBitcast &&
      !(op == Op::kSelect && TypeOf(inst.a()) == kI1)) {
    return SelectVector(value);
  }
  switch (op) {
    case Op::kAdd: return SelectAdd(value);
    case Op::kAnd: return SelectAnd(value);
    case Op::kSub:
    case Op::kOr:
    case Op::kXor: return SelectAlu(value);
    case Op::kMul: return SelectMul(value);
    case Op::kUDiv:
    case Op::kSDiv:
    case Op::kURem:
    case Op::kSRem: return SelectDivide(value);
    case Op::kShl:
    case Op::kLShr:
    case Op::kAShr: return SelectShift(value);
    case Op::kFunnelShl:
    case Op::kFunnelShr: return SelectFunnelShift(value);
    case Op::kCtlz:
    case Op::kCttz:
    case Op::kCtpop: return SelectBitCount(value);
    case Op::kBswap: return SelectBswap(value);
    case Op::kSAddOverflow:
    case Op::kUAddOverflow:
    case Op::kSSubOverflow:
    case Op::kUSubOverflow:
    case Op::kSMulOverflow:
    case Op::kUMulOverflow: return SelectOverflow(value);
    case Op::kAddWide:
    case Op::kSubWide: return SelectCarryChain(value);
    case Op::kSMulWide:
    case Op::kUMulWide: return SelectMulWide(value);

    case Op::kICmp:
    case Op::kFCmp:
    case Op::kCmpWide: return SelectComparison(value);
    case Op::kSelect: return inst.type().is_int() ? SelectSelect(value) : SelectFloatSelect(value);
    case Op::kSMin:
    case Op::kSMax:
    case Op::kUMin:
    case Op::kUMax: return SelectMinMax(value);
    case Op::kAbs: return SelectAbs(value);

    case Op::kFreeze:
    case Op::kTrunc:
    case Op::kZExt:
    case Op::kSExt: return SelectCast(value);
    case Op::kFpTrunc:
    case Op::kFpExt:
    case Op::kFpToSi:
    case Op::kSiToFp:
    case Op::kBitcast: return SelectFloatCast(value);
    case Op::kFNeg:
    case Op::kFAbs:
    case Op::kCopySign: return SelectSignOperation(value);
    case Op::kExtractLane:
    case Op::kSignBits: return SelectVector(value);

    case Op::kOffset:
    case Op::kIndex: return SelectAddress(value);
    case Op::kTlsAddress: return SelectTlsAddress(value);
    case Op::kLoad: return Load(inst.type(), Def(value), AddressOf(inst));
    case Op::kStore: return SelectStore(value);
    case Op::kMaskedLoad:
    case Op::kMaskedStore: return SelectMaskedAccess(value);
    case Op::kAtomicRmw: return SelectAtomicRmw(value);
    case Op::kCmpXchg: return SelectCmpXchg(value);
    case Op::kCmpXchgPair: return SelectCmpXchgPair(value);
    case Op::kSegmentLoad: {
      const std::optional<int32_t> offset = AsImmediate(inst.a());
      Memory place = offset ? Memory().Plus(*offset) : Memory::At(Use(inst.a()));
      place.address.is_ordered = true;
      Emit(kSegmentLoad, 8, {Def(value)}, place, inst.c<uint32_t>());
      return;
    }
    case Op::kSetJump: return SelectSetJump(value, kSetJump, {8 * std::size(kKeptBySetJump), 3});
    case Op::kLongJump: Emit(kLongJump, 8, {Use(inst.a())}); return;
    case Op::kThreadPointer:
    case Op::kRoundingMode:
    case Op::kCycleCount: return SelectProcessorQuery(value);
    case Op::kSetRoundingMode: return SetRoundingMode(inst.a());
    case Op::kFence:
    case Op::kPrefetch:
    case Op::kAlloca:
    case Op::kStackSave:
    case Op::kStackRestore:
    case Op::kVaCopy:
    case Op::kFrameAddress:
    case Op::kReturnAddress: return SelectFrameOperation(value);
    case Op::kVaStart: return SelectVaStart(value);
    case Op::kCall:
      return cfg_->BuiltinCalled(inst) != nullptr ? SelectBuiltin(value) : SelectCall(value, false);
    case Op::kLandingPad: return SelectLandingPad(kRax, kRdx);
    case Op::kReturn: return SelectReturn(value);
    case Op::kTrap: Emit(inst.c<uint32_t>() != 0 ? kInt3 : kUd2, 8); return;
    default:
      if (inst.is_terminator()) return SelectTerminator(value);
      return inst.type().is_float() ? SelectFloat(value) : Refuse(CannotSelect(*cfg_, inst));
  }
}

VReg InstSelector::Borrow(Value value) {
  const Inst inst = At(value);
  const Type type = inst.type();
  switch (inst.op()) {
    case Op::kUndef:
    case Op::kZero:
      return type.is_int() ? IntConstant(0, SizeFor(type)) : XmmConstant({{}, RegisterBytes(type)});
    case Op::kConst:
      return type.is_int() ? IntConstant(inst.unsigned_value(), SizeFor(type))
                           : XmmConstant({{inst.unsigned_value()}, type.bytes()});
    case Op::kWords: return XmmConstant(PackWords(*cfg_, inst));
    case Op::kHelper: return AddressFromGot(HelperSymbol(inst.a<uint32_t>()), 0);
    case Op::kSymbol:
    case Op::kSlot:
    case Op::kLabel:
    case Op::kOffset: {
      if (const std::optional<Memory> fixed = FixedAddress(value, 0))
        return AddressConstant(*fixed);
      if (inst.op() != Op::kSymbol) return kNo<VReg>;
      return AddressFromGot(SymbolOf(inst.a<GlobalId>()), inst.b<int32_t>());
    }
    case Op::kParam: return StackParameter(value);

    case Op::kFreeze: return FreezesByte(inst) ? kNo<VReg> : Use(inst.a());
    case Op::kExtractLane:
      return type.is_float() && AsImmediate(inst.b()) == 0 ? Use(inst.a()) : kNo<VReg>;
    case Op::kShuffle:
      // The low lanes of a longer vector.
      return type.bits() < TypeOf(inst.a()).bits() && cfg_->numbers(inst.c<NumberList>())[0] == 0
                 ? Use(inst.a())
                 : kNo<VReg>;
    case Op::kTrunc: return type != kI1 && type.is_int() ? Use(inst.a()) : kNo<VReg>;
    case Op::kBitcast:
      return type.is_int() == TypeOf(inst.a()).is_int() ? Use(inst.a()) : kNo<VReg>;
    case Op::kZExt:
      if (!type.is_int() || ZeroedBits(inst.a()) < 8 * SizeFor(type)) return kNo<VReg>;
      return Extended(inst.a(), Extension::kZero, SizeFor(type));
    default: return kNo<VReg>;
  }
}

VReg InstSelector::IntConstant(uint64_t bits, unsigned size) {
  return NewConstant(NewGpr(size), {.opcode = kMovRI,
                                    .size = static_cast<uint8_t>(size),
                                    .immediate = static_cast<int64_t>(bits)});
}

VReg InstSelector::XmmConstant(PoolEntry entry) {
  const auto size = static_cast<uint8_t>(entry.size);
  const std::span<const uint64_t> words(entry.words, size == kYmmBytes ? 4 : 2);
  if (std::ranges::count(words, 0) == std::ssize(words)) {
    VReg unshared = kNo<VReg>;
    VReg& zero = size < 16 ? unshared : zero_vectors_[size / kYmmBytes];
    if (zero == kNo<VReg>) zero = NewConstant(NewXmm(size), {.opcode = kXorpsSelfR, .size = size});
    return zero;
  }
  if (std::ranges::count(words, ~uint64_t{0}) == std::ssize(words) &&
      (size < kYmmBytes || features_.has(kAvx2))) {
    return NewConstant(NewXmm(size), {.opcode = kPcmpeqdSelfR, .size = size});
  }
  const PoolId id = code_->AddToPool(entry);
  if (IndexOf(id) == pool_constants_.size()) {
    const Opcode load = size == 4 ? kMovssRM : size == 8 ? kMovsdRM : kMovapsRM;
    const Address address = Memory::At(Anchor::kPool, IndexOf(id), 0, MemorySpace::kPool).address;
    pool_constants_.Add(
        NewConstant(NewXmm(size), {.opcode = load, .size = size, .address = address}));
  }
  return pool_constants_[id];
}

VReg InstSelector::AddressConstant(const Memory& memory) {
  return NewConstant(NewGpr(8), {.opcode = kLeaRM, .size = 8, .address = memory.address});
}

std::optional<int32_t> InstSelector::AsImmediate(Value value) const {
  const Inst inst = At(value);
  if (inst.op() != Op::kConst || !FitsSigned(inst.signed_value(), 32)) return std::nullopt;
  return inst.type() == kI1 ? inst.unsigned_value() : inst.signed_value();
}

unsigned InstSelector::ZeroedBits(Value value, unsigned depth) const {
  const Inst inst = At(value);
  const unsigned bits = inst.type().bits();
  const unsigned unknown = std::max(bits, 8U);
  constexpr unsigned kMaxDepth = 2;
  const auto operand_is_clean = [&](Value operand) {
    return depth < kMaxDepth && ZeroedBits(operand, depth + 1) >= 32;
  };
  switch (inst.op()) {
    case Op::kConst:
    case Op::kLoad: return 64;
    case Op::kZExt:
      // It is a real instruction unless it borrows a register that is clean up to 32 bits.
      return bits == 64 || (depth < kMaxDepth && ZeroedBits(inst.a(), depth + 1) != 32) ? 64 : 32;
    case Op::kParam:
      return cfg_->signature().arg(inst.a<uint32_t>()).extension == Extension::kZero
                 ? std::max(bits, 32U)
                 : unknown;
    case Op::kLShr:
    case Op::kUDiv:
    case Op::kURem: return 64;
    case Op::kAnd:
      // A narrow constant counts as clean: SelectAnd applies it zero-extended.
      return bits >= 32 || operand_is_clean(inst.a()) || operand_is_clean(inst.b()) ? 64 : unknown;
    case Op::kAdd:
    case Op::kSub:
    case Op::kMul:
    case Op::kOr:
    case Op::kXor:
    case Op::kShl:
    case Op::kAShr:
    case Op::kSExt:
    case Op::kSelect:
    case Op::kSMin:
    case Op::kSMax:
    case Op::kUMin:
    case Op::kUMax:
    case Op::kAbs:
    case Op::kBswap:
    case Op::kCtlz:
    case Op::kCttz:
    case Op::kCtpop: return bits >= 32 ? 64 : unknown;
    default: return unknown;
  }
}

VReg InstSelector::Extended(Value value, Extension extension, unsigned size) {
  const bool is_free = extension == Extension::kZero ? ZeroedBits(value) >= 8 * size
                                                     : TypeOf(value).bits() >= 8 * size;
  if (is_free && size == 4) return Use(value);
  if (TypeOf(value).bits() == 64) return Use(value);
  if (At(value).op() == Op::kConst) {
    const Inst inst = At(value);
    return IntConstant(extension == Extension::kZero ? inst.unsigned_value() : inst.signed_value(),
                       size);
  }
  if (is_free) {
    const VReg vreg = Use(value);
    (*code_)[vreg].size = 8;
    return vreg;
  }
  const VReg result = NewGpr(size);
  Extend(result, value, extension, size);
  return result;
}

void InstSelector::Extend(VReg result, Value value, Extension extension, unsigned size) {
  const unsigned bits = TypeOf(value).bits();
  if (extension == Extension::kSign && bits == 1) {
    Emit(kNegR, size, {result, Extended(value, Extension::kZero, size)});
    return;
  }
  const bool is_signed = extension == Extension::kSign;
  Opcode opcode = is_signed ? kMovsx32RR : kMovRR;
  if (bits <= 8) opcode = is_signed ? kMovsx8RR : kMovzx8RR;
  if (bits == 16) opcode = is_signed ? kMovsx16RR : kMovzx16RR;
  if (!is_signed) size = 4;
  if (const std::optional<Memory> memory = FoldLoad(value)) {
    Emit(DescriptorOf(opcode).memory_twin, size, {result}, *memory);
  } else {
    Emit(opcode, size, {result, Use(value)});
  }
}

void InstSelector::SelectCast(Value value) {
  const Inst inst = At(value);
  if ((inst.op() == Op::kTrunc || inst.op() == Op::kFreeze) && inst.type() == kI1) {
    Emit(kAndRI, 4, {Def(value), Use(inst.a())}, 1);
    return;
  }
  if (inst.op() != Op::kZExt && inst.op() != Op::kSExt) return Copy(Def(value), Use(inst.a()));
  Extend(Def(value), inst.a(), inst.op() == Op::kZExt ? Extension::kZero : Extension::kSign,
         SizeFor(inst.type()));
}

// LLVM puts the step of `*p++` before the access, where it would need a second register.
void InstSelector::SelectSteps(Value comparison) {
  if (!policy_.optimize || !EndsIteration()) return;
  constexpr uint32_t kWindow = 24;
  const auto is_read_within = [&](Value step, uint32_t distance) {
    bool is_read = false;
    while (--distance > 0 && !is_read) {
      if (Preceding(distance) == comparison) continue;
      cfg_->ForEachOperand(At(Preceding(distance)), [&](Value used) { is_read |= used == step; });
    }
    return is_read;
  };
  const auto emit = [&](Value step) {
    const Inst inst = At(step);
    Emit(kAddRI, SizeFor(inst.type()), {TakeOver(step), Use(inst.a())},
         inst.op() == Op::kOffset ? inst.b<int32_t>() : *AsImmediate(inst.b()));
  };

  // The one that is compared goes last, as its flags may do for the comparison's.
  Value compared = kNo<Value>;
  for (uint32_t distance = 1; distance <= kWindow; ++distance) {
    const Value value = Preceding(distance);
    if (value == kNo<Value>) break;
    const Inst inst = At(value);
    const bool is_step =
        facts_[value].feeds_phi && AwaitsCode(value) &&
        (inst.op() == Op::kOffset || (inst.op() == Op::kAdd && AsImmediate(inst.b()))) &&
        At(inst.a()).op() == Op::kPhi;
    if (!is_step || is_read_within(value, distance)) continue;
    if (comparison != kNo<Value> && At(comparison).a() == value) {
      compared = value;
    } else {
      emit(value);
    }
  }
  if (compared != kNo<Value>) emit(compared);
}

void InstSelector::SelectTerminator(Value value) {
  const Inst inst = At(value);
  switch (inst.op()) {
    case Op::kJump: SelectSteps(kNo<Value>); [[fallthrough]];
    case Op::kInvoke: Emit(Opcode::kJump, 0); return;
    case Op::kUnreachable: Emit(kUnreachable, 0); return;
    case Op::kIndirectJump:
      if (const std::optional<Memory> memory = FoldLoad(inst.a())) {
        Emit(kJmpM, 8, {}, *memory);
      } else {
        Emit(kJmpR, 8, {Use(inst.a())});
      }
      return;
    case Op::kBranch: {
      SelectSteps(IsAbsorbable(inst.a(), Op::kICmp) ? inst.a() : kNo<Value>);
      const Condition condition = SetFlags(inst.a(), true);
      Emit(kBranch, 0).condition = IndexOf(condition);
      return;
    }
    case Op::kJumpTable: {
      if (policy_.is_sandboxed()) {
        Emit(kTableJump, 8, {NewGpr(8), NewGpr(8), Use(inst.a())});
        return;
      }
      const VReg table =
          AddressConstant(Memory::At(Anchor::kTable, IndexOf(node_), 0, MemorySpace::kPool));
      Memory entry = Memory::At(table).Indexed(Use(inst.a()), 4);
      entry.address.space = MemorySpace::kPool;
      const VReg offset = NewGpr(8);
      Emit(kMovsx32RM, 8, {offset}, entry);
      // The table is read-only, so its targets need no marks.
      Emit(cfg_->module().flags.tracks_branches ? kNotrackJmpR : kJmpR, 8,
           {Compute(kAddRR, 8, offset, table)});
      return;
    }
    default: Refuse(CannotSelect(*cfg_, inst));
  }
}

}  // namespace floe::x86_64
