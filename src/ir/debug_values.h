// What the owners of debug information share: reading and rewriting what variables are.

#ifndef FLOE_SRC_IR_DEBUG_VALUES_H_
#define FLOE_SRC_IR_DEBUG_VALUES_H_

#include <cstdint>
#include <optional>
#include <utility>

#include "absl/functional/function_ref.h"
#include "src/ir/cfg.h"
#include "src/ir/debug_info.h"

namespace floe {

// Past this many operations, a variable is optimised out.
inline constexpr int kMaxDebugOperations = 256;

// These take ghosts too, and the second none.
inline Inst DebugInstOf(const Cfg& cfg, Value value) {
  return DebugInfo::IsGhost(value) ? cfg.debug()->ghost(value) : cfg[value];
}
inline Value DebugResolve(const Cfg& cfg, Value value) {
  return DebugInfo::IsGhost(value) ? value : cfg.Resolve(value);
}

// Whether a debugger could work out an instruction of the function's from its operands.
bool IsSalvageable(Inst inst);

// For a pass that deletes a store, or puts it off. The variable there no longer has the values that
// the source gives it.
inline void NoteDroppedStore(Cfg& cfg, Value address) {
  if (cfg.debug() != nullptr && address != kNo<Value>)
    cfg.debug()->stale_addresses.push_back(address);
}

// For instructions that each do the work of several turns of a loop: all from `first` on. They keep
// their lines, but no variable has one value there.
void ForgetStates(Cfg& cfg, uint32_t first);

// An address as a base, and the sum of the constant offsets from that.
std::pair<Value, int64_t> SplitDebugAddress(const Cfg& cfg, Value address);

// Gives one of `source`'s values or ghosts as one of `target`'s, which may be its own. `map` is
// asked about each part. Where it has no answer, that part is made again from its operands.
Value TranslateDebugValue(const Cfg& source, DebugInfo& target, Value value,
                          absl::FunctionRef<std::optional<Value>(Value)> map);

// Knows each variable's last assignment in one state at a time. A move costs the distance between
// the two states in their tree.
class StateWalker {
 public:
  void Reset(const DebugInfo& debug) {
    debug_ = &debug;
    at_ = StateId::kRoot;
    last_.Assign(debug.variables.size(), StateId::kRoot);
    overridden_.Resize(debug.states.size());
    num_steps_ = 0;
  }

  StateId state() const { return at_; }
  // The root, if there has been none.
  StateId last_assignment(VariableId variable) const { return last_[variable]; }
  Value ValueOf(VariableId variable) const {
    return last_[variable] == StateId::kRoot ? debug_->variables[variable].home
                                             : debug_->states[last_[variable]].value;
  }
  // Whether the moves have taken more than linear time, in a function of this size.
  bool IsExhausted(uint64_t size) const {
    return num_steps_ > kStepsForEach * (size + debug_->states.size());
  }

  // Calls `visit` with each variable that may have changed.
  void MoveTo(StateId state, auto visit) {
    const StateId goal = state;
    for (; at_ != state; ++num_steps_) {
      if (at_ < state) {
        path_.push_back(std::exchange(state, debug_->states[state].parent));
        continue;
      }
      const DebugAssignment& undone = debug_->states[at_];
      last_[undone.variable] = overridden_[at_];
      visit(undone.variable);
      at_ = undone.parent;
    }
    while (!path_.empty()) {
      const StateId next = path_.pop_back_val();
      const VariableId variable = debug_->states[next].variable;
      overridden_[next] = std::exchange(last_[variable], next);
      visit(variable);
    }
    at_ = goal;
  }
  void MoveTo(StateId state) {
    MoveTo(state, [](VariableId) {});
  }

 private:
  static constexpr uint64_t kStepsForEach = 256;

  const DebugInfo* debug_ = nullptr;
  StateId at_ = StateId::kRoot;
  IdVector<VariableId, StateId> last_;
  IdVector<StateId, StateId> overridden_;
  Vector<StateId> path_;
  uint64_t num_steps_ = 0;
};

}  // namespace floe

#endif  // FLOE_SRC_IR_DEBUG_VALUES_H_
