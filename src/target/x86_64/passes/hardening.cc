#include "src/target/x86_64/passes/hardening.h"
#include <bit>
#include "src/machine/passes/frame_layout.h"
#include "src/machine/passes/register_use.h"
#include "src/target/x86_64/isa/forms.h"
#include "src/target/x86_64/isa/pseudo.h"
#include "src/target/x86_64/select/abi.h"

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

absl::Status ZeroRegisters(MachineCfg& code, Features features) {
  const Units zeroed = RegistersToZero(code, kArgumentUnits, UnitsOf(kFrameScratch));
  if (zeroed == 0) return absl::OkStatus();
  const Cfg& cfg = code.cfg();
  const ZeroedRegisters wanted = cfg.attributes().zeroed;
  const bool takes_every_kind = !wanted.only_integers && !wanted.only_arguments;
  if (takes_every_kind && !wanted.only_used && features.has(kAvx512)) {
    return absl::UnimplementedError(
        "unsupported -fzero-call-used-regs=all under -mavx512f: Floe can't clear the registers "
        "that AVX-512 adds");
  }
  const bool zeroes_x87 =
      takes_every_kind && features.has_x87() && (!wanted.only_used || UsesX87(cfg));

  Sequence out(code, 4);
  for (const Placement& placement : code.layout()) {
    if (!IsExit(code, placement.node)) continue;
    const MachineInst exit = code.terminator(placement.node);
    if (zeroes_x87) {
      const size_t results =
          exit.opcode == kReturn ? NumX87Results(cfg.result_type(), cfg.signature()) : 0;
      for (const Opcode opcode : {kFldz, kFpop}) {
        for (size_t i = results; i < kX87Registers; ++i) out.Add(opcode);
      }
    }
    for (Units rest = zeroed & ~RegistersOf(code, exit); rest != 0; rest &= rest - 1) {
      const auto reg = static_cast<Reg>(std::countr_zero(rest));
      out.Add(IsXmm(reg) ? kXorpsSelfR : kXorSelfR, {reg});
    }
    out.InsertBeforeTerminator(placement.node);
  }
  return absl::OkStatus();
}

void MarkBranchTargets(MachineCfg& code) {
  IdVector<NodeId, bool> is_target;
  is_target.Assign(code.nodes().size(), false);
  is_target[NodeId::kEntry] = !code.cfg().attributes().is_untracked;
  for (const Label& label : code.labels()) is_target[label.node] = true;
  for (const Placement& placement : code.layout()) {
    if (code.invoked_call(placement.node) != kNo<MachineInstId>)
      is_target[code.Successor(placement.node, kUnwindEdge)] = true;
  }

  Vector<MachineCfg::Insertion> marks;
  for (const Placement& placement : code.layout()) {
    marks.clear();
    uint32_t next = 1;
    for (const MachineInstId id : code.body(placement.node)) {
      const MachineInst& inst = code[id];
      const bool is_followed_by_target =
          inst.opcode == Opcode::kHeader
              ? is_target[placement.node]
              : code.descriptor(inst).has(Descriptor::kCalls) && inst.immediate == kReturnsTwice;
      if (is_followed_by_target) marks.push_back({next, code.New({.opcode = kEndbr64})});
      ++next;
    }
    code.Insert(placement.node, marks);
  }
}

}  // namespace floe::x86_64
