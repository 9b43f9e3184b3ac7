// One instruction of the IR, and what its fields can hold. ops.def lists the operations.

#ifndef FLOE_SRC_IR_INST_H_
#define FLOE_SRC_IR_INST_H_

#include <bit>
#include <cstdint>

#include "src/ir/type.h"
#include "src/support/bits.h"
#include "src/support/id.h"

namespace floe {

// Names an instruction and the value that it gives.
enum class Value : uint32_t {};
// Lists in a Cfg's pools.
enum class ValueList : uint32_t { kEmpty };
enum class NumberList : uint32_t {};

enum class Op : uint8_t {
#define FLOE_OP(name, text, operands, traits) k##name,
#include "src/ir/ops.def"
#undef FLOE_OP
};

struct OpInfo {
  enum Operands : uint8_t { kNone, kOne, kTwo, kThree, kList, kOneAndList };
  enum Traits : uint8_t { kFloating, kPure, kCommutes, kReads, kWrites, kTerminates };

  constexpr unsigned num_fixed() const { return operands & 3; }
  constexpr bool has_list() const { return operands >= kList; }

  Operands operands;
  Traits traits;
};

inline constexpr OpInfo kOpInfo[] = {
#define FLOE_OP(name, text, operands, traits) {OpInfo::operands, OpInfo::traits},
#include "src/ir/ops.def"
#undef FLOE_OP
};
inline constexpr unsigned kNumOps = sizeof kOpInfo / sizeof kOpInfo[0];

constexpr OpInfo InfoOf(Op op) { return kOpInfo[IndexOf(op)]; }

enum IntFlags : uint32_t { kNoUnsignedWrap = 1, kNoSignedWrap = 2, kExact = 4, kDisjoint = 8 };

// Each predicate stands beside its negation.
enum class IntPredicate : uint8_t { kEq, kNe, kUlt, kUge, kUgt, kUle, kSlt, kSge, kSgt, kSle };

constexpr bool IsEquality(IntPredicate p) { return p <= IntPredicate::kNe; }
constexpr bool IsSigned(IntPredicate p) { return p >= IntPredicate::kSlt; }
constexpr IntPredicate Negated(IntPredicate p) { return static_cast<IntPredicate>(IndexOf(p) ^ 1); }
// The predicate that gives the same answer with the operands exchanged.
constexpr IntPredicate Swapped(IntPredicate p) {
  return IsEquality(p) ? p : static_cast<IntPredicate>(((IndexOf(p) - 2) ^ 2) + 2);
}

// LLVM's numbering: a set of the outcomes equal (1), greater (2), less (4) and unordered (8).
enum class FloatPredicate : uint8_t {
  // clang-format off
  kFalse, kOeq, kOgt, kOge, kOlt, kOle, kOne, kOrd,
  kUno,   kUeq, kUgt, kUge, kUlt, kUle, kUne, kTrue,
  // clang-format on
};

constexpr FloatPredicate Negated(FloatPredicate p) {
  return static_cast<FloatPredicate>(IndexOf(p) ^ 15);
}
constexpr FloatPredicate Swapped(FloatPredicate p) {
  const uint32_t outcomes = IndexOf(p);
  return static_cast<FloatPredicate>((outcomes & 9) | (outcomes & 2) << 1 | (outcomes & 4) >> 1);
}

// The routines of the maths library that LLVM has intrinsics for.
enum class MathFunction : uint8_t {
  // clang-format off
  kSin, kCos, kTan, kAsin, kAcos, kAtan, kAtan2, kSinh, kCosh, kTanh,
  kExp, kExp2, kExp10, kLog, kLog2, kLog10, kPow, kPowi, kLdexp,
  kLround, kLlround, kLrint, kLlrint,
  // clang-format on
};

enum class Ordering : uint8_t { kNotAtomic, kRelaxed, kAcquire, kRelease, kAcqRel, kSeqCst };

enum class RmwOp : uint8_t {
  // clang-format off
  kXchg, kAdd, kSub, kAnd, kNand, kOr, kXor, kSMax, kSMin, kUMax, kUMin,
  kFAdd, kFSub, kFMax, kFMin, kUIncWrap, kUDecWrap, kUSubCond, kUSubSat, kFMaximum, kFMinimum,
  // clang-format on
};

// How an instruction touches memory.
struct Access {
  static Access Aligned(uint64_t bytes) {
    return {.align_log2 = static_cast<uint8_t>(Log2(bytes))};
  }

  // Whether the access may be merged, moved or dropped.
  bool is_plain() const { return !is_volatile && ordering == Ordering::kNotAtomic; }
  bool IsAlignedTo(uint64_t bytes) const { return uint64_t{1} << align_log2 >= bytes; }
  constexpr uint32_t Pack() const { return std::bit_cast<uint32_t>(*this); }

  uint8_t align_log2 = 0;  // Of a copy, the lesser of its two alignments.
  bool is_volatile = false;
  Ordering ordering = Ordering::kNotAtomic;
  RmwOp rmw = RmwOp::kXchg;
};

// Weights that the input gave overrule the heuristics; those that a pass guessed combine with them.
enum class WeightSource : uint8_t { kGiven, kGuessed };

// The factors of a kIndex that an address can apply, where the subtarget prefers indices.
constexpr bool IsScale(uint64_t factor) { return std::has_single_bit(factor) && factor <= 8; }

// In a shuffle's list, a lane whose value does not matter.
inline constexpr uint32_t kAnyLane = ~uint32_t{0};

class Inst {
 public:
  // A field takes an id, an enumerator, an Access or a number.
  struct Field {
    // NOLINTBEGIN(google-explicit-constructor)
    constexpr Field(uint32_t number = 0) : bits(number) {}
    template <Id T>
    constexpr Field(T id) : bits(IndexOf(id)) {}
    Field(Access access) : bits(access.Pack()) {}
    // NOLINTEND(google-explicit-constructor)
    uint32_t bits;
  };

  Inst() = default;
  constexpr Inst(Op op, Type type, Field a = {}, Field b = {}, Field c = {})
      : head_(type.raw() << 8 | IndexOf(op)), fields_{a.bits, b.bits, c.bits} {}

  Op op() const { return static_cast<Op>(head_ & 0xff); }
  Type type() const { return Type::FromRaw(head_ >> 8); }
  OpInfo info() const { return InfoOf(op()); }

  // The fields, as values unless another type is asked for.
  template <typename T = Value>
  T a() const {
    return static_cast<T>(fields_[0]);
  }
  template <typename T = Value>
  T b() const {
    return static_cast<T>(fields_[1]);
  }
  template <typename T = Value>
  T c() const {
    return static_cast<T>(fields_[2]);
  }
  Value operand(unsigned i) const { return Value{fields_[i]}; }
  void set_field(unsigned i, Field field) { fields_[i] = field.bits; }
  void set_type(Type type) { head_ = type.raw() << 8 | (head_ & 0xff); }

  ValueList list() const { return b<ValueList>(); }
  Access access() const { return std::bit_cast<Access>(fields_[2]); }

  // A kConst's bits. True is -1 as a signed number, and 1 as an unsigned one.
  int64_t signed_value() const {
    return static_cast<int64_t>(uint64_t{fields_[1]} << 32 | fields_[0]);
  }
  uint64_t unsigned_value() const { return signed_value() & LowMask(type().bits()); }

  // An addition, or an `or` of operands that share no bits.
  bool is_sum() const {
    return op() == Op::kAdd || (op() == Op::kOr && (fields_[2] & kDisjoint) != 0);
  }
  bool is_floating() const { return info().traits == OpInfo::kFloating; }
  bool is_terminator() const { return info().traits == OpInfo::kTerminates; }
  // Whether it must run even if nothing uses its value.
  bool has_effect() const {
    return info().traits >= OpInfo::kWrites || (op() == Op::kLoad && !access().is_plain());
  }

  bool operator==(const Inst&) const = default;

 private:
  uint32_t head_;
  uint32_t fields_[3];
};

static_assert(sizeof(Inst) == 16);

}  // namespace floe

#endif  // FLOE_SRC_IR_INST_H_
