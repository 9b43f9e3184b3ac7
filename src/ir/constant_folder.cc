#include "src/ir/constant_folder.h"

#include <algorithm>
#include <bit>
#include <type_traits>
#include <utility>

namespace floe {
namespace {

using enum Op;

template <typename Int>
using UnsignedOf = std::conditional_t<std::is_same_v<Int, int64_t>, uint64_t, absl::uint128>;

constexpr Value kNone = kNo<Value>;

// Of two operands that may change places, the greater goes on the right.
int Constancy(Inst inst) {
  if (inst.op() == kParam || !inst.is_floating()) return 0;
  return IsLiteral(inst.op()) ? 2 : 1;
}

Value FoldWithConstant(Op op, Value x, Value y, int64_t number) {
  switch (op) {
    case kAdd:
    case kSub:
    case kXor:
    case kShl:
    case kLShr:
    case kAShr: return number == 0 ? x : kNone;
    case kMul: return number == 0 ? y : number == 1 ? x : kNone;
    case kUDiv:
    case kSDiv: return number == 1 ? x : kNone;
    case kAnd: return number == 0 ? y : number == -1 ? x : kNone;
    case kOr: return number == 0 ? x : number == -1 ? y : kNone;
    default: return kNone;
  }
}

Value FoldWithItself(Cfg& cfg, Inst inst) {
  switch (inst.op()) {
    case kSub:
    case kXor: return cfg.Zero(inst.type());
    case kAnd:
    case kOr: return inst.a();
    default: return kNone;
  }
}

Value FoldBinary(Cfg& cfg, Inst inst) {
  const Op op = inst.op();
  const Type type = inst.type();
  const std::optional<int64_t> x = cfg.AsSplat(inst.a());
  const std::optional<int64_t> y = cfg.AsSplat(inst.b());
  if (x && y && type.lane_bits() <= 64) {
    const std::optional<int64_t> result = EvaluateBinary(op, *x, *y, type.lane_bits());
    return result ? cfg.Splat(type, *result) : kNone;
  }
  if (x == 0 && IsShift(op)) return inst.a();
  Value folded = y ? FoldWithConstant(op, inst.a(), inst.b(), *y) : kNone;
  if (folded == kNone && x && Commutes(op)) folded = FoldWithConstant(op, inst.b(), inst.a(), *x);
  return folded == kNone && inst.a() == inst.b() ? FoldWithItself(cfg, inst) : folded;
}

Value FoldComparison(Cfg& cfg, Inst inst) {
  const std::optional<int64_t> x = cfg.AsSplat(inst.a());
  const std::optional<int64_t> y = cfg.AsSplat(inst.b());
  if (!(x && y) && inst.a() != inst.b()) return kNone;
  const bool holds = EvaluateComparison(inst.c<IntPredicate>(), x.value_or(0), y.value_or(0));
  return cfg.Splat(inst.type(), holds ? 1 : 0);
}

Value FoldCast(Cfg& cfg, Inst inst) {
  const Inst x = cfg[inst.a()];
  const Type type = inst.type();
  if (x.type() == type) return inst.a();
  if (x.op() == kConst && !type.is_vector() && type.bits() <= 64) {
    return cfg.Const(type, inst.op() == kSExt ? x.signed_value() : x.unsigned_value());
  }
  if (inst.op() != kTrunc || (x.op() != kZExt && x.op() != kSExt)) return kNone;
  const Value narrow = cfg.Resolve(x.a());
  return cfg.type(narrow) == type ? narrow : kNone;
}

Value FoldSelect(const Cfg& cfg, Inst inst) {
  if (const std::optional<int64_t> condition = cfg.AsSplat(inst.a())) {
    return *condition != 0 ? inst.b() : inst.c();
  }
  return cfg.AreSame(inst.b(), inst.c()) ? inst.b() : kNone;
}

}  // namespace

template <typename Int>
std::optional<Int> EvaluateBinary(Op op, Int x, Int y, uint32_t bits) {
  using Unsigned = UnsignedOf<Int>;
  const Unsigned mask = ~Unsigned{0} >> (8 * sizeof(Int) - bits);
  const Unsigned ux = static_cast<Unsigned>(x) & mask;
  const Unsigned uy = static_cast<Unsigned>(y) & mask;
  const bool divides_signed = y != 0 && (y != -1 || ux != mask - (mask >> 1));
  const int count = static_cast<int>(uy);
  const auto of = [](Unsigned result) { return std::optional(static_cast<Int>(result)); };
  switch (op) {
    case kAdd: return of(ux + uy);
    case kSub: return of(ux - uy);
    case kMul: return of(ux * uy);
    case kUDiv: return y != 0 ? of(ux / uy) : std::nullopt;
    case kURem: return y != 0 ? of(ux % uy) : std::nullopt;
    case kSDiv: return divides_signed ? std::optional(x / y) : std::nullopt;
    case kSRem: return divides_signed ? std::optional(x % y) : std::nullopt;
    case kAnd: return of(ux & uy);
    case kOr: return of(ux | uy);
    case kXor: return of(ux ^ uy);
    case kShl: return uy < bits ? of(ux << count) : std::nullopt;
    case kLShr: return uy < bits ? of(ux >> count) : std::nullopt;
    case kAShr: return uy < bits ? std::optional(x >> count) : std::nullopt;
    case kSMin: return std::min(x, y);
    case kSMax: return std::max(x, y);
    case kUMin: return of(std::min(ux, uy));
    case kUMax: return of(std::max(ux, uy));
    default: return std::nullopt;
  }
}

// Sign extension keeps the unsigned order too.
template <typename Int>
bool EvaluateComparison(IntPredicate predicate, Int x, Int y) {
  using enum IntPredicate;
  const auto ux = static_cast<UnsignedOf<Int>>(x);
  const auto uy = static_cast<UnsignedOf<Int>>(y);
  switch (predicate) {
    case kEq: return x == y;
    case kNe: return x != y;
    case kUlt: return ux < uy;
    case kUle: return ux <= uy;
    case kUgt: return ux > uy;
    case kUge: return ux >= uy;
    case kSlt: return x < y;
    case kSle: return x <= y;
    case kSgt: return x > y;
    case kSge: break;
  }
  return x >= y;
}

template std::optional<int64_t> EvaluateBinary(Op, int64_t, int64_t, uint32_t);
template std::optional<absl::int128> EvaluateBinary(Op, absl::int128, absl::int128, uint32_t);
template bool EvaluateComparison(IntPredicate, int64_t, int64_t);
template bool EvaluateComparison(IntPredicate, absl::int128, absl::int128);

uint32_t TakenEdge(const Cfg& cfg, Inst terminator, int64_t constant) {
  if (terminator.op() == kBranch) return constant != 0 ? 0 : 1;
  const std::span<const Value> cases = cfg.list(terminator.list());
  const auto found =
      std::ranges::find_if(cases, [&](Value value) { return cfg.AsConst(value) == constant; });
  return found == cases.end() ? 0 : found - cases.begin() + 1;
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

uint64_t EvaluateUnary(Op op, Inst x) {
  const uint64_t bits = x.unsigned_value();
  const uint32_t width = x.type().bits();
  switch (op) {
    case kAbs: return x.signed_value() < 0 ? -bits : bits;
    case kCtpop: return std::popcount(bits);
    case kCtlz: return width - std::bit_width(bits);
    case kCttz: return std::min<uint32_t>(std::countr_zero(bits), width);
    default: return __builtin_bswap64(bits) >> (64 - width);
  }
}

Value FoldConstants(Cfg& cfg, Inst inst) {
  switch (inst.op()) {
    case kAdd:
    case kSub:
    case kMul:
    case kUDiv:
    case kSDiv:
    case kURem:
    case kSRem:
    case kAnd:
    case kOr:
    case kXor:
    case kShl:
    case kLShr:
    case kAShr:
    case kSMin:
    case kSMax:
    case kUMin:
    case kUMax: return FoldBinary(cfg, inst);
    case kICmp: return FoldComparison(cfg, inst);
    case kTrunc:
    case kZExt:
    case kSExt:
    case kBitcast: return FoldCast(cfg, inst);
    case kSelect: return FoldSelect(cfg, inst);
    case kOffset: return inst.b<int32_t>() == 0 ? inst.a() : kNone;
    default: return kNone;
  }
}

}  // namespace floe
