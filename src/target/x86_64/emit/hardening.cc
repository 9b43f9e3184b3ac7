// What -fcf-protection and -fzero-call-used-regs add to a function.

#include <algorithm>
#include <bit>

#include "src/machine/passes/register_use.h"
#include "src/target/x86_64/emit/emitter.h"
#include "src/target/x86_64/isa/pseudo.h"
#include "src/target/x86_64/select/abi.h"
#include "src/target/x86_64/subtarget.h"

namespace floe::x86_64 {
namespace {

constexpr unsigned kX87Registers = 8;

// A variadic call has its count in rax.
constexpr Units kArgumentUnits = [] {
  Units units = UnitsOf(kRax);
  for (const Reg reg : kIntArgs) units |= UnitsOf(reg);
  for (const Reg reg : kFloatArgs) units |= UnitsOf(reg);
  return units;
}();

bool UsesX87(const Cfg& cfg) {
  for (const Value value : cfg.values()) {
    if (cfg.type(value) == kF80) return true;
  }
  return false;
}

}  // namespace

absl::Status Emitter::PlanHardening() {
  is_branch_target_.Clear();
  if (module_flags().tracks_branches) {
    is_branch_target_.Assign(code_->nodes().size(), false);
    for (const Label& label : code_->labels()) is_branch_target_[label.node] = true;
    for (const Placement& placement : code_->layout()) {
      if (code_->invoked_call(placement.node) != kNo<MachineInstId>)
        is_branch_target_[Successor(placement.node, kUnwindEdge)] = true;
    }
  }

  // The prologue's loop of probes takes r11.
  zeroed_ = RegistersToZero(*code_, kArgumentUnits, UnitsOf(kR11));
  if (zeroed_ == 0) return absl::OkStatus();
  const ZeroedRegisters wanted = cfg_->attributes().zeroed;
  const Features features = FeaturesOf(*subtarget_);
  const bool takes_every_kind = !wanted.only_integers && !wanted.only_arguments;
  zeroes_x87_ = takes_every_kind && features.has_x87() && (!wanted.only_used || UsesX87(*cfg_));
  if (!takes_every_kind || wanted.only_used || !features.has(kAvx512)) return absl::OkStatus();
  return absl::UnimplementedError(
      "unsupported -fzero-call-used-regs=all under -mavx512f: Floe can't clear the registers that "
      "AVX-512 adds");
}

void Emitter::MarkBranchTarget() {
  if (module_flags().tracks_branches) out_->Emit({.opcode = kEndbr64});
}

void Emitter::ZeroRegisters(const MachineInst& exit) {
  if (zeroes_x87_) {
    const size_t results =
        exit.opcode == kReturn ? NumX87Results(cfg_->result_type(), cfg_->signature()) : 0;
    for (const Opcode opcode : {kFldz, kFpop}) {
      for (size_t i = results; i < kX87Registers; ++i) out_->Emit({.opcode = opcode});
    }
  }
  for (Units rest = zeroed_ & ~RegistersOf(*code_, exit); rest != 0; rest &= rest - 1) {
    const auto reg = static_cast<Reg>(std::countr_zero(rest));
    Write({.opcode = IsXmm(reg) ? kXorpsSelfR : kXorSelfR, .size = 4, .regs = {reg}});
  }
}

}  // namespace floe::x86_64
