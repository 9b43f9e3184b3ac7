// Says whether two accesses of the IR can touch the same bytes.
//
// An address points into the object that its chain of kOffset and kIndex starts from. Any other
// operation hides the object, and counts as an escape of it.

#ifndef FLOE_SRC_ANALYSIS_ALIAS_H_
#define FLOE_SRC_ANALYSIS_ALIAS_H_

#include <cstdint>

#include "src/analysis/block_order.h"
#include "src/ir/cfg.h"

namespace floe {

// `bytes` bytes at `anchor + offset`, within `object`.
struct MemoryLocation {
  static constexpr uint64_t kUnknownSize = uint64_t{1} << 40;

  Value anchor;
  int64_t offset;
  uint64_t bytes;
  Value object;  // None if the chain is too long to follow.
  const AliasTag* tag = nullptr;
};

MemoryLocation Locate(const Cfg& cfg, Value address, uint64_t bytes);
// Of a kLoad or a kStore.
MemoryLocation Locate(const Cfg& cfg, Inst access);
uint64_t BytesOf(const Cfg& cfg, Type type);

// Whether any bytes at all are a value of it, which a load and a store leave as they are.
inline bool FillsItsBytes(Type type) {
  const Type lane = type.lane();
  return !type.is_aggregate() &&
         (lane.is_int() ? lane.bits() % 8 == 0 : lane == kF32 || lane == kF64);
}

// Whether their offsets count from the same address.
bool ShareAnchor(const Cfg& cfg, const MemoryLocation& x, const MemoryLocation& y);
bool MayAlias(const Cfg& cfg, const MemoryLocation& x, const MemoryLocation& y);

// Whether the instruction may change what some load gives, or what one of the location does.
bool MayWrite(const Cfg& cfg, Inst inst);
bool MayWrite(const Cfg& cfg, Inst inst, const MemoryLocation& location);

// Whether a load can't fault, wherever it stands.
bool IsDereferenceable(const Cfg& cfg, const MemoryLocation& location);
// Of a location that is.
unsigned AlignLog2Of(const Cfg& cfg, const MemoryLocation& location);

// Calls `visit` with each operand whose value the instruction may keep or pass on.
template <typename Visitor>
void ForEachEscapingOperand(const Cfg& cfg, Inst inst, Visitor visit) {
  switch (inst.op()) {
    case Op::kOffset:
    case Op::kLifetime: return;
    case Op::kIndex: return visit(inst.b());
    case Op::kLoad:
    case Op::kStore:
      if (!inst.access().is_plain()) break;
      if (inst.op() == Op::kStore) visit(inst.b());
      return;
    case Op::kMemCopy:
    case Op::kMemMove:
    case Op::kMemSet:
      if (!inst.access().is_plain()) break;
      return visit(cfg.list(inst.list())[2]);
    default: break;
  }
  cfg.ForEachOperand(inst, visit);
}

// A private slot's address never escapes, so only the accesses that name it can reach it. The
// queries above believe the marks, which hold until a pass gives such an address a new kind of use.
class MarkPrivateSlots {
 public:
  void Run(Cfg& cfg, const BlockOrder& order);

 private:
  IdVector<Value, SlotId> slots_;  // That each value points into.
};

}  // namespace floe

#endif  // FLOE_SRC_ANALYSIS_ALIAS_H_
