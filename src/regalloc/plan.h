// The allocation policy: plans a register for each long live range.
//
// Bundles are taken in order of how much a register would save for each position that it is held,
// so a value is never evicted for a cheaper one. A bundle that finds no register for its whole live
// range is split: it asks again for each loop that uses it, and then for the loops inside those.
// Constants ask only for loops, which hoists them.
//
// No register is planned for a value that stays inside a node and crosses no call. The plan only
// leaves room for those.
//
// A plan is advice. The Assigner makes correct code from any plan, the empty one included, and it
// splits further where it must: around a call that clobbers a planned register, or under local
// pressure.

#ifndef FLOE_SRC_REGALLOC_PLAN_H_
#define FLOE_SRC_REGALLOC_PLAN_H_

#include <algorithm>
#include <cstdint>
#include <span>

#include "src/analysis/block_order.h"
#include "src/analysis/frequencies.h"
#include "src/machine/ir/machine_cfg.h"
#include "src/regalloc/bundles.h"
#include "src/regalloc/intervals.h"
#include "src/regalloc/occupancy.h"
#include "src/support/id.h"

namespace floe {

class RegisterPlan {
 public:
  // Leaves the plan empty.
  void Reset(const MachineCfg& code, const BlockOrder& order, const Intervals& intervals,
             const Bundles& bundles);
  void Make(const Frequencies& frequencies);

  Reg PlannedAt(VReg vreg, uint32_t position) const {
    const Choice& choice = choices_[vreg];
    return choice.num_pieces == 0 ? choice.reg : PieceAt(choice, position);
  }
  // The registers that are planned or reserved at some position in the range.
  Units TakenDuring(Range range) const {
    Units taken = 0;
    const uint32_t end = std::min<uint32_t>(range.to, taken_.size());
    for (uint32_t position = range.from; position < end; ++position) taken |= taken_[position];
    return taken;
  }
  // The callee-saved registers that the prologue has to save anyway.
  Units saved() const { return saved_; }
  // The summed frequency of the calls that a value with this range lives across.
  float CallsAcross(Range range) const {
    return range.to > range.from + 1 ? calls_before_[range.to] - calls_before_[range.from + 1] : 0;
  }
  Range RangeOf(LoopId loop) const;

  // The constants that have a planned register in some loop that starts at this block.
  template <typename Visitor>
  void ForEachHoisted(uint32_t block, Visitor visit) const {
    for (uint32_t i = hoisted_[block]; i != kNoPiece; i = pieces_[i].next_hoisted) {
      visit(pieces_[i].leader);
    }
  }

 private:
  static constexpr uint32_t kNoPiece = ~uint32_t{0};

  struct Choice {
    Reg reg = kNo<Reg>;
    uint32_t first_piece = 0;
    uint32_t num_pieces = 0;
  };
  // A planned register for the part of a live range that lies in one loop.
  struct Piece {
    VReg leader;
    Range range;
    Reg reg;
    uint32_t header;  // The loop's first block.
    uint32_t next_hoisted = kNoPiece;
  };
  // A bundle asks for a register: for one loop, or (with none) for its whole live range.
  struct Request {
    VReg leader;
    LoopId loop;
    float uses;   // What it would cost to read the value from memory at each use,
    float defs;   // and to write it there at each definition.
    float calls;  // The frequency of the calls that it crosses.
  };

  Reg PieceAt(const Choice& choice, uint32_t position) const;
  void MeasureRoom();
  void NoteConstraints();
  void WeighEntries();
  void GatherRequests();
  void Submit(Request request);
  void Decide(const Request& request);
  void Reconsider(const Request& request);
  void SplitAtLoops(VReg leader, LoopId parent);
  void Select(const Request& request);
  Reg Choose(const Request& request, Units candidates);
  Reg ChooseCalleeSaved(const Request& request, Units free, float gain);
  void Grant(const Request& request, Reg reg);
  void SortPieces();
  Occupancy::Demand DemandOf(VReg vreg) const { return demands_[(*code_)[vreg].reg_class]; }
  template <typename Visitor>
  void ForEachRange(const Request& request, Visitor visit) const;

  const MachineCfg* code_ = nullptr;
  const RegisterFile* registers_ = nullptr;
  const BlockOrder* order_ = nullptr;
  const Frequencies* frequencies_ = nullptr;
  const Intervals* intervals_ = nullptr;
  const Bundles* bundles_ = nullptr;

  IdVector<VReg, Choice> choices_;
  Vector<Piece> pieces_;      // Once the plan is made, by leader and then by position.
  Vector<uint32_t> hoisted_;  // For each block, a chain of pieces.
  Units saved_ = 0;

  Occupancy occupancy_;
  IdVector<RegClass, Occupancy::Demand> demands_;
  // For each position.
  Vector<Units> taken_;
  Vector<double> calls_before_;

  int64_t budget_ = 0;  // The steps that the requests have left.
  Vector<Request> requests_;
  Vector<uint64_t> queue_;           // A heap of priorities, each over an index into requests_.
  Vector<Request> caller_saved_;     // Given a register that their calls clobber.
  IdVector<LoopId, float> entries_;  // How often each loop is entered at its header.
  IdVector<LoopId, Request> splits_;
  Vector<LoopId> split_loops_;
};

}  // namespace floe

#endif  // FLOE_SRC_REGALLOC_PLAN_H_
