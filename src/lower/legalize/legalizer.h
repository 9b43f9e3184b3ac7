// Rewrites a function so that it holds only the types and operations that a target's selector
// accepts. builder.h says how illegal values are held, and lowerings.h who lowers what.

#ifndef FLOE_SRC_LOWER_LEGALIZE_LEGALIZER_H_
#define FLOE_SRC_LOWER_LEGALIZE_LEGALIZER_H_

#include <cstdint>

#include "absl/status/status.h"
#include "src/ir/cfg.h"
#include "src/ir/legality.h"
#include "src/support/id.h"

namespace floe {

// A thread keeps one, and with it its storage.
class Legalizer {
 public:
  // May add nodes, slots and parameters, and leaves unused pure instructions behind. After a
  // refusal, the Cfg is fit only for Reset.
  absl::Status Run(Cfg& cfg, const Legality& legality);

 private:
  void OrderNodes(Cfg& cfg);

  Vector<uint8_t> illegal_;  // For each Value.
  Vector<uint8_t> reached_;  // For each node.
  Vector<NodeId> order_;
};

}  // namespace floe

#endif  // FLOE_SRC_LOWER_LEGALIZE_LEGALIZER_H_
