#include "src/target/x86_64/target.h"

#include "src/target/x86_64/confinement_check.h"
#include "src/target/x86_64/elf.h"
#include "src/target/x86_64/emitter.h"
#include "src/target/x86_64/legality.h"
#include "src/target/x86_64/selector.h"
#include "src/target/x86_64/subtarget.h"

namespace floe::x86_64 {
namespace {

class X86Backend final : public Backend {
 public:
  explicit X86Backend(const Policy& policy) : policy_(policy) {}

  absl::Status SetSubtarget(std::string_view cpu, std::string_view list) override {
    const Features before = features();
    subtarget_ = MakeSubtarget(cpu, list);
    if (features() != before) legality_ = LegalityFor(features());
    // That could take a realigned frame, which a sandbox has none of.
    if (policy_.is_sandboxed()) legality_.pairs_vector_parts = false;
    return absl::OkStatus();
  }
  const Subtarget& subtarget() const override { return subtarget_; }
  const Legality& legality() const override { return legality_; }

  absl::Status Select(Cfg& cfg, const BlockOrder& order, MachineCfg& machine) override {
    return selector_.Run(cfg, order, features(), machine);
  }
  absl::Status Emit(MachineCfg& machine, std::span<const Placement> layout,
                    CodeBuffer& out) override {
    trace_.clear();
    absl::Status status = emitter_.Run(machine, layout, subtarget_,
                                       Assembler(out, policy_.is_sandboxed() ? &trace_ : nullptr));
    if (!status.ok() || !policy_.is_sandboxed()) return status;
    return CheckConfinement(trace_,
                            {policy_.region_bits, policy_.table_size, selector_.incoming_bytes()});
  }
  absl::Status Emit(MachineCfg& machine, std::span<const Placement> layout,
                    AssemblyText& out) override {
    return emitter_.Run(machine, layout, subtarget_, Assembler(out));
  }

 private:
  Features features() const { return FeaturesOf(subtarget_); }

  const Policy policy_;
  Subtarget subtarget_ = MakeSubtarget("", "");
  Legality legality_ = LegalityFor(features());
  InstSelector selector_{policy_};
  Emitter emitter_{policy_};
  Vector<Instr> trace_;
};

}  // namespace

constexpr Target kTarget = {
    .name = "x86-64",
    .matches_architecture =
        [](std::string_view name) { return name == "x86_64" || name == "amd64"; },
    .check_triple = nullptr,
    .cpu_names = CpuNames,
    .feature_names = FeatureNames,
    .elf = kElfTarget,
    .new_backend = [](const Policy& policy) -> std::unique_ptr<Backend> {
      return std::make_unique<X86Backend>(policy);
    },
};

}  // namespace floe::x86_64
