// The check reads what went to the encoder, after every pass and every expansion. It trusts nothing
// about what a register holds, so each guard must stand in one run with what it guards:
//
//   access        through gs, with a 32-bit address; or in the frame; or a load of a constant
//   table call    cmp $size, i; jae; lea table, e; lea (e,i,8), e; cmpl $signature, 4(e); jne;
//                 movslq (e), i; add e, i; and then call *i, or the epilogue and jmp *i
//   table jump    cmp $size, i; jae; lea table, t; movslq (t,i,4), s; add t, s; jmp *s
//
// Only the prologue and its exact reverse move rsp, and nothing else names it.

#include "src/target/x86_64/sandbox/confinement_check.h"

#include <algorithm>
#include <ranges>

namespace floe::x86_64 {
namespace {

constexpr int32_t kRedZoneBytes = 128;
constexpr uint32_t kMaxConstantBytes = 16;

bool IsPlain(const MemoryOperand& memory) {
  return memory.anchor == Anchor::kNone && !memory.in_fs && !memory.in_region;
}

bool IsAt(const MemoryOperand& memory, Reg base, int32_t displacement, Reg index = kNo<Reg>,
          unsigned scale = 1) {
  return IsPlain(memory) && memory.base == base && memory.displacement == displacement &&
         memory.index == index && memory.scale == scale;
}

// With bt, bts, btr and btc, a register adds to the address after the operand has been confined.
bool ReachesPastItsOperand(const Encoding& encoding) {
  return encoding.map == Encoding::k0f && (encoding.opcode & 0xe7) == 0xa3;
}

class Checker {
 public:
  Checker(std::span<const Instr> trace, const ConfinementFacts& facts)
      : rest_(trace), facts_(facts) {}

  absl::Status Run() {
    ReadTables();
    ReadPrologue();
    if (frame_.size > kMaxNativeFrameBytes) return NativeFrameTooLarge();
    if (!frame_.IsProbed(false)) return Unconfined("that makes the frame");
    const Opcode last = rest_.empty() ? Opcode::kNop : rest_.back().opcode;
    if (last != kUd2 && (last == kBranch || !DescriptorOf(last).has(Descriptor::kTerminates))) {
      return Unconfined("at the end");
    }
    while (!rest_.empty()) {
      const Opcode opcode = rest_.front().opcode;
      if (!TakeOne()) return Unconfined(NameOf(opcode));
    }
    return absl::OkStatus();
  }

 private:
  // Null unless the next instruction is such a one.
  const Instr* Take(Opcode opcode, unsigned size = 8) {
    if (rest_.empty() || rest_[0].opcode != opcode || rest_[0].size != size) return nullptr;
    return std::exchange(rest_, rest_.subspan(1)).data();
  }
  const Instr* TakeOn(Opcode opcode, Reg reg) {
    return !rest_.empty() && rest_[0].regs[0] == reg ? Take(opcode) : nullptr;
  }
  bool TakeBranch(Condition condition) {
    const Instr* branch = Take(kBranch);
    return branch != nullptr && branch->condition == condition;
  }
  bool TakeAdd(Reg to, Reg from) {
    const Instr* add = TakeOn(kAddRR, to);
    return add != nullptr && add->regs[1] == from;
  }

  void ReadTables() {
    for (; !rest_.empty() && rest_.back().opcode == kTableJump;
         rest_ = rest_.first(rest_.size() - 1)) {
      const uint32_t label = rest_.back().memory.id;
      if (label >= table_sizes_.size()) table_sizes_.resize(label + 1);
      table_sizes_[label] = rest_.back().immediate;
    }
  }

  void ReadPrologue() {
    if (const Instr* probe = rest_.data(); !rest_.empty() &&
                                           IsAt(probe->memory, kRsp, probe->memory.displacement) &&
                                           Take(kTestMR, 4) != nullptr) {
      frame_.probe = -int64_t{probe->memory.displacement};
    }
    while (!rest_.empty() && rest_[0].regs[0] != kRax && rest_[0].regs[0] != kRsp) {
      const Instr* push = Take(kPushR);
      if (push == nullptr) break;
      saved_.push_back(push->regs[0]);
    }
    if (TakeOn(kPushR, kRax) != nullptr) {
      frame_.locals_end = 8;
    } else if (const Instr* growth = TakeOn(kSubRI, kRsp)) {
      frame_.locals_end = static_cast<uint32_t>(growth->immediate);
    }
    frame_.locals_begin = -kRedZoneBytes;
    frame_.size = frame_.locals_end + 8 * (saved_.size() + 1);
  }

  bool TakeEpilogue() {
    if (frame_.locals_end != 0) {
      const Instr* shrinking = TakeOn(kAddRI, kRsp);
      if (shrinking == nullptr || shrinking->immediate != frame_.locals_end) return false;
    }
    return std::ranges::all_of(std::views::reverse(saved_),
                               [&](Reg reg) { return TakeOn(kPopR, reg) != nullptr; });
  }

  bool TakeOne() {
    const Instr& instr = rest_[0];
    switch (instr.opcode) {
      case Opcode::kHeader:
      case Opcode::kJump:
      case kBranch: return Take(instr.opcode) != nullptr;
      case kCallSymbol: return Take(kCallSymbol) != nullptr && frame_.IsProbed(true);
      case kAddRI:
        if (instr.regs[0] != kRsp) break;
        [[fallthrough]];
      case kPopR:
      case kRet:
      case kTailCallSymbol:
        return TakeEpilogue() && (Take(kRet) != nullptr || Take(kTailCallSymbol) != nullptr);
      case kCmpRI:
        if (rest_.size() > 2 && rest_[2].opcode == kLeaRM && rest_[2].memory.is_rip_relative()) {
          return TakeCheckedTransfer();
        }
        break;
      default: break;
    }
    rest_ = rest_.subspan(1);
    return IsOrdinary(instr);
  }

  bool TakeCheckedTransfer() {
    const Instr* bound = Take(kCmpRI);
    const Instr* table = TakeBranch(Condition::kAboveOrEqual) ? Take(kLeaRM) : nullptr;
    if (bound == nullptr || table == nullptr || table->memory.displacement != 0) return false;
    const Reg index = bound->regs[0], base = table->regs[0];
    if (index == base || index == kRsp || base == kRsp) return false;
    const uint32_t id = table->memory.id;
    if (table->memory.anchor == Anchor::kLabel) {
      return id < table_sizes_.size() && bound->immediate == table_sizes_[id] &&
             TakeTableJump(index, base);
    }
    return table->memory.anchor == Anchor::kSymbol && IsHelper(SymbolId{id}) &&
           bound->immediate == facts_.table_size && TakeTableCall(index, base);
  }

  bool TakeTableJump(Reg index, Reg table) {
    const Instr* load = Take(kMovsx32RM);
    if (load == nullptr || !IsAt(load->memory, table, 0, index, 4)) return false;
    const Reg target = load->regs[0];
    return target != table && target != kRsp && TakeAdd(target, table) &&
           TakeOn(kJmpR, target) != nullptr;
  }

  bool TakeTableCall(Reg index, Reg entry) {
    const Instr* step = TakeOn(kLeaRM, entry);
    if (step == nullptr || !IsAt(step->memory, entry, 0, index, 8)) return false;
    const Instr* compare = Take(kCmpMI, 4);
    if (compare == nullptr || !IsAt(compare->memory, entry, 4) || compare->sized_immediate() == 0 ||
        !TakeBranch(Condition::kNotEqual)) {
      return false;
    }
    const Instr* load = TakeOn(kMovsx32RM, index);
    if (load == nullptr || !IsAt(load->memory, entry, 0) || !TakeAdd(index, entry)) return false;
    if (TakeOn(kCallR, index) != nullptr) return frame_.IsProbed(true);
    return std::ranges::count(saved_, index) == 0 && TakeEpilogue() &&
           TakeOn(kJmpR, index) != nullptr;
  }

  bool IsOrdinary(const Instr& instr) const {
    const Descriptor& descriptor = DescriptorOf(instr.opcode);
    if (IsPseudo(instr.opcode) || descriptor.has(Descriptor::kCalls | Descriptor::kTerminates) ||
        instr.regs[0] == kRsp || instr.regs[1] == kRsp || instr.regs[2] == kRsp ||
        (descriptor.has(Descriptor::kHasEffect) &&
         !Has(instr.opcode, FormTrait::kHarmlessEffect))) {
      return false;
    }
    if (!descriptor.has(Descriptor::kHasAddress)) {
      return !descriptor.has(Descriptor::kLoads | Descriptor::kStores);
    }
    const MemoryOperand& memory = instr.memory;
    if (memory.in_fs || ReachesPastItsOperand(EncodingOf(instr.opcode))) return false;
    if (memory.anchor != Anchor::kNone) {
      return memory.anchor == Anchor::kLabel && !memory.in_region &&
             descriptor.has(Descriptor::kLoads) && !descriptor.has(Descriptor::kStores) &&
             memory.displacement >= 0 &&
             memory.displacement + instr.access_bytes() <=
                 kMaxConstantBytes * (instr.mode == VectorMode::kAvx256 ? 2 : 1);
    }
    if (memory.base != kRsp) return memory.in_region || instr.opcode == kLeaRM;
    return instr.opcode != kLeaRM && IsAt(memory, kRsp, memory.displacement) &&
           frame_.Holds(memory.displacement, instr.access_bytes(), facts_);
  }

  std::span<const Instr> rest_;
  const ConfinementFacts& facts_;
  CheckedFrame frame_;
  llvm::SmallVector<Reg, 6> saved_;
  Vector<uint32_t> table_sizes_;  // By label.
};

}  // namespace

absl::Status CheckConfinement(std::span<const Instr> trace, const ConfinementFacts& facts) {
  return Checker(trace, facts).Run();
}

}  // namespace floe::x86_64
