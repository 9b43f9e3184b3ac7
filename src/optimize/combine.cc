#include "src/optimize/combine.h"

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <utility>

#include "src/ir/editor.h"
#include "src/optimize/combine_bytes.h"
#include "src/support/bits.h"

namespace floe {
namespace {

using enum Op;
using enum IntPredicate;

// How far a remainder looks for its quotient.
constexpr int32_t kMaxDivisionDistance = 24;

// Newton's method doubles the number of right bits, and an odd number starts with three.
uint64_t InverseOf(uint64_t odd) {
  uint64_t inverse = odd;
  for (int bits = 3; bits < 64; bits *= 2) inverse *= 2 - odd * inverse;
  return inverse;
}

// x - 1 has just the bits below x's lowest, and those above it.
void TestForOneBit(Editor& editor, Value x, IntPredicate predicate, int64_t count) {
  const bool allows_zero = (predicate == kUlt && count == 2) || (predicate == kUgt && count == 1);
  if (!allows_zero && !(IsEquality(predicate) && count == 1)) return;
  Cfg& cfg = editor.cfg();
  const Type type = cfg.type(x);
  const Value less = editor.Append({kAdd, type, x, cfg.Const(type, -1)});
  if (allows_zero) {
    const Value others = editor.Append({kAnd, type, x, less});
    editor.Redefine({kICmp, kI1, others, cfg.Const(type, 0), predicate == kUlt ? kEq : kNe});
  } else {
    const Value up_to_lowest = editor.Append({kXor, type, x, less});
    editor.Redefine({kICmp, kI1, up_to_lowest, less, predicate == kEq ? kUgt : kUle});
  }
}

// Multiplying by the inverse of the divisor's odd part takes its multiples to their quotients, and
// so takes every other number outside that range. A rotation does the same for the even part.
// Signed quotients are first moved up to start at zero.
void TestDivisibility(Editor& editor, Inst remainder, IntPredicate predicate) {
  Cfg& cfg = editor.cfg();
  const int64_t divisor = cfg.AsConst(remainder.b()).value_or(0);
  if (divisor <= 0 || std::has_single_bit<uint64_t>(divisor)) return;
  const Type type = remainder.type();
  const int twos = std::countr_zero<uint64_t>(divisor);
  Value key =
      editor.Append({kMul, type, remainder.a(), cfg.Const(type, InverseOf(divisor >> twos))});
  uint64_t last_key = LowMask(type.bits()) / divisor;
  if (remainder.op() == kSRem) {
    const uint64_t last_quotient = LowMask(type.bits() - 1) / divisor;
    key = editor.Append({kAdd, type, key, cfg.Const(type, last_quotient << twos)});
    last_key = 2 * last_quotient;
  }
  if (twos != 0) key = editor.Append({kFunnelShr, type, key, key, cfg.Const(type, twos)});
  editor.Redefine({kICmp, kI1, key, cfg.Const(type, last_key), predicate == kEq ? kUle : kUgt});
}

void CombineComparison(Editor& editor, Inst inst, const Legality& legality) {
  const Cfg& cfg = editor.cfg();
  const Inst subject = cfg[inst.a()];
  const Op op = subject.op();
  if (op != kCtpop && op != kURem && op != kSRem && op != kZExt) return;
  const std::optional<int64_t> constant = cfg.AsConst(inst.b());
  const Type type = subject.type();
  if (!constant.has_value() || type.bits() < 8) return;
  const auto predicate = inst.c<IntPredicate>();
  if (op == kCtpop) {
    if (!legality.Allows(kCtpop, type)) TestForOneBit(editor, subject.a(), predicate, *constant);
  } else if (constant != 0 || !IsEquality(predicate)) {
    return;
  } else if (op != kZExt) {
    if (type == kI32 || type == legality.word) TestDivisibility(editor, subject, predicate);
  } else if (const Inst truth = cfg[subject.a()]; truth.op() == kICmp) {
    const auto inner = truth.c<IntPredicate>();
    editor.Redefine({kICmp, kI1, truth.a(), truth.b(), predicate == kNe ? inner : Negated(inner)});
  }
}

// One division serves both. It may move up to the remainder, which traps just when it would.
void ShareDivision(Editor& editor, Inst remainder) {
  Cfg& cfg = editor.cfg();
  const Type type = remainder.type();
  const std::optional<int64_t> constant = cfg.AsConst(remainder.b());
  if (!type.is_int() || (constant && std::has_single_bit<uint64_t>(*constant))) return;
  const Inst wanted = {remainder.op() == kURem ? kUDiv : kSDiv, type, remainder.a(), remainder.b()};
  for (int32_t distance = -kMaxDivisionDistance; distance <= kMaxDivisionDistance; ++distance) {
    Value quotient = editor.Nearby(distance);
    if (quotient == kNo<Value>) continue;
    const Inst inst = cfg[quotient];
    if (inst.op() != wanted.op() || inst.a() != wanted.a() || inst.c<uint32_t>() != 0 ||
        (inst.b() != wanted.b() && (!constant || cfg.AsConst(inst.b()) != constant))) {
      continue;
    }
    if (distance > 0) {
      const Value later = std::exchange(quotient, editor.Append(wanted));
      cfg.Replace(later, quotient);
    }
    const Value product = editor.Append({kMul, type, quotient, remainder.b()});
    return editor.Redefine({kSub, type, remainder.a(), product});
  }
}

// A shift up and back down extends a low part, which may then be scaled as an index is.
void ExtendLowPart(Editor& editor, Inst inst, const Legality& legality) {
  Cfg& cfg = editor.cfg();
  const Type type = inst.type();
  const Inst raised = cfg[inst.a()];
  if (raised.op() != kShl || (type != kI32 && type != legality.word)) return;
  const uint64_t up = cfg.AsConst(raised.b()).value_or(0);
  const uint64_t down = cfg.AsConst(inst.b()).value_or(-1);
  const uint64_t bits = type.bits() - up;
  if (up == 0 || (bits != 8 && bits != 16 && bits != 32) || up >= type.bits() || down > up) return;
  const Inst extended = {kSExt, type, editor.Append({kTrunc, Type::Int(bits), raised.a()})};
  if (down == up) return editor.Redefine(extended);
  const Value whole = editor.Append(extended);
  editor.Redefine({kShl, type, whole, cfg.Const(type, up - down)});
}

}  // namespace

void CombineIdioms(Cfg& cfg, const Legality& legality) {
  static constexpr auto kMayStartIdiom = [] {
    std::array<bool, kNumOps> table = {};
    for (const Op op : {kICmp, kURem, kSRem, kAShr, kOr, kStore, kCall}) table[IndexOf(op)] = true;
    return table;
  }();
  Editor editor(cfg);
  const Value first_new{cfg.values().size()};
  for (const NodeId node : cfg.nodes()) {
    for (const Value value : editor.Walk(node)) {
      const Inst inst = cfg[value];
      if (!kMayStartIdiom[IndexOf(inst.op())]) continue;
      switch (inst.op()) {
        case kICmp: CombineComparison(editor, inst, legality); break;
        case kAShr: ExtendLowPart(editor, inst, legality); break;
        case kOr: JoinLoads(editor, legality.word, first_new); break;
        case kStore:
          if (cfg[inst.b()].op() == kTrunc) JoinStores(editor, legality.word);
          break;
        case kCall:
          if (cfg.call_site(inst).is_bcmp) CompareInline(editor, legality.word);
          break;
        default: ShareDivision(editor, inst);
      }
    }
  }
  cfg.RemoveCopies();
}

}  // namespace floe
