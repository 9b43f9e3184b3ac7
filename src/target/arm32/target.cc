#include "src/target/arm32/target.h"

#include "src/abi/arm32.h"
#include "src/machine/backend_of.h"
#include "src/target/arm32/asm/printer.h"
#include "src/target/arm32/elf.h"
#include "src/target/arm32/emit/emitter.h"
#include "src/target/arm32/passes/expand_intrinsics.h"
#include "src/target/arm32/passes/frame.h"
#include "src/target/arm32/passes/hardening.h"
#include "src/target/arm32/passes/merge_accesses.h"
#include "src/target/arm32/passes/predicate.h"
#include "src/target/arm32/sandbox/confinement_check.h"
#include "src/target/arm32/select/intrinsic.h"
#include "src/target/arm32/select/legality.h"
#include "src/target/arm32/select/selector.h"
#include "src/target/arm32/subtarget.h"

namespace floe::arm32 {
namespace {

class ArmBackend final : public BackendOf<InstSelector, Emitter, Instr> {
 public:
  ArmBackend(const Policy& policy, const Extras& extras)
      : BackendOf(policy, extras, MakeSubtarget("", ""), LegalityFor({})) {}

  bool Has(TargetPass pass) const override {
    return (pass & (kExpandIntrinsics | kMergeAccesses | kPredicate)) != 0;
  }

  void ExpandIntrinsics(Cfg& cfg) override { arm32::ExpandIntrinsics(cfg); }

  absl::Status SetSubtarget(Processor chosen, Processor declared) override {
    if (Adopt(MakeSubtarget(chosen.cpu, chosen.features)))
      legality_ = LegalityFor(FeaturesOf(subtarget_));
    legality_.vector_abi = VectorAbiFor(
        Features::OfCpu(declared.cpu.empty() ? chosen.cpu : declared.cpu).With(declared.features));
    legality_.vector_abi.is_private = policy_.is_sandboxed();
    return FeaturesOf(subtarget_).Check();
  }

  void MergeAccesses(MachineCfg& machine) override { arm32::MergeAccesses(machine, policy_); }

  absl::Status LayOutFrame(MachineCfg& machine, uint32_t local_bytes) override {
    arm32::LayOutFrame(machine, local_bytes, policy_);
    return absl::OkStatus();
  }
  absl::Status ZeroRegisters(MachineCfg& machine) override {
    arm32::ZeroRegisters(machine);
    return absl::OkStatus();
  }
  void Predicate(MachineCfg& machine) override {
    predicator_.Run(machine, [&](NodeId node, uint32_t limit) {
      return emitter_.Preview(machine, subtarget_, node, limit);
    });
  }
  // A short dispatch, or an exit that is no longer than the jump to it. A jump table lies in the
  // code, so it would be copied too.
  bool IsWorthCopying(const MachineCfg& machine, NodeId tail) override {
    constexpr uint32_t kMaxDispatch = 12;
    if (machine.ending(tail) == Ending::kJumpTable) return false;
    const uint32_t limit = machine.ending(tail) == Ending::kIndirectJump ? kMaxDispatch : 1;
    return emitter_.Preview(machine, subtarget_, tail, limit).size() <= limit;
  }

 private:
  Predicator predicator_;
};

constexpr ArmBackend::Extras kAllExtras = {SelectBuiltin, Print, CheckConfinement};
constexpr ArmBackend::Extras kNoExtras = {};

template <const ArmBackend::Extras& kExtras>
constexpr Target kTargetWith = {
    .abi = kArm32Abi,
    .check_triple = CheckTriple,
    .cpu_names = CpuNames,
    .feature_names = FeatureNames,
    .elf = kElfTarget,
    .new_backend = [](const Policy& policy) -> std::unique_ptr<Backend> {
      return std::make_unique<ArmBackend>(policy, kExtras);
    },
};

}  // namespace

constexpr Target kTarget = kTargetWith<kAllExtras>;
constexpr Target kCoreTarget = kTargetWith<kNoExtras>;

}  // namespace floe::arm32
