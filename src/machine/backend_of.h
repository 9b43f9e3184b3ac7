// The back end that a target's selector and emitter make together.
//
// A target derives from it and supplies SetSubtarget and its passes. Its namespace also has the
// sandbox's check, CheckConfinement, which takes the emitter's trace.

#ifndef FLOE_SRC_MACHINE_BACKEND_OF_H_
#define FLOE_SRC_MACHINE_BACKEND_OF_H_

#include <span>
#include <utility>

#include "absl/status/status.h"
#include "src/ir/legality.h"
#include "src/machine/confinement.h"
#include "src/machine/policy.h"
#include "src/machine/subtarget.h"
#include "src/machine/target.h"

namespace floe {

template <typename InstSelector, typename Emitter>
class BackendOf : public Backend {
 public:
  const Subtarget& subtarget() const final { return subtarget_; }
  const Legality& legality() const final { return legality_; }

  absl::Status Select(Cfg& cfg, const BlockOrder& order, MachineCfg& machine) final {
    return selector_.Run(cfg, order, subtarget_, machine);
  }
  absl::Status Emit(const MachineCfg& machine, CodeOutput out) final {
    emitter_.Run(machine, subtarget_, out);
    if (!policy_.is_sandboxed()) return absl::OkStatus();
    return CheckConfinement(
        emitter_.trace(),
        ConfinementFacts{policy_.region_bits, policy_.table_size, selector_.incoming_bytes()});
  }

 protected:
  BackendOf(const Policy& policy, const Subtarget& subtarget, const Legality& legality)
      : policy_(policy), subtarget_(subtarget), legality_(legality) {}

  // Returns whether the features have changed, and so what is legal.
  bool Adopt(const Subtarget& subtarget) {
    return std::exchange(subtarget_, subtarget).features != subtarget.features;
  }

  const Policy policy_;
  Subtarget subtarget_;
  Legality legality_;
  Emitter emitter_{policy_};

 private:
  InstSelector selector_{policy_};
};

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_BACKEND_OF_H_
