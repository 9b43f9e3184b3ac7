// Calls a function's hooks, as -finstrument-functions and -pg ask: one first of all, and the other
// before each return. Neither is called as an exception passes.

#ifndef FLOE_SRC_LOWER_CALL_HOOKS_H_
#define FLOE_SRC_LOWER_CALL_HOOKS_H_

#include "src/ir/cfg.h"
#include "src/ir/instrumentation.h"

namespace floe {

// `phase` is one of Instrumentation's two sets of hooks.
inline bool HasHooks(const Cfg& cfg, Hooks Instrumentation::* phase) {
  const Instrumentation* wanted = cfg.attributes().instrumentation;
  return wanted != nullptr && (wanted->*phase).any();
}

void CallHooks(Cfg& cfg, Hooks Instrumentation::* phase);

}  // namespace floe

#endif  // FLOE_SRC_LOWER_CALL_HOOKS_H_
