// One forward pass that tidies what alloca promotion and the reader's address arithmetic leave.
//
// Most input is optimised already, so the pass is built to find nothing, quickly: it needs no
// analysis, takes the nodes as they are numbered, and finds repeats in a direct-mapped table that
// forgets on a collision. No rule looks through a freeze or gives undef as its result.

#include "src/optimize/fold.h"

#include <algorithm>
#include <optional>

namespace floe {
namespace {

using enum Op;

// The rules below give the value to use instead, or this.
constexpr Value kKeep = kNo<Value>;

bool IsWord(Type type) { return type.is_int() && type.bits() <= 64; }

// Of two operands that may change places, the greater goes on the right.
int Constancy(Inst inst) {
  if (inst.op() == kParam || !inst.is_floating()) return 0;
  return IsLiteral(inst.op()) ? 2 : 1;
}

void OrderOperands(const Cfg& cfg, Inst& inst) {
  const Op op = inst.op();
  if (Constancy(cfg[inst.a()]) <= Constancy(cfg[inst.b()])) return;
  if (op == kICmp) {
    inst.set_field(2, Swapped(inst.c<IntPredicate>()));
  } else if (op == kFCmp) {
    inst.set_field(2, Swapped(inst.c<FloatPredicate>()));
  } else if (!Commutes(op)) {
    return;
  }
  inst = {op, inst.type(), inst.b(), inst.a(), inst.c()};
}

bool Holds(IntPredicate predicate, Inst x, Inst y) {
  using enum IntPredicate;
  const auto order = IsSigned(predicate) ? x.signed_value() <=> y.signed_value()
                                         : x.unsigned_value() <=> y.unsigned_value();
  switch (predicate) {
    case kEq: return order == 0;
    case kNe: return order != 0;
    case kUlt:
    case kSlt: return order < 0;
    case kUge:
    case kSge: return order >= 0;
    case kUgt:
    case kSgt: return order > 0;
    default: return order <= 0;
  }
}

// Gives nothing where the operation would trap or has no defined result.
std::optional<uint64_t> Evaluate(Inst inst, Inst x, Inst y) {
  const unsigned bits = x.type().bits();
  const uint64_t ux = x.unsigned_value();
  const uint64_t uy = y.unsigned_value();
  const int64_t sx = x.signed_value();
  const int64_t sy = y.signed_value();
  const Op op = inst.op();
  if (IsDivision(op) && uy == 0) return std::nullopt;
  if ((op == kSDiv || op == kSRem) && sy == -1 && ux == uint64_t{1} << (bits - 1)) {
    return std::nullopt;
  }
  if (IsShift(op) && uy >= bits) return std::nullopt;
  switch (op) {
    case kAdd: return ux + uy;
    case kSub: return ux - uy;
    case kMul: return ux * uy;
    case kUDiv: return ux / uy;
    case kSDiv: return sx / sy;
    case kURem: return ux % uy;
    case kSRem: return sx % sy;
    case kAnd: return ux & uy;
    case kOr: return ux | uy;
    case kXor: return ux ^ uy;
    case kShl: return ux << uy;
    case kLShr: return ux >> uy;
    case kAShr: return sx >> uy;
    case kICmp: return Holds(inst.c<IntPredicate>(), x, y) ? 1 : 0;
    case kSMin: return std::min(sx, sy);
    case kSMax: return std::max(sx, sy);
    case kUMin: return std::min(ux, uy);
    case kUMax: return std::max(ux, uy);
    default: return std::nullopt;
  }
}

Value FoldWithConstant(const Cfg& cfg, Inst inst, int64_t constant) {
  switch (inst.op()) {
    case kAdd:
    case kSub:
    case kXor:
    case kShl:
    case kLShr:
    case kAShr: return constant == 0 ? inst.a() : kKeep;
    case kMul: return constant == 0 ? inst.b() : constant == 1 ? inst.a() : kKeep;
    case kUDiv:
    case kSDiv: return constant == 1 ? inst.a() : kKeep;
    case kAnd: return constant == 0 ? inst.b() : constant == -1 ? inst.a() : kKeep;
    case kOr: return constant == 0 ? inst.a() : constant == -1 ? inst.b() : kKeep;
    case kICmp: {
      // C widens each truth to an int, only to test it again.
      const Inst x = cfg[inst.a()];
      const bool retests = x.op() == kZExt && constant == 0 &&
                           inst.c<IntPredicate>() == IntPredicate::kNe &&
                           cfg.type(cfg.Resolve(x.a())) == kI1;
      return retests ? x.a() : kKeep;
    }
    default: return kKeep;
  }
}

Value FoldWithItself(Cfg& cfg, Inst inst) {
  switch (inst.op()) {
    case kSub:
    case kXor: return cfg.Const(inst.type(), 0);
    case kICmp: {
      const Inst any(kConst, kI1);
      return cfg.Const(kI1, Holds(inst.c<IntPredicate>(), any, any) ? 1 : 0);
    }
    case kAnd:
    case kOr: return inst.a();
    default: return kKeep;
  }
}

Value FoldBinary(Cfg& cfg, Inst inst) {
  const Inst x = cfg[inst.a()];
  const Inst y = cfg[inst.b()];
  if (y.op() != kConst) {
    return inst.a() == inst.b() && IsWord(x.type()) ? FoldWithItself(cfg, inst) : kKeep;
  }
  if (x.op() != kConst) return FoldWithConstant(cfg, inst, y.signed_value());
  const std::optional<uint64_t> result = Evaluate(inst, x, y);
  return result ? cfg.Const(inst.type(), *result) : kKeep;
}

Value FoldCast(Cfg& cfg, Inst inst) {
  const Inst x = cfg[inst.a()];
  const Type type = inst.type();
  if (x.op() == kConst && !type.is_vector() && type.bits() <= 64) {
    return cfg.Const(type, inst.op() == kSExt ? x.signed_value() : x.unsigned_value());
  }
  const bool undoes = inst.op() == kTrunc && (x.op() == kZExt || x.op() == kSExt) &&
                      cfg.type(cfg.Resolve(x.a())) == type;
  return undoes ? x.a() : kKeep;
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

Value FoldSelect(const Cfg& cfg, Inst inst) {
  if (const std::optional<int64_t> condition = cfg.AsConst(inst.a())) {
    return *condition != 0 ? inst.b() : inst.c();
  }
  return inst.b() == inst.c() ? inst.b() : kKeep;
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
  switch (inst.op()) {
    case kTrunc:
    case kZExt:
    case kSExt:
    case kBitcast: return FoldCast(cfg, inst);
    case kFreeze: return FoldFreeze(cfg, inst);
    case kSelect: return FoldSelect(cfg, inst);
    case kIndex: return FoldIndex(cfg, cfg[value]);
    case kOffset: return inst.b<int32_t>() == 0 ? inst.a() : kKeep;
    case kICmp:
    case kSMin:
    case kSMax:
    case kUMin:
    case kUMax: return FoldBinary(cfg, inst);
    default: return HasIntFlags(inst.op()) ? FoldBinary(cfg, inst) : kKeep;
  }
}

// Which edge a branch or a switch on `constant` takes.
uint32_t TakenEdge(const Cfg& cfg, Inst terminator, int64_t constant) {
  if (terminator.op() == kBranch) return constant != 0 ? 0 : 1;
  const std::span<const Value> cases = cfg.list(terminator.list());
  const auto found =
      std::ranges::find_if(cases, [&](Value value) { return cfg.AsConst(value) == constant; });
  return found == cases.end() ? 0 : found - cases.begin() + 1;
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
    const Inst operand = cfg[x.operand(i)];
    if (operand.is_floating() && operand == cfg[y.operand(i)]) x.set_field(i, y.operand(i));
  }
  return x == y;
}

}  // namespace

inline Value Fold::FindRepeat(const Cfg& cfg, Value value) {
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

inline void Fold::FoldPure(Cfg& cfg, Value value) {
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
