// Tells which memory accesses can't touch the same bytes.
//
// Two accesses are apart if they count from the same place and their ranges don't meet, or if they
// point into different objects: stack slots, globals and noalias arguments. The object comes from
// the IR value that the base register holds.

#ifndef FLOE_SRC_SCHEDULE_ALIAS_H_
#define FLOE_SRC_SCHEDULE_ALIAS_H_

#include <cstdint>

#include "src/machine/ir/machine_cfg.h"
#include "src/support/id.h"

namespace floe {

struct MemoryObject {
  enum class Kind : uint8_t {
    kUnknown,
    kParameter,  // It may be any object but this function's own.
    kGlobal,
    kNoAliasParameter,
    kSlot,
    kStackArguments,
    kSpillSlot,  // No pointer leads there.
    kReadOnly,
    kPending,  // Of a phi, while its arguments are being looked at.
  };

  bool operator==(const MemoryObject&) const = default;

  Kind kind = Kind::kUnknown;
  uint32_t id = 0;
};

struct Location {
  // What the offset counts from.
  struct Origin {
    bool operator==(const Origin&) const = default;

    Anchor anchor = Anchor::kNone;
    uint8_t scale = 0;
    uint32_t id = 0;  // The anchor's.
    Value base_value = kNo<Value>;
    VReg base = kNo<VReg>;  // Only if it holds no value of the IR.
    VReg index = kNo<VReg>;
  };

  MemoryObject object;
  Origin origin;
  uint32_t offset = 0;  // It wraps.
  uint32_t bytes = 0;   // 0 if nothing is known.
};

bool MayAlias(const Location& a, const Location& b);

class AliasAnalysis {
 public:
  void Reset(const MachineCfg& code) {
    code_ = &code;
    phis_.Clear();
  }

  // For an instruction that has an address.
  Location Locate(const MachineInst& inst);

 private:
  MemoryObject ObjectAt(const Address& address) const;
  MemoryObject ObjectOfGlobal(GlobalId id) const;
  MemoryObject ObjectOf(Value pointer);
  void TracePhis();

  const MachineCfg* code_ = nullptr;
  IdVector<Value, MemoryObject> phis_;  // Empty until a pointer leads to one.
};

}  // namespace floe

#endif  // FLOE_SRC_SCHEDULE_ALIAS_H_
