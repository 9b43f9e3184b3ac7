// Dispatch, constants, conversions between integers, and terminators.

#include <algorithm>
#include <bit>

#include "src/support/bits.h"
#include "src/target/arm32/isa/frame_registers.h"
#include "src/target/arm32/select/selector.h"

namespace floe::arm32 {

absl::Status InstSelector::Run(Cfg& cfg, const BlockOrder& order, const Subtarget& subtarget,
                               MachineCfg& code) {
  features_ = Features(subtarget.features);
  code.Reset(cfg, kRegisterFile, kDescriptors);
  StartFunction(cfg, code, kStackAlignLog2);
  requests_.Assign(cfg.values().size(), {});
  ++function_number_;
  global_bases_.Resize(cfg.module().globals.size());
  StartCalls();
  starts_va_list_ = false;
  return_address_ = kNo<VReg>;
  incoming_ = ArgAssigner(cfg.signature());
  incoming_.AssignAll(cfg, cfg.params(), cfg.signature(), parameters_);

  absl::Status status = SelectFunction(order);
  code.frame().reserved = policy_.reserved | (policy_.is_sandboxed() ? UnitsOf(kRegionPointer) : 0);
  ReserveRegisters(code.frame(), features_);
  return status;
}

// Deals with the instructions that give no result, or several, or that name their own.
void InstSelector::Select(Value value) {
  const Inst inst = At(value);
  switch (inst.op()) {
    case Op::kLoad:
    case Op::kStore: return SelectAccess(value);
    case Op::kOffset:
      if (LeaveStepToAccess(value)) return;
      break;
    case Op::kShuffle:
      if (SelectInterleavedPair(value)) return;
      break;
    case Op::kSelect:
      if (TypeOf(inst.a()) == kI1) return SelectSelects(value);
      break;
    case Op::kCall:
      return cfg_->BuiltinCalled(inst) != nullptr ? SelectBuiltin(value) : SelectCall(value, false);
    case Op::kLandingPad: return SelectLandingPad(kR0, kR1);
    case Op::kReturn: return SelectReturn(inst);
    case Op::kVaStart: return SelectVaStart(inst);

    case Op::kSAddOverflow:
    case Op::kUAddOverflow:
    case Op::kSSubOverflow:
    case Op::kUSubOverflow: {
      const Condition overflow = EmitOverflowing(inst, DefResult(0, kI32));
      if (NeededResult(1) != kNo<Value>) Yield(NeededResult(1), SetIf(overflow));
      return;
    }
    case Op::kAddWide:
    case Op::kSubWide: return SelectCarryChain(inst);
    case Op::kSMulWide:
    case Op::kUMulWide: return SelectMulWide(inst);
    case Op::kToWords:
      Emit(kVmovFromDouble, 8, {DefResult(0, kI32), DefResult(1, kI32), Use(inst.a())});
      return;

    case Op::kAtomicRmw: return SelectAtomicRmw(value);
    case Op::kCmpXchg: return SelectCmpXchg(inst);
    case Op::kLoadPair:
    case Op::kAtomicRmwPair:
    case Op::kCmpXchgPair: return SelectAtomicPair(inst);
    case Op::kStorePair: {
      const auto operand = [&](size_t i) { return Use(cfg_->list(inst.list())[i]); };
      Emit(kStorePair, 8, {operand(0), operand(1), operand(2)});
      return;
    }
    case Op::kSetJump: return SelectSetJump(value, kSetJump, {kBytesKeptBySetJump, 3});
    case Op::kLongJump: Emit(kLongJump, 4, {Use(inst.a())}); return;
    case Op::kFence: {
      const Ordering ordering = inst.access().ordering;
      Emit(Acquires(ordering) || Releases(ordering) ? kDmb : kBarrier, 0);
      return;
    }
    case Op::kSetRoundingMode: {
      const VReg field = AddConstant(Use(inst.a()), -1);
      Emit(kWriteFpscr, 4, {Make(kBfi, {Make(kReadFpscr, {}), field}, BitField(22, 2))});
      return;
    }
    case Op::kPrefetch: Emit(kPld, 4, {}, AddressOf(inst.a(), kPld)); return;
    case Op::kTrap: Emit(inst.c<uint32_t>() != 0 ? kBkpt : kUdf, 0); return;
    case Op::kAlloca:
    case Op::kStackSave:
    case Op::kStackRestore:
    case Op::kVaCopy:
    case Op::kFrameAddress:
    case Op::kReturnAddress: return SelectFrameOperation(value);
    default:
      if (inst.is_terminator()) return SelectTerminator(inst);
  }
  const VReg result = inst.type().is_vector() ? SelectVector(inst) : ResultOf(value);
  if (result == kNo<VReg>) return Refuse(CannotSelect(*cfg_, inst));
  Yield(value, result);
}

// For a scalar. None if there is no way to make it.
VReg InstSelector::ResultOf(Value value) {
  const Inst inst = At(value);
  switch (inst.op()) {
    case Op::kAdd: return SelectAdd(inst);
    case Op::kSub: return SelectSub(inst);
    case Op::kAnd: return SelectAnd(inst);
    case Op::kOr: return SelectOr(inst);
    case Op::kXor: return Compute(OperationOf(inst));
    case Op::kMul: return Multiply(inst);
    case Op::kUDiv:
    case Op::kSDiv:
    case Op::kURem:
    case Op::kSRem: return SelectDivide(inst);
    case Op::kShl:
    case Op::kLShr:
    case Op::kAShr: return SelectShift(inst);
    case Op::kFunnelShl:
    case Op::kFunnelShr: return SelectFunnelShift(inst);
    case Op::kCtlz: return Make(kClz, {Use(inst.a())});
    case Op::kCttz: return Make(kClz, {Make(kRbit, {Use(inst.a())})});
    case Op::kBitReverse: return Make(kRbit, {Use(inst.a())});
    case Op::kBswap: return Make(inst.type() == kI16 ? kRev16 : kRev, {Use(inst.a())});
    case Op::kSAddSat: return Make(kQadd, {Use(inst.a()), Use(inst.b())});
    case Op::kSSubSat: return Make(kQsub, {Use(inst.a()), Use(inst.b())});

    case Op::kICmp:
    case Op::kFCmp:
    case Op::kCmpWide: return SelectComparison(value);
    case Op::kSMin:
    case Op::kSMax:
    case Op::kUMin:
    case Op::kUMax: return SelectMinMax(inst);
    case Op::kAbs: {
      const VReg source = Use(inst.a());
      Emit(kCmpRI, 4, {source}, 0);
      return ComputeIf(Condition::kSign, {kRsbRI, source, Source::Immediate(0)}, source);
    }

    case Op::kThreadPointer: return Make(kThreadPointer, {});
    // C's numbering is one ahead of that in bits 22 and 23.
    case Op::kRoundingMode:
      return Make(kUbfx, {AddConstant(Make(kReadFpscr, {}), 1 << 22)}, BitField(22, 2));

    case Op::kFreeze:
    case Op::kTrunc: return inst.type() == kI1 ? Make(kAndRI, {Use(inst.a())}, 1) : Use(inst.a());
    case Op::kZExt: return Extended(inst.a(), Extension::kZero);
    case Op::kSExt: return Extended(inst.a(), Extension::kSign);
    case Op::kExtractLane: return ExtractLane(inst);

    case Op::kOffset: return AddConstant(Use(inst.a()), inst.b<uint32_t>());
    case Op::kIndex: return SelectIndex(inst);
    case Op::kTlsAddress: return SelectTlsAddress(inst);
    default:
      return inst.info().family == OpInfo::kConversion ? SelectFloatCast(inst) : SelectFloat(inst);
  }
}

VReg InstSelector::Make(RegClass reg_class, Opcode opcode, unsigned size, VRegs uses,
                        int64_t immediate) {
  VReg vregs[Descriptor::kMaxOperands] = {New(reg_class)};
  std::ranges::copy(uses, vregs + 1);
  EmitOver(opcode, size, {vregs, uses.size() + 1}, immediate);
  return vregs[0];
}

VReg InstSelector::Borrow(Value value) {
  const Inst inst = At(value);
  const Type type = inst.type();
  switch (inst.op()) {
    case Op::kUndef:
    case Op::kZero: return Constant(0, ClassOf(type));
    case Op::kConst: return Constant(inst.unsigned_value(), ClassOf(type));
    case Op::kWords: return QuadConstant(PackWords(*cfg_, inst));
    case Op::kHelper: return SymbolAddress(HelperSymbol(inst.a<uint32_t>()), 0);
    case Op::kSymbol: return SymbolAddress(SymbolOf(inst.a<GlobalId>()), inst.b<int32_t>());
    case Op::kLabel:
      return AddressConstant(
          Memory::At(Anchor::kLabel, inst.a<uint32_t>(), 0, MemorySpace::kProgram));
    case Op::kSlot:
    case Op::kOffset:
    case Op::kParam:
      if (const std::optional<Memory> fixed = FrameAddress(value)) return AddressConstant(*fixed);
      return inst.op() == Op::kParam ? StackParameter(value) : kNo<VReg>;

    case Op::kFreeze: return FreezesByte(inst) ? kNo<VReg> : Use(inst.a());
    case Op::kTrunc: return type != kI1 ? Use(inst.a()) : kNo<VReg>;
    case Op::kBitcast: return type.is_vector() ? Use(inst.a()) : kNo<VReg>;
    case Op::kZExt: return FreelyExtended(inst.a(), Extension::kZero);
    case Op::kSExt: return FreelyExtended(inst.a(), Extension::kSign);
    default: return kNo<VReg>;
  }
}

VReg InstSelector::Constant(uint64_t bits, RegClass reg_class) {
  return NewConstant(New(reg_class), {.opcode = kConstant,
                                      .size = kRegisterFile[reg_class].bytes,
                                      .immediate = static_cast<int64_t>(bits)});
}

VReg InstSelector::QuadConstant(const PoolEntry& entry) {
  if (entry.words[0] == entry.words[1]) return Constant(entry.words[0], kQuad);
  const Memory pooled =
      Memory::At(Anchor::kPool, IndexOf(code_->AddToPool(entry)), 0, MemorySpace::kPool);
  return NewConstant(New(kQuad), {.opcode = kQuadConstant, .size = 16, .address = pooled.address});
}

bool InstSelector::IsExtended(Value value, Extension extension, unsigned depth) const {
  const Inst inst = At(value);
  const unsigned bits = inst.type().bits();
  const bool is_zero = extension == Extension::kZero;
  if (bits == 32 || bits == 1) return bits == 32 || is_zero;

  constexpr unsigned kMaxDepth = 2;
  const auto is_zero_extended = [&](Value operand) {
    return is_zero && depth < kMaxDepth && IsExtended(operand, extension, depth + 1);
  };
  switch (inst.op()) {
    case Op::kLoad: return requests_[value].extends_sign != is_zero;
    case Op::kParam: return cfg_->signature().arg(inst.a<uint32_t>()).extension == extension;
    case Op::kCall: return cfg_->call_site(inst).signature.result_extension == extension;
    case Op::kZExt: return true;
    case Op::kLShr:
    case Op::kExtractLane: return is_zero;
    case Op::kSExt:
    case Op::kAShr: return !is_zero;
    case Op::kTrunc: {
      const Inst source = At(inst.a());
      return source.op() == (is_zero ? Op::kLShr : Op::kAShr) && source.type() == kI32 &&
             AsWord(source.b()).value_or(0) % 32 >= 32 - bits;
    }
    case Op::kAnd:
      if (const std::optional<uint32_t> mask = AsWord(inst.b()); mask && IsRotatedByte(*mask))
        return is_zero;
      return is_zero_extended(inst.a()) || is_zero_extended(inst.b());
    case Op::kOr:
    case Op::kXor: return is_zero_extended(inst.a()) && is_zero_extended(inst.b());
    case Op::kSelect:
      return is_zero && std::ranges::all_of(std::array{inst.b(), inst.c()}, [&](Value arm) {
               return AsWord(arm).has_value() || is_zero_extended(arm);
             });
    default: return false;
  }
}

VReg InstSelector::FreelyExtended(Value value, Extension extension) {
  const Inst inst = At(value);
  const bool is_signed = extension == Extension::kSign;
  if (inst.op() == Op::kConst)
    return is_signed ? Constant(static_cast<uint32_t>(inst.signed_value())) : Use(value);
  if (is_signed && inst.op() == Op::kLoad && inst.type() != kI1 && HasOneUse(value))
    requests_[value].extends_sign = true;
  return IsExtended(value, extension) ? Use(value) : kNo<VReg>;
}

VReg InstSelector::Extended(Value value, Extension extension) {
  if (const VReg free = FreelyExtended(value, extension); free != kNo<VReg>) return free;
  if (TypeOf(value) == kI1) return Make(kRsbRI, {Use(value)}, 0);
  const unsigned bits = TypeOf(value).bits();
  return ExtractField(At(value).op() == Op::kTrunc ? At(value).a() : value, bits, extension);
}

void InstSelector::SelectTerminator(Inst inst) {
  switch (inst.op()) {
    case Op::kInvoke:
    case Op::kJump: Emit(Opcode::kJump, 0); return;
    case Op::kUnreachable: Emit(kUnreachable, 0); return;
    case Op::kIndirectJump: Emit(kBx, 4, {Use(inst.a())}); return;
    case Op::kJumpTable: Emit(kJumpTable, 4, {Use(inst.a())}); return;
    case Op::kBranch: {
      const Condition condition = SetFlags(inst.a());
      Emit(kBranch, 0).condition = IndexOf(condition);
      return;
    }
    default: Refuse(CannotSelect(*cfg_, inst));
  }
}

}  // namespace floe::arm32
