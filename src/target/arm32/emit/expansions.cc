#include "src/target/arm32/emit/expansions.h"

#include <array>

#include "src/ir/inst.h"
#include "src/support/bits.h"
#include "src/support/check.h"

namespace floe::arm32 {
namespace {

// ----- Parts of vectors -----

// Turns `reg` into the D register that holds the lane, and `lane` into its number there.
void FindLane(Reg& reg, uint32_t& lane, unsigned size) {
  if (IsSingle(reg)) {
    lane += NumberOf(reg) % 2 * 4 / size;
    reg = D(NumberOf(reg) / 2);
  } else if (IsQuad(reg)) {
    reg = HalfOf(reg, lane * size / 8);
    lane %= 8 / size;
  }
}

// The words of d16 to d31 have no names of their own, so they pass through ip.
void MovePart(InstrList& out, Reg part, Reg whole, uint32_t index, bool inserts) {
  FindLane(whole, index, IsDouble(part) ? 8 : 4);
  if (IsDouble(part) || NumberOf(whole) < 16) {
    const Reg place = IsDouble(part) ? whole : S(2 * NumberOf(whole) + index);
    return inserts ? out.Move(place, part) : out.Move(part, place);
  }
  if (inserts) {
    out.Move(kIp, part);
    out.Add(kVmovToLane, {whole, kIp}, index);
  } else {
    out.Add(kVmovFromWord, {kIp, whole}, index);
    out.Move(part, kIp);
  }
}

void JoinHalves(InstrList& out, Reg quad, Reg low, Reg high) {
  if (high != HalfOf(quad, 0)) {
    out.Move(HalfOf(quad, 0), low);
    return out.Move(HalfOf(quad, 1), high);
  }
  if (low == HalfOf(quad, 1)) return out.Add(kVext, {quad, quad, quad}, 8);
  out.Move(HalfOf(quad, 1), high);
  out.Move(HalfOf(quad, 0), low);
}

// ----- Exclusive loops. Each store leaves its status in ip. -----

// A value of up to 8 bytes. One of 4 or fewer has no high word.
struct Words {
  Reg low;
  Reg high = kNo<Reg>;
};

void LoadExclusive(InstrList& out, Words value, Reg address, unsigned size) {
  constexpr Opcode kLoads[] = {kLdrexb, kLdrexh, kLdrex, kLdrexd};
  out.Add(Instr::Of(kLoads[Log2(size)], {value.low, value.high}, {.base = address}));
}

void StoreOrRetry(InstrList& out, Words value, Reg address, unsigned size, CodeLabel retry) {
  constexpr Opcode kStores[] = {kStrexb, kStrexh, kStrex, kStrexd};
  out.Add(Instr::Of(kStores[Log2(size)], {kIp, value.low, value.high}, {.base = address}));
  out.Add(kCmpRI, {kIp}, 0);
  out.AddIf(Condition::kNotEqual, Instr::To(kLoopBranch, retry));
}

void ChooseExtreme(InstrList& out, RmwOp op, Words result, Words old, Words value, unsigned size) {
  const bool is_signed = op == RmwOp::kSMax || op == RmwOp::kSMin;
  if (is_signed && size < 4) {
    out.Add(size == 1 ? kSxtb : kSxth, {result.low, old.low});
  } else {
    out.Move(result.low, old.low);
  }
  out.Add(kCmpRR, {result.low, value.low});
  if (size == 8) {
    out.Add(kSbcsRR, {kIp, old.high, value.high});
    out.Move(result.high, old.high);
  }
  const Condition is_less = is_signed ? Condition::kLess : Condition::kBelow;
  const Condition replaces = op == RmwOp::kSMax || op == RmwOp::kUMax ? is_less : Negated(is_less);
  out.Move(result.low, value.low, replaces);
  if (size == 8) out.Move(result.high, value.high, replaces);
}

void Combine(InstrList& out, RmwOp op, Words result, Words old, Words value, unsigned size) {
  const auto apply = [&](Opcode on_low, Opcode on_high) {
    out.Add(on_low, {result.low, old.low, value.low});
    if (size == 8) out.Add(on_high, {result.high, old.high, value.high});
  };
  switch (op) {
    case RmwOp::kAdd: return apply(kAddsRR, kAdcRR);
    case RmwOp::kSub: return apply(kSubsRR, kSbcRR);
    case RmwOp::kOr: return apply(kOrrRR, kOrrRR);
    case RmwOp::kXor: return apply(kEorRR, kEorRR);
    case RmwOp::kAnd:
    case RmwOp::kNand: apply(kAndRR, kAndRR); break;
    default: return ChooseExtreme(out, op, result, old, value, size);
  }
  if (op != RmwOp::kNand) return;
  out.Add(kMvnR, {result.low, result.low});
  if (size == 8) out.Add(kMvnR, {result.high, result.high});
}

void AtomicLoop(InstrList& out, RmwOp op, Words old, Words scratch, Reg address, Words value,
                unsigned size) {
  const CodeLabel retry = out.NewLabel();
  out.Bind(retry);
  LoadExclusive(out, old, address, size);
  if (op != RmwOp::kXchg) Combine(out, op, scratch, old, value, size);
  StoreOrRetry(out, op == RmwOp::kXchg ? value : scratch, address, size, retry);
}

void CompareSwap(InstrList& out, Words old, Reg address, Words expected, Words value,
                 unsigned size) {
  const CodeLabel retry = out.NewLabel();
  const CodeLabel done = out.NewLabel();
  out.Bind(retry);
  LoadExclusive(out, old, address, size);
  out.Add(kCmpRR, {old.low, expected.low});
  if (size == 8) out.AddIf(Condition::kEqual, Instr::Of(kCmpRR, {old.high, expected.high}));
  out.AddIf(Condition::kNotEqual, Instr::To(kLoopBranch, done));
  StoreOrRetry(out, value, address, size, retry);
  out.Bind(done);
  out.Add(kClrex);
}

}  // namespace

void AddOnLanes(InstrList& out, Instr instr) {
  Instr::Regs& regs = instr.regs;
  switch (EncodingOf(instr.opcode).detail) {
    case Detail::kLane: FindLane(regs[IsCore(regs[0]) ? 1 : 0], instr.immediate, instr.size); break;
    case Detail::kLaneToSplat: FindLane(regs[1], instr.immediate, instr.size); break;
    case Detail::kWidening: FindLane(regs[1], instr.immediate, 8); break;
    case Detail::kTable:
      if (!IsQuad(regs[0])) break;
      for (const unsigned half : {0, 1}) {
        out.Add(instr.opcode, {HalfOf(regs[0], half), regs[1], HalfOf(regs[2], half)});
      }
      return;
    default:
      for (const unsigned i : {1, 2}) {
        if (Has(instr.opcode, FormTrait::kLong) && IsQuad(regs[i]))
          regs[i] = HalfOf(regs[i], instr.immediate);
      }
  }
  out.Add(instr);
}

void Expand(InstrList& out, const MachineInst& inst, std::span<const Operand> operands,
            unsigned region_bits) {
  const auto reg = [&](size_t i) { return operands[i].reg; };
  const auto pair = [&](size_t i) { return Words{reg(i), reg(i + 1)}; };
  const auto address = [&](size_t i) {
    return region_bits == 0 ? reg(i) : out.Confine(kLdrex, {reg(i)}, region_bits).base;
  };
  const auto op = static_cast<RmwOp>(inst.immediate);
  switch (inst.opcode) {
    case kExtractPart: return MovePart(out, reg(0), reg(1), inst.immediate, false);
    case kInsertPart: return MovePart(out, reg(2), reg(0), inst.immediate, true);
    case kJoinHalves: return JoinHalves(out, reg(0), reg(1), reg(2));
    case kNarrowPair:
    case kShiftNarrowPair:
    case kAddNarrowPair:
      for (const unsigned half : {0, 1}) {
        Instr instr = Instr::Of(inst.opcode == kNarrowPair ? kVmovn : kVshrn,
                                {HalfOf(reg(0), half), reg(1 + half)}, inst.immediate);
        if (inst.opcode == kAddNarrowPair) {
          instr.opcode = kVaddhn;
          instr.regs[2] = reg(3 + half);
        }
        out.Add(instr.Sized(inst.size));
      }
      return;
    case kAtomicLoop:
      return AtomicLoop(out, op, {reg(0)}, {reg(1)}, address(2), {reg(3)}, inst.size);
    case kAtomicLoopPair: return AtomicLoop(out, op, pair(0), pair(2), address(4), pair(5), 8);
    case kCompareSwap: return CompareSwap(out, {reg(0)}, address(1), {reg(2)}, {reg(3)}, inst.size);
    case kCompareSwapPair: return CompareSwap(out, pair(0), address(2), pair(3), pair(5), 8);
    case kLoadPair: return out.Add(Instr::Of(kLdrd, {reg(0), reg(1)}, {.base = address(2)}));
    case kStorePair: return out.Add(Instr::Of(kStrd, {reg(1), reg(2)}, {.base = address(0)}));
    case kAtomicLoadPair: LoadExclusive(out, pair(0), address(2), 8); return out.Add(kClrex);
    default: Bug("no expansion for a pseudo-instruction");
  }
}

}  // namespace floe::arm32
