#include "src/target/x86_64/target.h"

#include <optional>

#include "src/target/x86_64/elf.h"
#include "src/target/x86_64/emitter.h"
#include "src/target/x86_64/legality.h"
#include "src/target/x86_64/selector.h"

namespace floe::x86_64 {
namespace {

class X86Backend final : public Backend {
 public:
  explicit X86Backend(const Policy& policy) : policy_(policy) {}

  absl::Status SetSubtarget(std::string_view cpu, std::string_view features) override {
    // A processor that is newer than Floe still lists its features.
    const Features wanted = Features::OfCpu(cpu).value_or(Features()).With(features);
    if (wanted != features_) legality_ = LegalityFor(wanted);
    features_ = wanted;
    return absl::OkStatus();
  }
  const Legality& legality() const override { return legality_; }

  absl::Status Select(Cfg& cfg, const BlockOrder& order, MachineCfg& machine) override {
    return selector_.Run(cfg, order, features_, machine);
  }
  absl::Status Emit(MachineCfg& machine, std::span<const Placement> layout,
                    CodeBuffer& out) override {
    return emitter_.Run(machine, layout, Assembler(out));
  }
  absl::Status Emit(MachineCfg& machine, std::span<const Placement> layout,
                    AssemblyText& out) override {
    return emitter_.Run(machine, layout, Assembler(out));
  }

 private:
  const Policy policy_;
  Features features_;
  Legality legality_ = LegalityFor(features_);
  InstSelector selector_{policy_};
  Emitter emitter_{policy_};
};

}  // namespace

constexpr Target kTarget = {
    .name = "x86-64",
    .matches_architecture =
        [](std::string_view name) { return name == "x86_64" || name == "amd64"; },
    .check_triple = nullptr,
    .knows_cpu = [](std::string_view cpu) { return Features::OfCpu(cpu).has_value(); },
    .elf = kElfTarget,
    .new_backend = [](const Policy& policy) -> std::unique_ptr<Backend> {
      return std::make_unique<X86Backend>(policy);
    },
};

}  // namespace floe::x86_64
