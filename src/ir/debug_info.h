// What a debugger may know of one function: side tables that exist only if its producer gave any.
//
// Each instruction has a stamp: a location, and a state that says what every variable is at that
// point of the source. The stamp goes wherever its instruction does, as a JIT's frame state does.
// So a pass may drop, merge or reorder nodes without losing an assignment, and nothing here is a
// use.
//
// The states form a tree, in which each adds one assignment to its parent.

#ifndef FLOE_SRC_IR_DEBUG_INFO_H_
#define FLOE_SRC_IR_DEBUG_INFO_H_

#include <cstdint>
#include <utility>

#include "src/ir/inst.h"
#include "src/ir/source_location.h"
#include "src/support/id.h"

namespace floe {

enum class VariableId : uint32_t {};
enum class StateId : uint32_t { kRoot };  // In that one, nothing has been assigned.

struct Stamp {
  bool operator==(const Stamp&) const = default;

  LocationId location = kNo<LocationId>;
  StateId state = StateId::kRoot;
};

// A variable of the source, or a fragment of one. Fragments that overlap never have values at once.
struct DebugVariable {
  MetadataId metadata;
  LocationId inlined_at = kNo<LocationId>;
  uint32_t offset_bits = 0;
  uint32_t size_bits = 0;   // 0 for all of a variable of unknown size.
  uint32_t whole_bits = 0;  // Of the variable.
  Value home = kNo<Value>;  // What it is where nothing has been assigned to it.
  bool stays_home = false;  // Its assignments only say where its slot's life begins and ends.
};

struct DebugAssignment {
  StateId parent = kNo<StateId>;  // It has a lower id.
  VariableId variable = kNo<VariableId>;
  Value value = kNo<Value>;  // None if the variable is optimised out.
};

struct DebugInfo {
  void Clear() {
    locations.Clear();
    stamps.Clear();
    variables.Clear();
    states.Assign(1, {});
    ghosts.clear();
    stale_addresses.clear();
    stand_ins.clear();
  }

  Stamp StampOf(Value value) const {
    return IndexOf(value) < stamps.size() ? stamps[value] : Stamp();
  }
  void SetStamp(Value value, Stamp stamp) {
    while (stamps.size() <= IndexOf(value)) stamps.Add({});
    stamps[value] = stamp;
  }

  // A ghost is an instruction that only a debugger evaluates. Its operands are the function's
  // values, or ghosts. Two operations have a meaning of their own:
  //
  //   kLoad of type void   The object at that address, whatever its size.
  //   kFromWords a, b, c   The first c bits are a's, and the rest are b's. Either may be none.
  static bool IsGhost(Value value) { return IndexOf(value) >= kFirstGhost; }
  Value AddGhost(Inst inst) {
    ghosts.push_back(inst);
    return Value{static_cast<uint32_t>(kFirstGhost + ghosts.size() - 1)};
  }
  Inst& ghost(Value value) { return ghosts[IndexOf(value) - kFirstGhost]; }
  Inst ghost(Value value) const { return ghosts[IndexOf(value) - kFirstGhost]; }

  static constexpr uint32_t kFirstGhost = uint32_t{1} << 31;

  MetadataId subprogram = kNo<MetadataId>;
  IdVector<LocationId, SourceLocation> locations;
  IdVector<Value, Stamp> stamps;  // It may end before the last value.
  IdVector<VariableId, DebugVariable> variables;
  IdVector<StateId, DebugAssignment> states;
  Vector<Inst> ghosts;

  // ----- What a pass leaves for the VariableUpdater -----

  Vector<Value> stale_addresses;  // Of the stores that it has dropped.
  // Each is a value, and a slot that holds it wherever its definition has ceased to dominate.
  Vector<std::pair<Value, Value>> stand_ins;
};

}  // namespace floe

#endif  // FLOE_SRC_IR_DEBUG_INFO_H_
