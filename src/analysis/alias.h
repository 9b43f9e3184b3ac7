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
// Of a copy or a fill: what it writes if `operand` is 0, and what it reads if that is 1.
MemoryLocation LocateBlock(const Cfg& cfg, Inst inst, unsigned operand);
uint64_t BytesOf(const Cfg& cfg, Type type);

// Whether any bytes at all are a value of it, which a load and a store leave as they are.
inline bool FillsItsBytes(Type type) {
  const Type lane = type.lane();
  return !type.is_aggregate() &&
         (lane.is_int() ? lane.bits() % 8 == 0 : lane == kF32 || lane == kF64);
}

inline bool IsPlainCopyOrFill(Inst inst) {
  return (inst.op() == Op::kMemCopy || inst.op() == Op::kMemMove || inst.op() == Op::kMemSet) &&
         inst.access().is_plain();
}

// Whether their offsets count from the same address.
bool ShareAnchor(const Cfg& cfg, const MemoryLocation& x, const MemoryLocation& y);
// Whether all of `inner` is known to lie within `outer`.
bool Covers(const Cfg& cfg, const MemoryLocation& outer, const MemoryLocation& inner);
bool MayAlias(const Cfg& cfg, const MemoryLocation& x, const MemoryLocation& y);

// Whether the instruction may change what some load gives, or what one of the location does.
bool MayWrite(const Cfg& cfg, Inst inst);
bool MayWrite(const Cfg& cfg, Inst inst, const MemoryLocation& location);
// Whether it may read the location, or hand control to code that may.
bool MayRead(const Cfg& cfg, Inst inst, const MemoryLocation& location);

// Whether it is a call that does nothing but compute its result, perhaps from memory.
bool IsRemovable(const Cfg& cfg, Inst inst);
// Whether it is such a call that reads no memory. It may still fault where it didn't run.
bool IsPureCall(const Cfg& cfg, Inst inst);

bool IsNonNull(const Cfg& cfg, Value address);
// Whether a load can't fault, wherever it stands. A store may.
bool IsDereferenceable(const Cfg& cfg, const MemoryLocation& location);
// The constant that holds the location, if its contents are sure. Otherwise null.
const Global* ConstantAt(const Cfg& cfg, const MemoryLocation& location);
// Of a location that is dereferenceable.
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

// A private slot's address never escapes, so only the accesses that name it can reach it. An
// uncaptured slot or parameter may also be passed to callees that keep no copy of its address. The
// queries above believe the marks, which hold until a pass gives such an address a new kind of use.
class MarkPrivateSlots {
 public:
  void Run(Cfg& cfg, const BlockOrder& order);

 private:
  IdVector<Value, Value> objects_;  // The slot or parameter that each value points into.
};

}  // namespace floe

#endif  // FLOE_SRC_ANALYSIS_ALIAS_H_
