#include "src/target/arm32/target.h"

#include "src/machine/backend_of.h"
#include "src/target/arm32/elf.h"
#include "src/target/arm32/emit/emitter.h"
#include "src/target/arm32/sandbox/confinement_check.h"
#include "src/target/arm32/select/legality.h"
#include "src/target/arm32/select/selector.h"
#include "src/target/arm32/subtarget.h"
#include "src/abi/arm32.h"

namespace floe::arm32 {
namespace {

class ArmBackend final : public BackendOf<InstSelector, Emitter> {
 public:
  explicit ArmBackend(const Policy& policy)
      : BackendOf(policy, MakeSubtarget("", ""), LegalityFor({})) {}

  absl::Status SetSubtarget(Processor chosen, Processor declared) override {
    if (Adopt(MakeSubtarget(chosen.cpu, chosen.features)))
      legality_ = LegalityFor(FeaturesOf(subtarget_));
    legality_.vector_abi = VectorAbiFor(
        Features::OfCpu(declared.cpu.empty() ? chosen.cpu : declared.cpu).With(declared.features));
    legality_.vector_abi.is_private = policy_.is_sandboxed();
    return FeaturesOf(subtarget_).Check();
  }
};

}  // namespace

constexpr Target kTarget = {
    .abi = kArm32Abi,
    .check_triple = CheckTriple,
    .cpu_names = CpuNames,
    .feature_names = FeatureNames,
    .elf = kElfTarget,
    .new_backend = [](const Policy& policy) -> std::unique_ptr<Backend> {
      return std::make_unique<ArmBackend>(policy);
    },
};

}  // namespace floe::arm32
