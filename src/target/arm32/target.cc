#include "src/target/arm32/target.h"

#include "src/target/arm32/elf.h"
#include "src/target/arm32/emitter.h"
#include "src/target/arm32/legality.h"
#include "src/target/arm32/selector.h"

namespace floe::arm32 {
namespace {

class ArmBackend final : public Backend {
 public:
  explicit ArmBackend(const Policy& policy) : policy_(policy) {}

  absl::Status SetSubtarget(std::string_view cpu, std::string_view features) override {
    features_ = Features::OfCpu(cpu).With(features);
    legality_ = LegalityFor(features_);
    return features_.Check();
  }
  const Legality& legality() const override { return legality_; }

  absl::Status Select(Cfg& cfg, const BlockOrder& order, MachineCfg& machine) override {
    return selector_.Run(cfg, order, features_, machine);
  }
  absl::Status Emit(MachineCfg& machine, std::span<const Placement> layout,
                    CodeBuffer& out) override {
    return emitter_.Run(machine, layout, features_, CodeOutput(out));
  }
  absl::Status Emit(MachineCfg& machine, std::span<const Placement> layout,
                    AssemblyText& out) override {
    return emitter_.Run(machine, layout, features_, CodeOutput(out));
  }

 private:
  const Policy policy_;
  Features features_;
  Legality legality_ = LegalityFor(features_);
  InstSelector selector_{policy_};
  Emitter emitter_{policy_};
};

bool KnowsCpu(std::string_view cpu) {
  return cpu == "generic" || cpu == "native" || cpu == "cortex-r4f" ||
         Features::OfCpu(cpu) != Features();
}

}  // namespace

constexpr Target kTarget = {
    .name = "ARM32",
    .matches_architecture = IsArchitecture,
    .check_triple = CheckTriple,
    .knows_cpu = KnowsCpu,
    .elf = kElfTarget,
    .new_backend = [](const Policy& policy) -> std::unique_ptr<Backend> {
      return std::make_unique<ArmBackend>(policy);
    },
};

}  // namespace floe::arm32
