#include "src/target/x86_64/target.h"

#include <algorithm>

#include "src/abi/x86_64.h"
#include "src/machine/backend_of.h"
#include "src/target/x86_64/asm/printer.h"
#include "src/target/x86_64/elf.h"
#include "src/target/x86_64/emit/emitter.h"
#include "src/target/x86_64/passes/false_dependences.h"
#include "src/target/x86_64/passes/frame.h"
#include "src/target/x86_64/passes/hardening.h"
#include "src/target/x86_64/passes/idioms.h"
#include "src/target/x86_64/passes/tails.h"
#include "src/target/x86_64/passes/upper_lanes.h"
#include "src/target/x86_64/sandbox/confinement_check.h"
#include "src/target/x86_64/select/intrinsic.h"
#include "src/target/x86_64/select/legality.h"
#include "src/target/x86_64/select/selector.h"
#include "src/target/x86_64/subtarget.h"

namespace floe::x86_64 {
namespace {

class X86Backend final : public BackendOf<InstSelector, Emitter, Instr> {
 public:
  X86Backend(const Policy& policy, const Extras& extras)
      : BackendOf(policy, extras, MakeSubtarget("", ""), LegalityFor({})) {}

  absl::Status SetSubtarget(Processor chosen, Processor declared) override {
    if (Adopt(MakeSubtarget(chosen.cpu, chosen.features)))
      legality_ = LegalityFor(FeaturesOf(subtarget_));
    // A function that names no processor follows the default one, as far as Floe can.
    const Features base = Features::OfCpu(declared.cpu.empty() ? chosen.cpu : declared.cpu)
                              .value_or(Features())
                              .With(declared.cpu.empty() ? "-avx512f" : "");
    VectorAbi& abi = legality_.vector_abi = VectorAbiFor(base.With(declared.features));
    // Wider ones could take a realigned frame, which a sandbox has none of.
    if (policy_.is_sandboxed()) abi.max_bits = std::min(abi.max_bits, kVectorBits);
    return absl::OkStatus();
  }

  bool Has(TargetPass pass) const override {
    if (pass == kClearUpperLanes) return FeaturesOf(subtarget_).has(kAvx);
    return (pass & (kUseIdioms | kBreakFalseDependences | kMarkBranchTargets)) != 0;
  }

  void UseIdioms(MachineCfg& machine) override { x86_64::UseIdioms(machine); }
  void BreakFalseDependences(MachineCfg& machine) override {
    x86_64::BreakFalseDependences(machine, subtarget_);
  }
  void ClearUpperLanes(MachineCfg& machine) override { clear_upper_lanes_.Run(machine); }
  absl::Status LayOutFrame(MachineCfg& machine, uint32_t local_bytes) override {
    return x86_64::LayOutFrame(machine, local_bytes, policy_, FeaturesOf(subtarget_));
  }
  absl::Status ZeroRegisters(MachineCfg& machine) override {
    return x86_64::ZeroRegisters(machine, FeaturesOf(subtarget_));
  }
  bool IsWorthCopying(const MachineCfg& machine, NodeId tail) override {
    return x86_64::IsWorthCopying(machine, tail);
  }
  void MarkBranchTargets(MachineCfg& machine) override { x86_64::MarkBranchTargets(machine); }

 private:
  x86_64::ClearUpperLanes clear_upper_lanes_;
};

constexpr X86Backend::Extras kAllExtras = {SelectBuiltin, Print, CheckConfinement};
constexpr X86Backend::Extras kNoExtras = {};

template <const X86Backend::Extras& kExtras>
constexpr Target kTargetWith = {
    .abi = kX8664Abi,
    .check_triple = nullptr,
    .cpu_names = CpuNames,
    .feature_names = FeatureNames,
    .elf = kElfTarget,
    .new_backend = [](const Policy& policy) -> std::unique_ptr<Backend> {
      return std::make_unique<X86Backend>(policy, kExtras);
    },
};

}  // namespace

constexpr Target kTarget = kTargetWith<kAllExtras>;
constexpr Target kCoreTarget = kTargetWith<kNoExtras>;

}  // namespace floe::x86_64
