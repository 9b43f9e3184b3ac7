// The check reads what went to the assembler, after every pass and every expansion. Only
// "bfi r9, x, #0, #bits" may write r9, so that register always points into the region. Of any other
// it trusts nothing, so each guard must stand in one run with what it guards:
//
//   access        at r9 and an immediate; or in the frame, at sp or at an ip just made from sp
//   bound         mov ip, #size; cmp i, ip; bhs
//   table call    a bound on lr; ip = table; add ip, ip, lr, lsl #3; ldr lr, [ip, #4];
//                 sub lr, lr, #signature; cmp lr, #0; bne; ldr lr, [ip]; add ip, ip, lr;
//                 and then blx ip, or the epilogue and bx ip
//   table jump    a bound, and the jump
//
// Only the prologue and its exact reverse move sp. Nothing else names sp, pc or r9, nor lr unless
// the prologue has saved it.

#include "src/target/arm32/sandbox/confinement_check.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "src/ir/symbol.h"
#include "src/target/arm32/isa/frame_registers.h"

namespace floe::arm32 {
namespace {

bool IsAt(const Instr& instr, Reg base, int32_t displacement) {
  return instr.base == base && instr.scale == 0 && instr.anchor == Anchor::kNone &&
         instr.displacement() == displacement;
}

// Of a form that has an address. For a strex, whose result counts too, it is more than the truth.
unsigned AccessBytes(const Instr& instr) {
  const Encoding& encoding = EncodingOf(instr.opcode);
  if (encoding.has_floats) return instr.size == 8 ? 8 : 4;
  if (encoding.has_vectors) return IsQuad(instr.regs[0]) ? 16 : 8;
  switch (instr.opcode) {
    case kLdrb:
    case kLdrsb:
    case kStrb: return 1;
    case kLdrh:
    case kLdrsh:
    case kStrh: return 2;
    default: return 4 * encoding.num_regs;
  }
}

class Checker {
 public:
  Checker(std::span<const Instr> trace, const ConfinementFacts& facts)
      : rest_(trace), facts_(facts) {}

  absl::Status Run() {
    const bool is_sound = ReadPrologue();
    if (frame_.size > kMaxNativeFrameBytes) return NativeFrameTooLarge();
    if (!is_sound || !frame_.IsProbed(false)) return Unconfined("that makes the frame");
    while (!rest_.empty()) {
      const Opcode opcode = rest_[0].opcode;
      condition_ = rest_[0].condition;
      falls_through_ = true;
      if (!TakeOne()) return Unconfined(NameOf(opcode));
    }
    return falls_through_ ? Unconfined("at the end") : absl::OkStatus();
  }

 private:
  // Null unless the next instruction is such a one, under the condition of its run.
  const Instr* Take(Opcode opcode) {
    if (rest_.empty() || rest_[0].opcode != opcode || rest_[0].condition != condition_) {
      return nullptr;
    }
    return std::exchange(rest_, rest_.subspan(1)).data();
  }
  const Instr* TakeOn(Opcode opcode, std::initializer_list<Reg> regs) {
    const bool fits = !rest_.empty() && std::equal(regs.begin(), regs.end(), rest_[0].regs.begin());
    return fits ? Take(opcode) : nullptr;
  }
  bool TakeWith(Opcode opcode, std::initializer_list<Reg> regs, uint32_t immediate) {
    return !rest_.empty() && rest_[0].immediate == immediate && TakeOn(opcode, regs) != nullptr;
  }
  bool TakeAccess(Opcode opcode, Reg reg, Reg base, int32_t displacement) {
    return !rest_.empty() && IsAt(rest_[0], base, displacement) && TakeOn(opcode, {reg}) != nullptr;
  }
  bool TakeBranch(Condition condition) {
    const Condition own = std::exchange(condition_, condition);
    const bool is_there = Take(kBranch) != nullptr;
    condition_ = own;
    return is_there && own == Condition::kAlways;
  }
  // The sum of the immediates of a run that adds to, or subtracts from, `from` to make `to`.
  int64_t TakeSteps(Opcode opcode, Reg to, Reg from) {
    int64_t sum = 0;
    for (const Instr* step; (step = TakeOn(opcode, {to, from})) != nullptr; from = to) {
      sum += step->immediate;
    }
    return sum;
  }
  // Whether the last of a run that leaves the function, or its place, was there.
  bool Leaves(bool is_there) {
    falls_through_ = condition_ != Condition::kAlways;
    return is_there;
  }

  bool ReadPrologue() {
    if (const int64_t far = TakeSteps(kSubRI, kIp, kSp); far != 0) {
      const int32_t near = rest_.empty() ? 0 : rest_[0].displacement();
      if (!TakeAccess(kLdr, kIp, kIp, near)) return false;
      frame_.probe = far - near;
    }
    if (TakeAccess(kStrPre, kLr, kSp, -4)) {
      saved_ = UnitsOf(kLr);
    } else if (const Instr* push = Take(kPush)) {
      saved_ = push->immediate;
      if ((saved_ & (UnitsOf(kLr) | kFixedUnits | UnitsOf(kIp))) != UnitsOf(kLr)) return false;
    }
    doubles_ = Take(kVpush);
    frame_.locals_end = TakeSteps(kSubRI, kSp, kSp);
    frame_.size = frame_.locals_end + 4 * std::popcount(saved_) +
                  (doubles_ != nullptr ? 8 * doubles_->immediate : 0);
    return true;
  }

  bool TakePops(Reg return_address) {
    if (saved_ == UnitsOf(kLr)) return TakeAccess(kLdrPost, return_address, kSp, 4);
    return saved_ == 0 ? return_address == kLr
                       : TakeWith(kPop, {}, (saved_ & ~UnitsOf(kLr)) | UnitsOf(return_address));
  }

  bool TakeLocals() {
    return TakeSteps(kAddRI, kSp, kSp) == frame_.locals_end &&
           (doubles_ == nullptr || TakeWith(kVpop, {doubles_->regs[0]}, doubles_->immediate));
  }

  bool TakeExit() {
    if (!TakeLocals()) return false;
    return TakePops(kPc) ||
           (TakePops(kLr) && (TakeOn(kBx, {kLr}) != nullptr || Take(kTailCallSymbol) != nullptr));
  }

  bool MayCall() const { return saved_ != 0 && frame_.IsProbed(true); }

  bool TakeOne() {
    const Instr& instr = rest_[0];
    switch (instr.opcode) {
      case kLabel:
      case kLoopBranch: return Take(instr.opcode) != nullptr;
      case kConstant: return Take(kConstant) != nullptr && !IsCore(instr.regs[0]);
      case kUdf:
      case kBranch: return Leaves(Take(instr.opcode) != nullptr);
      case kCallSymbol: return Take(kCallSymbol) != nullptr && MayCall();
      case kVpop:
      case kPop:
      case kLdrPost:
      case kBx:
      case kTailCallSymbol: return Leaves(TakeExit());
      case kAddRI:
        if (instr.regs[0] == kSp) return Leaves(TakeExit());
        if (instr.regs[1] != kSp) break;
        return TakeFarAccess();
      case kBfi:
        if (instr.regs[0] != kRegionPointer) break;
        return TakeWith(kBfi, {}, BitField(0, facts_.region_bits)) && IsFree(instr.regs[1]);
      case kMovI:
      case kMovw:
        if (instr.regs[0] != kIp) break;
        return TakeCheckedTransfer();
      default: break;
    }
    rest_ = rest_.subspan(1);
    return IsOrdinary(instr, kSp, 0);
  }

  bool TakeFarAccess() {
    const int64_t offset = TakeSteps(kAddRI, kIp, kSp);
    const Instr* access = rest_.empty() ? nullptr : Take(rest_[0].opcode);
    return offset != 0 && access != nullptr && access->base == kIp &&
           IsOrdinary(*access, kIp, offset);
  }

  bool TakeCheckedTransfer() {
    uint32_t size = Take(rest_[0].opcode)->immediate;
    if (const Instr* high = TakeOn(kMovt, {kIp})) size = (size & 0xffff) | high->immediate << 16;
    const Reg index = rest_.empty() ? kIp : rest_[0].regs[0];
    if (index == kIp || !IsFree(index) || !TakeWith(kCmpRR, {index, kIp}, 0) ||
        !TakeBranch(Condition::kAboveOrEqual)) {
      return false;
    }
    if (TakeWith(kJumpTable, {index}, size)) return Leaves(true);
    if (index != kLr || size != facts_.table_size || !TakeLookUp()) return false;
    if (TakeOn(kBlx, {kIp}) != nullptr) return MayCall();
    return Leaves(TakeLocals() && TakePops(kLr) && TakeOn(kBx, {kIp}) != nullptr);
  }

  bool TakeLookUp() {
    const Instr* table = TakeOn(kLoadAddress, {kIp});
    if (table == nullptr || table->anchor != Anchor::kSymbol || !IsHelper(SymbolId{table->id}) ||
        table->immediate != 0 || !TakeWith(kAddRR, {kIp, kIp, kLr}, ShiftBy(Shift::kLsl, 3)) ||
        !TakeAccess(kLdr, kLr, kIp, 4)) {
      return false;
    }
    const int64_t subtracted = TakeSteps(kSubRI, kLr, kLr);
    const auto signature = static_cast<uint32_t>(subtracted - TakeSteps(kAddRI, kLr, kLr));
    return signature != 0 && TakeWith(kCmpRI, {kLr}, 0) && TakeBranch(Condition::kNotEqual) &&
           TakeAccess(kLdr, kLr, kIp, 0) && TakeWith(kAddRR, {kIp, kIp, kLr}, 0);
  }

  bool AreFree(Units units) const {
    return (units & (kFixedUnits | (saved_ == 0 ? UnitsOf(kLr) : 0))) == 0;
  }
  bool IsFree(Reg reg) const { return AreFree(UnitsOf(reg)); }

  // `frame_base` holds sp plus `offset`.
  bool IsOrdinary(const Instr& instr, Reg frame_base, int64_t offset) const {
    const Descriptor& descriptor = DescriptorOf(instr.opcode);
    const Encoding& encoding = EncodingOf(instr.opcode);
    if (encoding.is_pseudo || instr.opcode == kThreadPointer ||
        descriptor.has(Descriptor::kCalls | Descriptor::kTerminates) ||
        (descriptor.has(Descriptor::kHasEffect) &&
         !Has(instr.opcode, FormTrait::kHarmlessEffect))) {
      return false;
    }
    if (Has(instr.opcode, FormTrait::kMultiple)) {
      const int32_t first = instr.opcode == kLdmib || instr.opcode == kStmib ? 4 : 0;
      return AreFree(instr.immediate) &&
             (instr.regs[0] == kRegionPointer ||
              (instr.regs[0] == kSp &&
               frame_.Holds(first, 4 * std::popcount(instr.immediate), facts_)));
    }
    for (unsigned i = 0; i < encoding.num_regs; ++i) {
      if (!IsFree(instr.regs[i])) return false;
    }
    if (!encoding.has_address()) return !descriptor.has(Descriptor::kLoads | Descriptor::kStores);
    const int32_t displacement = instr.displacement();
    if (encoding.indexing != Indexing::kOffset || !IsAt(instr, instr.base, displacement) ||
        !Reaches(instr.opcode, 0, displacement)) {
      return false;
    }
    return instr.base == kRegionPointer ||
           (instr.base == frame_base &&
            frame_.Holds(offset + displacement, AccessBytes(instr), facts_));
  }

  static constexpr Units kFixedUnits = UnitsOf(kRegionPointer, kSp, kPc);

  std::span<const Instr> rest_;
  const ConfinementFacts& facts_;
  Condition condition_ = Condition::kAlways;
  bool falls_through_ = true;
  CheckedFrame frame_;
  uint32_t saved_ = 0;  // A bit for each core register.
  const Instr* doubles_ = nullptr;
};

}  // namespace

absl::Status CheckConfinement(std::span<const Instr> trace, const ConfinementFacts& facts) {
  return Checker(trace, facts).Run();
}

}  // namespace floe::arm32
