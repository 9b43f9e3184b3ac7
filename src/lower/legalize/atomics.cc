// Atomic accesses. All work on integers. An update that the target lacks becomes a loop around a
// compare-and-exchange. An access that is wider than the target's, or aligned to less than its
// size, calls libatomic, as every other compiler's access to the same object does.

#include <bit>
#include <utility>

#include "src/lower/legalize/checks.h"
#include "src/lower/legalize/lowerings.h"
#include "src/support/check.h"

namespace floe::legalize {
namespace {

// C's memory_order_seq_cst, which serves for every ordering.
constexpr int64_t kSequentiallyConsistent = 5;

// libatomic has routines of their own for aligned values of 16 bytes, but only where C has
// __int128. The generic ones take the size first, and every value by its address.
Value CallLibatomic(Builder& b, Inst inst, Type type) {
  const bool is_sized = type == kI128 && b.cfg().abi().has_int128 && inst.access().IsAlignedTo(16);
  const Access aligned = b.AlignedFor(type);
  const auto in_memory = [&](Value value) {
    const Value slot = b.SlotFor(type);
    b.Store(value, slot, aligned);
    return slot;
  };
  const auto call = [&](const char* sized, const char* generic, Type result, Values arguments) {
    arguments.append(inst.op() == Op::kCmpXchg ? 2 : 1, b.Constant(kI32, kSequentiallyConsistent));
    if (!is_sized) arguments.insert(arguments.begin(), b.Constant(b.word(), type.bytes()));
    return b.CallHelper(is_sized ? sized : generic, result, arguments);
  };
  if (inst.op() == Op::kLoad) {
    if (is_sized) return call("__atomic_load_16", nullptr, type, {inst.a()});
    const Value old = b.SlotFor(type);
    call(nullptr, "__atomic_load", kVoid, {inst.a(), old});
    return b.Load(type, old, aligned);
  }
  if (inst.op() == Op::kStore) {
    return call("__atomic_store_16", "__atomic_store", kVoid,
                {inst.a(), is_sized ? inst.b() : in_memory(inst.b())});
  }
  const Values operands = b.ListOf(inst);
  const Value expected = in_memory(operands[1]);
  const Value succeeded =
      call("__atomic_compare_exchange_16", "__atomic_compare_exchange", kI1,
           {operands[0], expected, is_sized ? operands[2] : in_memory(operands[2])});
  return b.Tuple({{b.Load(type, expected, aligned), succeeded}});
}

bool IsPair(const Builder& b, Type type) {
  return type == Type::Int(2 * b.word().bits()) && b.legality().Allows(Op::kCmpXchgPair, kTuple);
}

// A store is an exchange whose result goes unused.
Value AccessPair(Builder& b, Inst inst, Type type) {
  Values words;
  b.cfg().ForEachOperand(inst, [&](Value operand) { words.push_back(operand); });
  for (const Value operand : std::exchange(words, {})) b.Flatten(operand, words);
  const Op op = inst.op() == Op::kLoad      ? Op::kLoadPair
                : inst.op() == Op::kCmpXchg ? Op::kCmpXchgPair
                                            : Op::kAtomicRmwPair;
  const Value tuple = b.EmitList(op, kTuple, words, inst.access());
  if (inst.op() == Op::kStore) return kNo<Value>;
  const Value old = b.JoinResults(type, tuple);
  return op == Op::kCmpXchgPair ? b.Tuple({{old, b.Emit({Op::kResult, kI1, tuple, 2})}}) : old;
}

Value Updated(Builder& b, RmwOp op, Value old, Value operand) {
  using enum IntPredicate;
  switch (op) {
    case RmwOp::kXchg: return operand;
    case RmwOp::kAdd: return b.Add(old, operand);
    case RmwOp::kSub: return b.Sub(old, operand);
    case RmwOp::kAnd: return b.And(old, operand);
    case RmwOp::kNand: return b.Not(b.And(old, operand));
    case RmwOp::kOr: return b.Or(old, operand);
    case RmwOp::kXor: return b.Xor(old, operand);
    case RmwOp::kSMax: return b.Binary(Op::kSMax, old, operand);
    case RmwOp::kSMin: return b.Binary(Op::kSMin, old, operand);
    case RmwOp::kUMax: return b.Binary(Op::kUMax, old, operand);
    case RmwOp::kUMin: return b.Binary(Op::kUMin, old, operand);
    case RmwOp::kFAdd: return b.Binary(Op::kFAdd, old, operand);
    case RmwOp::kFSub: return b.Binary(Op::kFSub, old, operand);
    case RmwOp::kFMax: return b.Binary(Op::kMaxNum, old, operand);
    case RmwOp::kFMin: return b.Binary(Op::kMinNum, old, operand);
    case RmwOp::kUIncWrap: {
      const Value next = b.Add(old, 1);
      return b.Select(b.Compare(kUlt, old, operand), next, 0);
    }
    // Zero wraps to the greatest number, so one minimum covers both ways to start again.
    case RmwOp::kUDecWrap: return b.Binary(Op::kUMin, b.Add(old, -1), operand);
    case RmwOp::kUSubCond: return b.Binary(Op::kUMin, b.Sub(old, operand), old);
    case RmwOp::kUSubSat: return b.Binary(Op::kUSubSat, old, operand);
    case RmwOp::kFMaximum: return b.Binary(Op::kMaximum, old, operand);
    case RmwOp::kFMinimum: return b.Binary(Op::kMinimum, old, operand);
  }
  Bug("unknown atomic update");
}

Value UpdateInLoop(Builder& b, Inst inst) {
  const Type type = inst.type(), bits = Type::Int(type.bits());
  const Value address = inst.a();
  Access access = inst.access();
  const RmwOp op = std::exchange(access.rmw, RmwOp::kXchg);
  // The first guess need not be atomic: the exchange checks it.
  Values state = {b.Load(bits, address, {.align_log2 = access.align_log2})};
  Value& old = state[0];
  b.Loop(state, [&] {
    const Value updated = b.Bitcast(Updated(b, op, b.Bitcast(old, type), inst.b()), bits);
    const Value tuple = b.EmitList(Op::kCmpXchg, kTuple, {{address, old, updated}}, access);
    old = b.Emit({Op::kResult, bits, tuple, 0});
    return b.Not(b.Emit({Op::kResult, kI1, tuple, 1}));
  });
  return b.Bitcast(old, type);
}

// With only a compare-and-exchange. A load replaces zero with zero.
Value ExchangePair(Builder& b, Inst inst, Type type) {
  if (inst.op() != Op::kLoad)
    return UpdateInLoop(b, {Op::kAtomicRmw, type, inst.a(), inst.b(), inst.access()});
  const Value zero = b.Constant(type, 0);
  return b.Part(b.EmitList(Op::kCmpXchg, kTuple, {{inst.a(), zero, zero}}, inst.access()), 0);
}

}  // namespace

Value LowerAtomic(Builder& b, Inst inst) {
  const Op op = inst.op();
  const Type type = SubjectOf(b.cfg(), inst);
  if (IsPair(b, type) && inst.access().IsAlignedTo(type.bytes())) {
    const bool is_native = b.legality().Allows(Op::kAtomicRmwPair, kTuple) &&
                           (op != Op::kAtomicRmw || b.legality().Allows(inst.access().rmw));
    return is_native || op == Op::kCmpXchg ? AccessPair(b, inst, type)
                                           : ExchangePair(b, inst, type);
  }
  if (op == Op::kAtomicRmw && (type.is_int() || inst.access().rmw != RmwOp::kXchg))
    return UpdateInLoop(b, inst);

  if (!type.is_int() && !type.is_aggregate() && op != Op::kCmpXchg) {
    const Type bits = Type::Int(type.bits());
    if (op != Op::kLoad) inst.set_field(1, b.Bitcast(inst.b(), bits));
    if (op == Op::kStore) return b.Emit(inst);
    inst.set_type(bits);
    return b.Bitcast(b.Emit(inst), type);
  }
  if (type.is_int() && type.bits() >= 8 && std::has_single_bit(type.bits()))
    return CallLibatomic(b, inst, type);
  b.Refuse("atomic access: it must be to a scalar whose size is a power of two");
  return b.cfg().Undef(inst.type());
}

}  // namespace floe::legalize
