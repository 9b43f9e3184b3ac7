#include "src/target/arm32/target.h"

#include "src/target/arm32/confinement_check.h"
#include "src/target/arm32/elf.h"
#include "src/target/arm32/emitter.h"
#include "src/target/arm32/legality.h"
#include "src/target/arm32/selector.h"
#include "src/target/arm32/subtarget.h"

namespace floe::arm32 {
namespace {

class ArmBackend final : public Backend {
 public:
  explicit ArmBackend(const Policy& policy) : policy_(policy) {}

  absl::Status SetSubtarget(std::string_view cpu, std::string_view list) override {
    const Features before = features();
    subtarget_ = MakeSubtarget(cpu, list);
    if (features() != before) legality_ = LegalityFor(features());
    return features().Check();
  }
  const Subtarget& subtarget() const override { return subtarget_; }
  const Legality& legality() const override { return legality_; }

  absl::Status Select(Cfg& cfg, const BlockOrder& order, MachineCfg& machine) override {
    return selector_.Run(cfg, order, features(), machine);
  }
  absl::Status Emit(MachineCfg& machine, std::span<const Placement> layout,
                    CodeBuffer& out) override {
    absl::Status status = emitter_.Run(machine, layout, features(), CodeOutput(out));
    if (!status.ok() || !policy_.is_sandboxed()) return status;
    return CheckConfinement(emitter_.trace(),
                            {policy_.region_bits, policy_.table_size, selector_.incoming_bytes()});
  }
  absl::Status Emit(MachineCfg& machine, std::span<const Placement> layout,
                    AssemblyText& out) override {
    return emitter_.Run(machine, layout, features(), CodeOutput(out));
  }

 private:
  Features features() const { return FeaturesOf(subtarget_); }

  const Policy policy_;
  Subtarget subtarget_ = MakeSubtarget("", "");
  Legality legality_ = LegalityFor(features());
  InstSelector selector_{policy_};
  Emitter emitter_{policy_};
};

}  // namespace

constexpr Target kTarget = {
    .name = "ARM32",
    .matches_architecture = IsArchitecture,
    .check_triple = CheckTriple,
    .cpu_names = CpuNames,
    .feature_names = FeatureNames,
    .elf = kElfTarget,
    .new_backend = [](const Policy& policy) -> std::unique_ptr<Backend> {
      return std::make_unique<ArmBackend>(policy);
    },
};

}  // namespace floe::arm32
