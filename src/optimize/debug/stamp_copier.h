// Gives copies of instructions the stamps of their originals, in terms of the copies' own values.
//
// States are copied as they are asked for, and keep the source's values until Settle. By then the
// values have their copies, and no value has been copied for a variable's sake.

#ifndef FLOE_SRC_OPTIMIZE_DEBUG_STAMP_COPIER_H_
#define FLOE_SRC_OPTIMIZE_DEBUG_STAMP_COPIER_H_

#include <cstdint>
#include <optional>

#include "absl/functional/function_ref.h"
#include "src/ir/cfg.h"
#include "src/ir/debug_info.h"

namespace floe {

class StampCopier {
 public:
  // Gives a value's copy, or none if it has not been copied.
  using ValueMap = absl::FunctionRef<Value(Value)>;

  // For a whole function, or for a callee that is inlined at `call`. `target` has debug
  // information.
  void Start(const Cfg& source, Cfg& target, std::optional<Stamp> call);
  // For nodes that are copied within their function. They are reached in the state of `entry`.
  void StartWithin(Cfg& cfg, Value entry);

  Stamp Copy(Value original);
  void Copy(Value original, Value copy) { target_->SetStamp(copy, Copy(original)); }
  // For what belongs to no instruction of the source.
  Stamp base() const { return {kNo<LocationId>, call_.state}; }
  void Settle(ValueMap map);
  // Comes last, after Start.
  void Finish(ValueMap map);

  // For a loop that is copied several times. The states since the mark will be copied again.
  uint32_t Mark() const { return copied_.size(); }
  void Repeat(uint32_t mark, ValueMap map);

 private:
  LocationId CopyLocation(LocationId location);
  VariableId CopyVariable(VariableId variable);
  StateId CopyState(StateId state);
  Value Translate(Value value, ValueMap map);

  const Cfg* source_cfg_ = nullptr;
  const DebugInfo* source_ = nullptr;
  DebugInfo* target_ = nullptr;
  Stamp call_;
  bool copies_variables_ = false;
  StateId outside_ = StateId::kRoot;  // Within a function: this and its ancestors are not copied.

  IdVector<LocationId, LocationId> locations_;
  IdVector<VariableId, VariableId> variables_;
  IdVector<StateId, StateId> states_;  // Each is none, unless it is in copied_.
  Vector<StateId> copied_;
  uint32_t num_settled_ = 0;
  Vector<LocationId> location_path_;
};

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_DEBUG_STAMP_COPIER_H_
