// Makes the location lists, on a walk through the finished code.
//
// The walk says which state of the source each instruction has, and the ValueTracker where the
// values are. A variable is described again only when it is assigned, or a value of its own moves,
// and an inlined one only while the code is in its instance.

#ifndef FLOE_SRC_MACHINE_DEBUG_VARIABLE_RANGES_H_
#define FLOE_SRC_MACHINE_DEBUG_VARIABLE_RANGES_H_

#include <cstdint>
#include <span>
#include <utility>

#include "absl/functional/function_ref.h"
#include "src/code/function_debug_info.h"
#include "src/ir/debug_values.h"
#include "src/machine/debug/location_encoder.h"
#include "src/machine/debug/value_tracker.h"
#include "src/support/arena.h"

namespace floe {

class VariableRanges {
 public:
  // While the code is in SSA form.
  void TrackValues(MachineCfg& code) { tracker_.Run(code); }

  // Returns whether any variable moves, so that there is need of the walk.
  bool Start(const MachineCfg& code);
  std::span<const VariableLocations> Finish(uint32_t end_label, Arena& arena);

  // ----- The walk -----

  void EnterNode(NodeId node) { tracker_.Enter(node); }
  void MoveTo(Stamp stamp) {
    if (std::exchange(stamp_, stamp) != stamp) EnterStamp(stamp);
  }
  void MakeFrame();
  void RemoveFrame();
  void BeginCall() { tracker_.BeginCall(); }
  void Step(const MachineInst& inst) { tracker_.Step(inst); }
  // Begins and ends the ranges of what has changed. It asks for the point only if it needs one.
  void Record(absl::FunctionRef<CodePoint()> here) {
    if (!changed_.empty() || !tracker_.moved().empty()) RecordChanges(here);
  }

 private:
  // The fragments of one variable of the source.
  enum class GroupId : uint32_t {};
  enum class RangeId : uint32_t {};
  enum class WatchId : uint32_t {};

  struct Group {
    uint32_t first = 0;  // In fragments_.
    uint32_t size = 0;
    LocationId site = kNo<LocationId>;
    GroupId next_waiting = kNo<GroupId>;
    RangeId last = kNo<RangeId>;
    uint32_t num_ranges = 0;
    bool is_open = false;  // The last range has not ended.
    bool is_fixed = false;
    bool has_changed = false;  // It is in changed_, or waits for its instance.
  };
  struct Instance {
    GroupId waiting = kNo<GroupId>;
    bool is_entered = false;
  };
  struct Range {
    CodePoint begin;
    CodePoint end;
    uint32_t first_byte;
    uint32_t num_bytes;
    RangeId previous;
  };
  // A group that must be described again if some value moves.
  struct Watch {
    GroupId group;
    WatchId next;
  };

  void FormGroups();
  bool TryFixing(Group& group);
  std::span<const uint8_t> Describe(const Group& group);
  void EnterStamp(Stamp stamp);
  void EnterInstance(LocationId site);
  void Touch(GroupId group);
  void Notify(VReg vreg);
  void RecordChanges(absl::FunctionRef<CodePoint()> here);
  void Open(Group& group, CodePoint at, std::span<const uint8_t> description);

  const MachineCfg* code_ = nullptr;
  const DebugInfo* debug_ = nullptr;
  ValueTracker tracker_;
  LocationEncoder encoder_;
  StateWalker walker_;
  int64_t budget_ = 0;
  bool has_given_up_ = false;
  Stamp stamp_;
  LocationId site_ = kNo<LocationId>;
  IdVector<LocationId, Instance> instances_;

  Vector<VariableId> fragments_;
  IdVector<VariableId, GroupId> group_of_;
  IdVector<VariableId, bool> is_assigned_;
  IdVector<GroupId, Group> groups_;
  Vector<GroupId> changed_;
  IdVector<VReg, WatchId> first_watches_;
  IdVector<WatchId, Watch> watches_;
  IdVector<RangeId, Range> ranges_;
  Vector<uint8_t> bytes_;
};

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_DEBUG_VARIABLE_RANGES_H_
