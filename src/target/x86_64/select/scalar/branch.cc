#include "src/target/x86_64/select/scalar/branch.h"

#include <cstdint>
#include <optional>

#include "src/target/x86_64/select/memory/address.h"
#include "src/target/x86_64/select/scalar/condition.h"

namespace floe::x86_64 {
namespace {

// Emits the increments of a loop's counters just before the terminator, and before `comparison` if
// the terminator is going to make one.
// LLVM puts the increment of `*p++` before the access, where it would need a second register.
void SinkIncrements(Context& s, Value comparison) {
  if (!s.policy().optimize || !s.EndsIteration()) return;
  constexpr uint32_t kWindow = 24;
  const auto is_read_within = [&](Value increment, uint32_t distance) {
    bool is_read = false;
    while (--distance > 0 && !is_read) {
      if (s.Preceding(distance) == comparison) continue;
      s.cfg().ForEachOperand(s.At(s.Preceding(distance)),
                             [&](Value used) { is_read |= used == increment; });
    }
    return is_read;
  };
  const auto emit = [&](Value increment) {
    const Inst inst = s.At(increment);
    s.Emit(kAddRI, SizeFor(inst.type()), {s.TakeOver(increment), s.Use(inst.a())},
           inst.op() == Op::kOffset ? inst.b<int32_t>() : *s.AsImmediate(inst.b()));
  };

  // The one that is compared goes last, as its flags may do for the comparison's.
  Value compared = kNo<Value>;
  for (uint32_t distance = 1; distance <= kWindow; ++distance) {
    const Value value = s.Preceding(distance);
    if (value == kNo<Value>) break;
    const Inst inst = s.At(value);
    const bool is_increment =
        s.facts(value).feeds_phi && s.AwaitsCode(value) &&
        (inst.op() == Op::kOffset || (inst.op() == Op::kAdd && s.AsImmediate(inst.b()))) &&
        s.At(inst.a()).op() == Op::kPhi;
    if (!is_increment || is_read_within(value, distance)) continue;
    if (comparison != kNo<Value> && s.At(comparison).a() == value) {
      compared = value;
    } else {
      emit(value);
    }
  }
  if (compared != kNo<Value>) emit(compared);
}

}  // namespace

void SelectTerminator(Context& s, Value value) {
  const Inst inst = s.At(value);
  switch (inst.op()) {
    case Op::kJump: SinkIncrements(s, kNo<Value>); [[fallthrough]];
    case Op::kInvoke: s.Emit(Opcode::kJump, 0); return;
    case Op::kUnreachable: s.Emit(kUnreachable, 0); return;
    case Op::kIndirectJump:
      if (const std::optional<Memory> memory = FoldLoad(s, inst.a())) {
        s.Emit(kJmpM, 8, {}, *memory);
      } else {
        s.Emit(kJmpR, 8, {s.Use(inst.a())});
      }
      return;
    case Op::kBranch: {
      SinkIncrements(s, s.IsFoldable(inst.a(), Op::kICmp) ? inst.a() : kNo<Value>);
      const Condition condition = SetFlags(s, inst.a(), true);
      s.Emit(kBranch, 0).condition = IndexOf(condition);
      return;
    }
    case Op::kJumpTable: {
      if (s.policy().is_sandboxed()) {
        s.Emit(kTableJump, 8, {s.NewGpr(8), s.NewGpr(8), s.Use(inst.a())});
        return;
      }
      const VReg table =
          s.AddressConstant(Memory::At(Anchor::kTable, IndexOf(s.node()), 0, MemorySpace::kPool));
      Memory entry = Memory::At(table).Indexed(s.Use(inst.a()), 4);
      entry.address.space = MemorySpace::kPool;
      const VReg offset = s.NewGpr(8);
      s.Emit(kMovsx32RM, 8, {offset}, entry);
      // The table is read-only, so its targets need no marks.
      s.Emit(s.cfg().module().flags.tracks_branches ? kNotrackJmpR : kJmpR, 8,
             {s.Compute(kAddRR, 8, offset, table)});
      return;
    }
    default: s.Refuse(CannotSelect(s.cfg(), inst));
  }
}

}  // namespace floe::x86_64
