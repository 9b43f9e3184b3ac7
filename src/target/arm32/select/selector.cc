#include "src/target/arm32/select/selector.h"

#include <cstdint>
#include <optional>

#include "src/machine/select/call_lowering.h"
#include "src/target/arm32/isa/frame_registers.h"
#include "src/target/arm32/select/call.h"
#include "src/target/arm32/select/intrinsic.h"
#include "src/target/arm32/select/memory/address.h"
#include "src/target/arm32/select/memory/atomic.h"
#include "src/target/arm32/select/memory/load_store.h"
#include "src/target/arm32/select/scalar/bits.h"
#include "src/target/arm32/select/scalar/branch.h"
#include "src/target/arm32/select/scalar/condition.h"
#include "src/target/arm32/select/scalar/extend.h"
#include "src/target/arm32/select/scalar/float.h"
#include "src/target/arm32/select/scalar/integer.h"
#include "src/target/arm32/select/scalar/multiply.h"
#include "src/target/arm32/select/scalar/operation.h"
#include "src/target/arm32/select/system.h"
#include "src/target/arm32/select/vector/lanes.h"
#include "src/target/arm32/select/vector/lanewise.h"

namespace floe::arm32 {
namespace {

// For a scalar. None if there is no way to make it.
VReg ResultOf(Context& s, Value value) {
  const Inst inst = s.At(value);
  switch (inst.op()) {
    case Op::kAdd: return SelectAdd(s, inst);
    case Op::kSub: return SelectSub(s, inst);
    case Op::kAnd: return SelectAnd(s, inst);
    case Op::kOr: return SelectOr(s, inst);
    case Op::kXor: return Compute(s, OperationOf(s, inst));
    case Op::kMul: return Multiply(s, inst);
    case Op::kUDiv:
    case Op::kSDiv:
    case Op::kURem:
    case Op::kSRem: return SelectDivide(s, inst);
    case Op::kShl:
    case Op::kLShr:
    case Op::kAShr: return SelectShift(s, inst);
    case Op::kFunnelShl:
    case Op::kFunnelShr: return SelectFunnelShift(s, inst);
    case Op::kCtlz: return s.Make(kClz, {s.Use(inst.a())});
    case Op::kCttz: return s.Make(kClz, {s.Make(kRbit, {s.Use(inst.a())})});
    case Op::kBitReverse: return s.Make(kRbit, {s.Use(inst.a())});
    case Op::kBswap: return s.Make(inst.type() == kI16 ? kRev16 : kRev, {s.Use(inst.a())});
    case Op::kSAddSat: return s.Make(kQadd, {s.Use(inst.a()), s.Use(inst.b())});
    case Op::kSSubSat: return s.Make(kQsub, {s.Use(inst.a()), s.Use(inst.b())});

    case Op::kICmp:
    case Op::kFCmp:
    case Op::kCmpWide: return SelectComparison(s, value);
    case Op::kSMin:
    case Op::kSMax:
    case Op::kUMin:
    case Op::kUMax: return SelectMinMax(s, inst);
    case Op::kAbs: {
      const VReg source = s.Use(inst.a());
      s.Emit(kCmpRI, 4, {source}, 0);
      return ComputeIf(s, Condition::kSign, {kRsbRI, source, Source::Immediate(0)}, source);
    }

    case Op::kThreadPointer: return s.Make(kThreadPointer, {});
    // C's numbering is one ahead of that in bits 22 and 23.
    case Op::kRoundingMode:
      return s.Make(kUbfx, {AddConstant(s, s.Make(kReadFpscr, {}), 1 << 22)}, BitField(22, 2));

    case Op::kFreeze:
    case Op::kTrunc:
      return inst.type() == kI1 ? s.Make(kAndRI, {s.Use(inst.a())}, 1) : s.Use(inst.a());
    case Op::kZExt: return Extended(s, inst.a(), Extension::kZero);
    case Op::kSExt: return Extended(s, inst.a(), Extension::kSign);
    case Op::kExtractLane: return ExtractLane(s, inst);

    case Op::kOffset: return AddConstant(s, s.Use(inst.a()), inst.b<uint32_t>());
    case Op::kIndex: return SelectIndex(s, inst);
    case Op::kTlsAddress: return SelectTlsAddress(s, inst);
    default:
      return inst.info().family == OpInfo::kConversion ? SelectFloatCast(s, inst)
                                                       : SelectFloat(s, inst);
  }
}

}  // namespace

absl::Status InstSelector::Run(Cfg& cfg, const BlockOrder& order, const Subtarget& subtarget,
                               MachineCfg& code) {
  s_.Start(cfg, Features(subtarget.features), code);
  calls_.Start();
  absl::Status status = s_.SelectFunction(
      order, [this](Value value) { Select(value); }, [this] { calls_.SelectParameters(); });
  code.frame().reserved =
      s_.policy().reserved | (s_.policy().is_sandboxed() ? UnitsOf(kRegionPointer) : 0);
  ReserveRegisters(code.frame(), s_.features());
  return status;
}

// Deals with the instructions that give no result, or several, or that name their own.
void InstSelector::Select(Value value) {
  const Inst inst = s_.At(value);
  switch (inst.op()) {
    case Op::kLoad:
    case Op::kStore: return SelectAccess(s_, value);
    case Op::kOffset:
      if (LeaveStepToAccess(s_, value)) return;
      break;
    case Op::kShuffle:
      if (SelectInterleavedPair(s_, value)) return;
      break;
    case Op::kSelect:
      if (s_.TypeOf(inst.a()) == kI1) return SelectSelects(s_, value);
      break;
    case Op::kCall:
      return s_.cfg().BuiltinCalled(inst) != nullptr ? select_builtin_(s_, value)
                                                     : calls_.SelectCall(value, /*is_tail=*/false);
    case Op::kLandingPad: return s_.SelectLandingPad(kR0, kR1);
    case Op::kReturn: return calls_.SelectReturn(inst);
    case Op::kVaStart: return calls_.SelectVaStart(inst);

    case Op::kSAddOverflow:
    case Op::kUAddOverflow:
    case Op::kSSubOverflow:
    case Op::kUSubOverflow: {
      const Condition overflow = EmitOverflowing(s_, inst, s_.DefResult(0, kI32));
      if (s_.NeededResult(1) != kNo<Value>) s_.SetResult(s_.NeededResult(1), SetIf(s_, overflow));
      return;
    }
    case Op::kAddWide:
    case Op::kSubWide: return SelectCarryChain(s_, inst);
    case Op::kSMulWide:
    case Op::kUMulWide: return SelectMulWide(s_, inst);
    case Op::kToWords:
      s_.Emit(kVmovFromDouble, 8, {s_.DefResult(0, kI32), s_.DefResult(1, kI32), s_.Use(inst.a())});
      return;

    case Op::kAtomicRmw: return SelectAtomicRmw(s_, value);
    case Op::kCmpXchg: return SelectCmpXchg(s_, inst);
    case Op::kLoadPair:
    case Op::kAtomicRmwPair:
    case Op::kCmpXchgPair: return SelectAtomicPair(s_, inst);
    case Op::kStorePair: {
      const auto operand = [&](size_t i) { return s_.Use(s_.cfg().list(inst.list())[i]); };
      s_.Emit(kStorePair, 8, {operand(0), operand(1), operand(2)});
      return;
    }
    case Op::kSetJump: return SelectSetJump(s_, value, kSetJump, {kBytesKeptBySetJump, 3});
    case Op::kLongJump: s_.Emit(kLongJump, 4, {s_.Use(inst.a())}); return;
    case Op::kFence: {
      const Ordering ordering = inst.access().ordering;
      s_.Emit(Acquires(ordering) || Releases(ordering) ? kDmb : kBarrier, 0);
      return;
    }
    case Op::kSetRoundingMode: {
      const VReg field = AddConstant(s_, s_.Use(inst.a()), -1);
      s_.Emit(kWriteFpscr, 4, {s_.Make(kBfi, {s_.Make(kReadFpscr, {}), field}, BitField(22, 2))});
      return;
    }
    case Op::kPrefetch: s_.Emit(kPld, 4, {}, AddressOf(s_, inst.a(), kPld)); return;
    case Op::kTrap: s_.Emit(inst.c<uint32_t>() != 0 ? kBkpt : kUdf, 0); return;
    case Op::kAlloca:
    case Op::kStackSave:
    case Op::kStackRestore:
    case Op::kVaCopy:
    case Op::kFrameAddress:
    case Op::kReturnAddress: return SelectFrameOperation(s_, value);
    default:
      if (inst.is_terminator()) return SelectTerminator(s_, inst);
  }
  const VReg result = inst.type().is_vector() ? SelectVector(s_, inst) : ResultOf(s_, value);
  if (result == kNo<VReg>) return s_.Refuse(CannotSelect(s_.cfg(), inst));
  s_.SetResult(value, result);
}

VReg SelectWithoutCode(Context& s, Value value) {
  const Inst inst = s.At(value);
  const Type type = inst.type();
  switch (inst.op()) {
    case Op::kUndef:
    case Op::kZero: return s.Constant(0, ClassOf(type));
    case Op::kConst: return s.Constant(inst.unsigned_value(), ClassOf(type));
    case Op::kWords: return s.QuadConstant(PackWords(s.cfg(), inst));
    case Op::kHelper: return s.SymbolAddress(HelperSymbol(inst.a<uint32_t>()), 0);
    case Op::kSymbol: return s.SymbolAddress(SymbolOf(inst.a<GlobalId>()), inst.b<int32_t>());
    case Op::kLabel:
      return s.AddressConstant(
          Memory::At(Anchor::kLabel, inst.a<uint32_t>(), 0, MemorySpace::kProgram));
    case Op::kSlot:
    case Op::kOffset:
    case Op::kParam:
      if (const std::optional<Memory> fixed = FrameAddress(s, value))
        return s.AddressConstant(*fixed);
      return inst.op() == Op::kParam ? StackParameter(s, value) : kNo<VReg>;

    case Op::kFreeze: return s.FreezesByte(inst) ? kNo<VReg> : s.Use(inst.a());
    case Op::kTrunc: return type != kI1 ? s.Use(inst.a()) : kNo<VReg>;
    case Op::kBitcast: return type.is_vector() ? s.Use(inst.a()) : kNo<VReg>;
    case Op::kZExt: return FreelyExtended(s, inst.a(), Extension::kZero);
    case Op::kSExt: return FreelyExtended(s, inst.a(), Extension::kSign);
    default: return kNo<VReg>;
  }
}

}  // namespace floe::arm32
