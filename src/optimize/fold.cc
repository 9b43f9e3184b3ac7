// One forward pass that tidies what alloca promotion and the reader's address arithmetic leave.
//
// Most input is optimised already, so the pass is built to find nothing, quickly: it needs no
// analysis, takes the nodes as they are numbered, and finds repeats in a direct-mapped table that
// forgets on a collision. No rule looks through a freeze or gives undef as its result.

#include "src/optimize/fold.h"

#include <algorithm>
#include <optional>

#include "src/ir/constant_folder.h"

namespace floe {
namespace {

using enum Op;

// The rules below give the value to use instead, or this.
constexpr Value kKeep = kNo<Value>;

// C widens each truth to an int, only to test it again.
Value FoldRetest(const Cfg& cfg, Inst comparison) {
  const Inst x = cfg[comparison.a()];
  const bool retests = x.op() == kZExt && cfg.AsConst(comparison.b()) == 0 &&
                       comparison.c<IntPredicate>() == IntPredicate::kNe &&
                       cfg.type(cfg.Resolve(x.a())) == kI1;
  return retests ? x.a() : kKeep;
}

// A scalar that has one definite value anyway is better left in the selector's sight. A byte in
// memory need not be a valid i1.
Value FoldFreeze(Cfg& cfg, Inst inst) {
  const bool is_compound = inst.type().is_vector() || inst.type().is_aggregate();
  switch (cfg[inst.a()].op()) {
    case kUndef: return cfg.Zero(inst.type());
    case kLoad: return inst.type() == kI1 || is_compound ? kKeep : inst.a();
    case kConst:
    case kParam:
    case kCall:
    case kICmp:
    case kFCmp: return is_compound ? kKeep : inst.a();
    default: return kKeep;
  }
}

// Turns a constant index into an offset.
Value FoldIndex(const Cfg& cfg, Inst& inst) {
  const std::optional<int64_t> index = cfg.AsConst(inst.b());
  if (!index || !FitsSigned(*index, 32)) return kKeep;
  const int64_t offset = *index * inst.c<int32_t>();
  if (FitsSigned(offset, 32))
    inst = {kOffset, inst.type(), inst.a(), static_cast<uint32_t>(offset)};
  return offset == 0 ? inst.a() : kKeep;
}

Value Simplify(Cfg& cfg, Value value) {
  const Inst inst = cfg[value];
  if (inst.op() == kFreeze) return FoldFreeze(cfg, inst);
  if (inst.op() == kIndex) return FoldIndex(cfg, cfg[value]);
  const Value folded = FoldConstants(cfg, inst);
  return folded == kKeep && inst.op() == kICmp ? FoldRetest(cfg, inst) : folded;
}

void FoldBranch(Cfg& cfg, NodeId node, Value terminator) {
  const std::optional<int64_t> constant = cfg.AsConst(cfg.Resolve(cfg[terminator].a()));
  if (!constant) return;
  const Edge taken = cfg.edge(cfg.edges(node)[TakenEdge(cfg, cfg[terminator], *constant)]);
  cfg[terminator] = {kJump, kVoid};
  cfg.ClearEdges(node);
  cfg.AddEdge({.from = node, .to = taken.to, .args = taken.args});
}

// Equal constants need not be one Value, so these two look inside floating operands.
uint32_t HashOperand(const Cfg& cfg, Value value) {
  return cfg[value].is_floating() ? ~cfg[value].a<uint32_t>() : IndexOf(value);
}

bool AreEqual(const Cfg& cfg, Inst x, Inst y) {
  for (unsigned i = 0; i < x.info().num_fixed() && x.op() == y.op(); ++i) {
    if (cfg.AreSame(x.operand(i), y.operand(i))) x.set_field(i, y.operand(i));
  }
  return x == y;
}

}  // namespace

[[gnu::always_inline]] inline Value Fold::FindRepeat(const Cfg& cfg, Value value) {
  constexpr uint32_t kGoldenRatio = 0x9e3779b1;
  const Inst inst = cfg[value];
  const uint32_t second =
      inst.info().num_fixed() > 1 ? HashOperand(cfg, inst.b()) : inst.b<uint32_t>();
  const uint32_t hash = (HashOperand(cfg, inst.a()) * kGoldenRatio + second) * kGoldenRatio +
                        (IndexOf(inst.op()) << 8) + inst.c<uint32_t>();
  Entry& entry = table_[hash * kGoldenRatio >> (32 - kTableBits)];
  if (entry.epoch == epoch_ && AreEqual(cfg, inst, cfg[entry.value])) return entry.value;
  entry = {value, epoch_};
  return kKeep;
}

[[gnu::always_inline]] inline void Fold::FoldPure(Cfg& cfg, Value value) {
  Inst& inst = cfg[value];
  const unsigned num_operands = inst.info().num_fixed();
  for (unsigned i = 0; i < num_operands; ++i) {
    if (cfg[inst.operand(i)].op() == kCopy) inst.set_field(i, cfg.Resolve(inst.operand(i)));
  }
  if (num_operands == 2) OrderOperands(cfg, inst);
  // A tuple and its results must stay together.
  if (inst.type() == kTuple || inst.op() == kResult) return;

  Value better = Simplify(cfg, value);
  if (better == kKeep) better = FindRepeat(cfg, value);
  if (better == kKeep) return;
  // In unreachable code, an instruction may turn out to be a copy of itself.
  better = cfg.Resolve(better);
  if (better != value) cfg.Replace(value, better);
}

void Fold::Run(Cfg& cfg) {
  table_.fill({});
  epoch_ = 0;
  for (const NodeId node : cfg.nodes()) {
    ++epoch_;
    for (const Value value : cfg.body(node)) {
      const Op op = cfg[value].op();
      const OpInfo info = InfoOf(op);
      if (info.is_pure() && info.num_fixed() > 0) {
        FoldPure(cfg, value);
      } else if (op == kBranch || op == kSwitch) {
        FoldBranch(cfg, node, value);
      } else if (op == kCall) {
        ++epoch_;  // Keeping a value across a call costs more than computing it again.
      }
    }
  }
  cfg.RemoveCopies();
}

}  // namespace floe
