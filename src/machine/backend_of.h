// The back end that a target's selector and emitter make together.
//
// A target derives from it and supplies SetSubtarget and its passes.

#ifndef FLOE_SRC_MACHINE_BACKEND_OF_H_
#define FLOE_SRC_MACHINE_BACKEND_OF_H_

#include <span>
#include <utility>

#include "absl/status/status.h"
#include "src/ir/cfg.h"
#include "src/ir/legality.h"
#include "src/machine/confinement.h"
#include "src/machine/policy.h"
#include "src/machine/subtarget.h"
#include "src/machine/target.h"
#include "src/support/check.h"

namespace floe {

// The parts that a core target's back end is made without, so that its client doesn't link them.
template <typename InstSelector, typename Instr>
struct BackendExtras {
  // For calls of intrinsics and of inline assembly.
  typename InstSelector::BuiltinSelector select_builtin = nullptr;
  void (*print)(const Instr& instr, AssemblyText& text) = nullptr;
  // The sandbox's check of the emitter's trace.
  absl::Status (*check_confinement)(std::span<const Instr> trace,
                                    const ConfinementFacts& facts) = nullptr;
};

template <typename InstSelector, typename Emitter, typename Instr>
class BackendOf : public Backend {
 public:
  using Extras = BackendExtras<InstSelector, Instr>;

  const Subtarget& subtarget() const final { return subtarget_; }
  const Legality& legality() const final { return legality_; }

  absl::Status Select(Cfg& cfg, const BlockOrder& order, MachineCfg& machine) final {
    Check(extras_.select_builtin != nullptr || cfg.builtins().empty(),
          "a core target has no builtins");
    return selector_.Run(cfg, order, subtarget_, machine);
  }
  absl::Status Emit(const MachineCfg& machine, CodeOutput out) final {
    emitter_.Run(machine, subtarget_, out);
    if (!policy_.is_sandboxed()) return absl::OkStatus();
    return extras_.check_confinement(
        emitter_.trace(),
        ConfinementFacts{policy_.region_bits, policy_.table_size, selector_.incoming_bytes()});
  }

 protected:
  BackendOf(const Policy& policy, const Extras& extras, const Subtarget& subtarget,
            const Legality& legality)
      : policy_(policy), extras_(extras), subtarget_(subtarget), legality_(legality) {
    Check(extras.check_confinement != nullptr || !policy.is_sandboxed(),
          "a core target has no sandbox");
  }

  // Returns whether the features have changed, and so what is legal.
  bool Adopt(const Subtarget& subtarget) {
    return std::exchange(subtarget_, subtarget).features != subtarget.features;
  }

  const Policy policy_;
  const Extras extras_;
  Subtarget subtarget_;
  Legality legality_;
  Emitter emitter_{policy_, extras_.print};

 private:
  InstSelector selector_{policy_, extras_.select_builtin};
};

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_BACKEND_OF_H_
