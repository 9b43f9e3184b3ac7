#include "src/target/x86_64/passes/false_dependences.h"
#include <algorithm>
#include <array>
#include <ranges>
#include <span>
#include "llvm/ADT/SmallVector.h"
#include "src/target/x86_64/isa/forms.h"
#include "src/target/x86_64/isa/registers.h"
#include "src/target/x86_64/subtarget.h"

namespace floe::x86_64 {
namespace {

using Insts = std::span<const MachineInstId>;

// How far back to look for the last write to a register.
constexpr size_t kLookBack = 10;

class DependenceBreaker {
 public:
  DependenceBreaker(MachineCfg& code, const Subtarget& subtarget)
      : code_(code), subtarget_(subtarget) {}

  void Run(NodeId node) {
    const Insts body = code_.body(node);
    if (body.empty()) return;
    const auto may_wait = [&](MachineInstId id) {
      return Has(code_[id].opcode, FormTrait::kFalseDependence);
    };
    const auto end = body.end() - 1;
    for (auto at = body.begin(); (at = std::ranges::find_if(at + 1, end, may_wait)) != end;) {
      const uint32_t i = at - body.begin();
      const MachineInst& inst = code_[*at];
      if (inst.opcode == kSetR) {
        ClearForSet(body, i);
      } else if (WaitsForResult(inst) && !FindsResultReady(inst, body.first(i))) {
        Clear(code_.operands(inst).front(), i);
      }
    }
    if (clears_.empty()) return;
    code_.Insert(node, clears_);
    clears_.clear();
  }

 private:
  bool WaitsForResult(const MachineInst& inst) const {
    if (EncodingOf(inst.opcode).avx != Encoding::kOtherLanes)
      return subtarget_.has(kCountsWaitForResult);
    // With AVX, a source in an xmm register gives the other lanes.
    const auto is_xmm = [](const Operand& use) { return use.reg != kNo<Reg> && IsXmm(use.reg); };
    return subtarget_.has(kKnowsIdioms) &&
           !(FeaturesOf(subtarget_).has(kAvx) &&
             std::ranges::any_of(code_.operands(inst).subspan(1), is_xmm));
  }

  // Whether it reads its result's register anyway, or an idiom has just written that.
  bool FindsResultReady(const MachineInst& inst, Insts earlier) const {
    Reg reg = code_.operands(inst).front().reg;
    if (std::ranges::count(code_.operands(inst), reg, &Operand::reg) > 1) return true;
    for (const MachineInstId id :
         earlier.last(std::min(earlier.size() - 1, kLookBack)) | std::views::reverse) {
      if (code_.descriptor(code_[id]).has(Descriptor::kCalls)) break;
      const std::span<const Operand> operands = code_.operands(code_[id]);
      const auto writes = [&](const Operand& other) { return !other.is_use() && other.reg == reg; };
      if (std::ranges::none_of(operands, writes)) continue;
      const Idiom idiom = subtarget_.IdiomOf(code_, code_[id]);
      if (idiom != Idiom::kMove) return idiom != Idiom::kNone;
      reg = operands[1].reg;
    }
    return false;
  }

  // The xor goes before the comparison. It also does the work of a movzx after the setcc.
  void ClearForSet(Insts body, uint32_t index) {
    const MachineInst& compare = code_[body[index - 1]];
    const Descriptor& form = code_.descriptor(compare);
    const Operand byte = code_.operands(code_[body[index]]).front();
    const auto reads_another = [&](const Operand& use) {
      return use.is_use() && use.reg != byte.reg;
    };
    if (!subtarget_.has(kKnowsIdioms) || !form.has(Descriptor::kWritesFlags) ||
        form.has(Descriptor::kReadsFlags) || IsPseudo(compare.opcode) ||
        !std::ranges::all_of(code_.operands(compare), reads_another)) {
      return;
    }
    const VReg zero = Clear(byte, index - 1);

    MachineInst& extension = code_[body[index + 1]];
    if (extension.opcode != kMovzx8RR ||
        std::ranges::count(code_.operands(extension), byte.reg, &Operand::reg) != 2) {
      return;
    }
    const VReg extended = code_.operands(extension).front().vreg;
    extension.opcode = Opcode::kNop;
    code_.SetOperands(code_[body[index]],
                      std::array{Operand{extended, {.role = Role::kTiedDef, .tied = 1}, byte.reg},
                                 Operand{zero, {}, byte.reg}});
  }

  VReg Clear(Operand result, uint32_t before) {
    const VRegInfo info = code_[result.vreg];
    const VReg zero = code_.NewVReg(info.reg_class, info.size);
    clears_.push_back(
        {before, code_.New({.opcode = IsXmm(result.reg) ? kXorpsSelfR : kXorSelfR, .size = 4})});
    code_.AddOperand({zero, {Role::kDef}, result.reg});
    return zero;
  }

  MachineCfg& code_;
  const Subtarget& subtarget_;
  llvm::SmallVector<MachineCfg::Insertion, 16> clears_;
};

}  // namespace

void BreakFalseDependences(MachineCfg& code, const Subtarget& subtarget) {
  DependenceBreaker breaker(code, subtarget);
  for (const NodeId node : code.nodes()) breaker.Run(node);
}

}  // namespace floe::x86_64
