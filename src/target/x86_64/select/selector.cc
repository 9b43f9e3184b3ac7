#include "src/target/x86_64/select/selector.h"

#include <cstdint>
#include <optional>

#include "src/machine/select/call_lowering.h"
#include "src/target/x86_64/select/call.h"
#include "src/target/x86_64/select/memory/address.h"
#include "src/target/x86_64/select/memory/atomic.h"
#include "src/target/x86_64/select/memory/load_store.h"
#include "src/target/x86_64/select/scalar/bits.h"
#include "src/target/x86_64/select/scalar/branch.h"
#include "src/target/x86_64/select/scalar/condition.h"
#include "src/target/x86_64/select/scalar/extend.h"
#include "src/target/x86_64/select/scalar/float.h"
#include "src/target/x86_64/select/scalar/integer.h"
#include "src/target/x86_64/select/scalar/multiply.h"
#include "src/target/x86_64/select/system.h"
#include "src/target/x86_64/select/vector/lanewise.h"

namespace floe::x86_64 {
namespace {

// With AVX, a result need not overwrite an operand.
void UntieResults(Context& s) {
  for (const MachineInstId id : s.code().entries()) {
    const MachineInst& inst = s.code()[id];
    const Encoding::Avx avx = EncodingOf(inst.opcode).avx;
    if (avx == Encoding::kFirstSource || avx == Encoding::kResult)
      s.code().operands(inst).front().rule = {Role::kDef};
  }
}

}  // namespace

absl::Status InstSelector::Run(Cfg& cfg, const BlockOrder& order, const Subtarget& subtarget,
                               MachineCfg& code) {
  s_.Start(cfg, Features(subtarget.features), code);
  calls_.Start();
  absl::Status status = s_.SelectFunction(
      order, [this](Value value) { Select(value); }, [this] { calls_.SelectParameters(); });
  if (s_.has(kAvx)) UntieResults(s_);

  FrameNeeds& frame = code.frame();
  frame.needs_frame_pointer |= frame.moves_stack_pointer || IsRealigned(frame);
  frame.reserved = s_.policy().reserved | (frame.needs_frame_pointer ? UnitsOf(kRbp) : 0) |
                   (HasBasePointer(frame) ? UnitsOf(kBasePointer) : 0) |
                   (frame.got_base != kNo<SymbolId> ? UnitsOf(kGotBase) : 0) |
                   (s_.features().has_xmm() ? 0 : kRegisterFile[kXmm].units);
  return status;
}

void InstSelector::Select(Value value) {
  const Inst inst = s_.At(value);
  const Op op = inst.op();
  if (inst.type().is_vector() && op != Op::kLoad && op != Op::kCall && op != Op::kFreeze &&
      op != Op::kMaskedLoad && op != Op::kBitcast &&
      !(op == Op::kSelect && s_.TypeOf(inst.a()) == kI1)) {
    return SelectVector(s_, value);
  }
  switch (op) {
    case Op::kAdd: return SelectAdd(s_, value);
    case Op::kAnd: return SelectAnd(s_, value);
    case Op::kSub:
    case Op::kOr:
    case Op::kXor: return SelectAlu(s_, value);
    case Op::kMul: return SelectMul(s_, value);
    case Op::kUDiv:
    case Op::kSDiv:
    case Op::kURem:
    case Op::kSRem: return SelectDivide(s_, value);
    case Op::kShl:
    case Op::kLShr:
    case Op::kAShr: return SelectShift(s_, value);
    case Op::kFunnelShl:
    case Op::kFunnelShr: return SelectFunnelShift(s_, value);
    case Op::kCtlz:
    case Op::kCttz:
    case Op::kCtpop: return SelectBitCount(s_, value);
    case Op::kBswap: return SelectBswap(s_, value);
    case Op::kSAddOverflow:
    case Op::kUAddOverflow:
    case Op::kSSubOverflow:
    case Op::kUSubOverflow:
    case Op::kSMulOverflow:
    case Op::kUMulOverflow: return SelectOverflow(s_, value);
    case Op::kAddWide:
    case Op::kSubWide: return SelectCarryChain(s_, value);
    case Op::kSMulWide:
    case Op::kUMulWide: return SelectMulWide(s_, value);

    case Op::kICmp:
    case Op::kFCmp:
    case Op::kCmpWide: return SelectComparison(s_, value);
    case Op::kSelect:
      return inst.type().is_int() ? SelectSelect(s_, value) : SelectFloatSelect(s_, value);
    case Op::kSMin:
    case Op::kSMax:
    case Op::kUMin:
    case Op::kUMax: return SelectMinMax(s_, value);
    case Op::kAbs: return SelectAbs(s_, value);

    case Op::kFreeze:
    case Op::kTrunc:
    case Op::kZExt:
    case Op::kSExt: return SelectCast(s_, value);
    case Op::kFpTrunc:
    case Op::kFpExt:
    case Op::kFpToSi:
    case Op::kSiToFp:
    case Op::kBitcast: return SelectFloatCast(s_, value);
    case Op::kFNeg:
    case Op::kFAbs:
    case Op::kCopySign: return SelectSignOperation(s_, value);
    case Op::kExtractLane:
    case Op::kSignBits: return SelectVector(s_, value);

    case Op::kOffset:
    case Op::kIndex: return SelectAddress(s_, value);
    case Op::kTlsAddress: return SelectTlsAddress(s_, value);
    case Op::kLoad: return Load(s_, inst.type(), s_.Def(value), AddressOf(s_, inst));
    case Op::kStore: return SelectStore(s_, value);
    case Op::kMaskedLoad:
    case Op::kMaskedStore: return SelectMaskedAccess(s_, value);
    case Op::kAtomicRmw: return SelectAtomicRmw(s_, value);
    case Op::kCmpXchg: return SelectCmpXchg(s_, value);
    case Op::kCmpXchgPair: return SelectCmpXchgPair(s_, value);
    case Op::kSegmentLoad: return SelectSegmentLoad(s_, value);
    case Op::kSetJump:
      return SelectSetJump(s_, value, kSetJump, {8 * std::size(kKeptBySetJump), 3});
    case Op::kLongJump: s_.Emit(kLongJump, 8, {s_.Use(inst.a())}); return;
    case Op::kThreadPointer:
    case Op::kRoundingMode:
    case Op::kCycleCount: return SelectProcessorQuery(s_, value);
    case Op::kSetRoundingMode: return SetRoundingMode(s_, inst.a());
    case Op::kFence: return SelectFence(s_, inst);
    case Op::kPrefetch: return SelectPrefetch(s_, inst);
    case Op::kAlloca:
    case Op::kStackSave:
    case Op::kStackRestore:
    case Op::kVaCopy:
    case Op::kFrameAddress:
    case Op::kReturnAddress: return SelectFrameOperation(s_, value);
    case Op::kVaStart: return calls_.SelectVaStart(value);
    case Op::kCall:
      return s_.cfg().BuiltinCalled(inst) != nullptr ? select_builtin_(s_, value)
                                                     : calls_.SelectCall(value, /*is_tail=*/false);
    case Op::kLandingPad: return s_.SelectLandingPad(kRax, kRdx);
    case Op::kReturn: return calls_.SelectReturn(value);
    case Op::kTrap: s_.Emit(inst.c<uint32_t>() != 0 ? kInt3 : kUd2, 8); return;
    default:
      if (inst.is_terminator()) return SelectTerminator(s_, value);
      return inst.type().is_float() ? SelectFloat(s_, value)
                                    : s_.Refuse(CannotSelect(s_.cfg(), inst));
  }
}

VReg SelectWithoutCode(Context& s, Value value) {
  const Inst inst = s.At(value);
  const Type type = inst.type();
  switch (inst.op()) {
    case Op::kUndef:
    case Op::kZero:
      return type.is_int() ? s.IntConstant(0, SizeFor(type))
                           : s.XmmConstant({{}, RegisterBytes(type)});
    case Op::kConst:
      return type.is_int() ? s.IntConstant(inst.unsigned_value(), SizeFor(type))
                           : s.XmmConstant({{inst.unsigned_value()}, type.bytes()});
    case Op::kWords: return s.XmmConstant(PackWords(s.cfg(), inst));
    case Op::kHelper: return AddressFromGot(s, HelperSymbol(inst.a<uint32_t>()), 0);
    case Op::kSymbol:
    case Op::kSlot:
    case Op::kLabel:
    case Op::kOffset: {
      if (const std::optional<Memory> fixed = FixedAddress(s, value, 0))
        return s.AddressConstant(*fixed);
      if (inst.op() != Op::kSymbol) return kNo<VReg>;
      return AddressFromGot(s, SymbolOf(inst.a<GlobalId>()), inst.b<int32_t>());
    }
    case Op::kParam: return StackParameter(s, value);

    case Op::kFreeze: return s.FreezesByte(inst) ? kNo<VReg> : s.Use(inst.a());
    case Op::kExtractLane:
      return type.is_float() && s.AsImmediate(inst.b()) == 0 ? s.Use(inst.a()) : kNo<VReg>;
    case Op::kShuffle:
      // The low lanes of a longer vector.
      return type.bits() < s.TypeOf(inst.a()).bits() &&
                     s.cfg().numbers(inst.c<NumberList>())[0] == 0
                 ? s.Use(inst.a())
                 : kNo<VReg>;
    case Op::kTrunc: return type != kI1 && type.is_int() ? s.Use(inst.a()) : kNo<VReg>;
    case Op::kBitcast:
      return type.is_int() == s.TypeOf(inst.a()).is_int() ? s.Use(inst.a()) : kNo<VReg>;
    case Op::kZExt:
      if (!type.is_int() || ZeroedBits(s, inst.a()) < 8 * SizeFor(type)) return kNo<VReg>;
      return Extended(s, inst.a(), Extension::kZero, SizeFor(type));
    default: return kNo<VReg>;
  }
}

}  // namespace floe::x86_64
