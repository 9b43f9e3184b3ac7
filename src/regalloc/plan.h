// The allocation policy: which register each long-lived value should call home.
//
// Bundles are taken in order of how much a register would save for each position that it is held,
// so a value is never turned out for a cheaper one. A bundle that finds no register for its whole
// life is split: it asks again for each loop that uses it, and then for the loops inside those.
// Constants ask only for loops, which hoists them.
//
// Values that stay inside a node and cross no call get no home. The plan only leaves room for them.
//
// A plan is advice. The Assigner makes correct code from any plan, the empty one included, and it
// splits further where it must: around a call that clobbers a home, or under local pressure.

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

  Reg HomeAt(VReg vreg, uint32_t position) const {
    const Home& home = homes_[vreg];
    return home.num_pieces == 0 ? home.reg : PieceAt(home, position);
  }
  // The registers that are spoken for at some position in the range.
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

  // The constants that have a home in some loop that starts at this block.
  template <typename Visitor>
  void ForEachHoisted(uint32_t block, Visitor visit) const {
    for (uint32_t i = hoisted_[block]; i != kNoPiece; i = pieces_[i].next_hoisted) {
      visit(pieces_[i].leader);
    }
  }

 private:
  static constexpr uint32_t kNoPiece = ~uint32_t{0};

  struct Home {
    Reg reg = kNo<Reg>;
    uint32_t first_piece = 0;
    uint32_t num_pieces = 0;
  };
  // A home for the length of one loop.
  struct Piece {
    VReg leader;
    Range range;
    Reg reg;
    uint32_t header;  // The loop's first block.
    uint32_t next_hoisted = kNoPiece;
  };
  // A bundle's bid for a register, for one loop or (with none) for all its life.
  struct Request {
    VReg leader;
    LoopId loop;
    float uses;   // What it would cost to read the value from memory at each use,
    float defs;   // and to write it there at each definition.
    float calls;  // The frequency of the calls that it crosses.
  };

  Reg PieceAt(const Home& home, uint32_t position) const;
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

  IdVector<VReg, Home> homes_;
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
  Vector<Request> makeshifts_;       // Given a register that their calls clobber.
  IdVector<LoopId, float> entries_;  // How often each loop is entered at its header.
  IdVector<LoopId, Request> splits_;
  Vector<LoopId> split_loops_;
};

}  // namespace floe

#endif  // FLOE_SRC_REGALLOC_PLAN_H_
