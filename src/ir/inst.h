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
#define FLOE_OP(name, ...) k##name,
#include "src/ir/ops.def"
#undef FLOE_OP
};

// An operation's row in ops.def.
struct OpInfo {
  // The low two bits count the fields that are operands, and the next says that there is a list.
  enum Operands : uint8_t { kNone = 0, kOne = 1, kTwo = 2, kThree = 3, kList = 4, kOneAndList = 5 };

  enum Family : uint8_t {
    kFloating,  // Stands in no node, and is available everywhere.
    kGeneral,   // Takes any type.
    kInteger,
    kFloat,
    kConversion,
    kComposite,  // On vectors or aggregates.
    kAddress,
    kMemory,
    kFrame,
    kState,  // The processor's.
    kControl,
  };

  enum Trait : uint16_t {
    kReads = 1 << 0,   // Its result depends on memory or on the processor's state.
    kWrites = 1 << 1,  // It may change those, as well as read them.
    kTerminates = 1 << 2,
    kCommutes = 1 << 3,
    kLiteral = 1 << 4,  // A constant that is no address.
    kDivides = 1 << 5,  // It may trap.
    kShifts = 1 << 6,
    kOverflows = 1 << 7,     // It gives a wrapped result and an overflow flag.
    kIntFlags = 1 << 8,      // Field c holds IntFlags.
    kAccess = 1 << 9,        // Field c holds an Access.
    kMayBeStrict = 1 << 10,  // It has a constrained form: see strict.h.
  };

  constexpr unsigned num_fixed() const { return operands & 3; }
  constexpr bool has_list() const { return (operands & kList) != 0; }
  constexpr bool has_any(unsigned wanted) const { return (trait_bits & wanted) != 0; }
  // Whether its result depends on its operands alone, and it changes nothing.
  constexpr bool is_pure() const { return !has_any(kReads | kWrites | kTerminates); }

  Operands operands;
  Family family;
  uint16_t trait_bits;
};

inline constexpr std::array kOpInfo = [] {
  using enum OpInfo::Trait;
  return std::to_array<OpInfo>({
#define FLOE_OP(name, text, operands, family, traits) {OpInfo::operands, OpInfo::family, traits},
#include <array>
#include "src/ir/ops.def"
#undef FLOE_OP
  });
}();
inline constexpr unsigned kNumOps = kOpInfo.size();

constexpr OpInfo InfoOf(Op op) { return kOpInfo[IndexOf(op)]; }
constexpr bool Commutes(Op op) { return InfoOf(op).has_any(OpInfo::kCommutes); }
constexpr bool IsLiteral(Op op) { return InfoOf(op).has_any(OpInfo::kLiteral); }
constexpr bool IsDivision(Op op) { return InfoOf(op).has_any(OpInfo::kDivides); }
constexpr bool IsShift(Op op) { return InfoOf(op).has_any(OpInfo::kShifts); }
constexpr bool ChecksOverflow(Op op) { return InfoOf(op).has_any(OpInfo::kOverflows); }
constexpr bool ChecksSumOverflow(Op op) {
  return ChecksOverflow(op) && op != Op::kSMulOverflow && op != Op::kUMulOverflow;
}
constexpr bool HasIntFlags(Op op) { return InfoOf(op).has_any(OpInfo::kIntFlags); }
constexpr bool HasAccess(Op op) { return InfoOf(op).has_any(OpInfo::kAccess); }
constexpr bool MayBeStrict(Op op) { return InfoOf(op).has_any(OpInfo::kMayBeStrict); }

enum IntFlags : uint32_t { kNoUnsignedWrap = 1, kNoSignedWrap = 2, kExact = 4, kDisjoint = 8 };

// Whether a kObjectSize asks for a lower bound, and whether the answer may be computed at run time.
enum ObjectSizeFlags : uint32_t { kLowerBound = 1, kDynamicSize = 2 };

// A hint in field c of these operations: fast-math's `reassoc`.
inline constexpr uint32_t kReassociates = 1;
constexpr bool MayReassociate(Op op) {
  return op == Op::kFAdd || op == Op::kFSub || op == Op::kFMul;
}

enum class IntPredicate : uint8_t { kEq, kNe, kUlt, kUge, kUgt, kUle, kSlt, kSge, kSgt, kSle };

constexpr bool IsEquality(IntPredicate p) {
  return p == IntPredicate::kEq || p == IntPredicate::kNe;
}
constexpr bool IsSigned(IntPredicate p) {
  using enum IntPredicate;
  return p == kSlt || p == kSge || p == kSgt || p == kSle;
}
// Whether it is `<` or its negation, `>=`. The other orders are those with the operands exchanged.
constexpr bool TestsLess(IntPredicate p) {
  using enum IntPredicate;
  return p == kUlt || p == kUge || p == kSlt || p == kSge;
}

constexpr IntPredicate Negated(IntPredicate p) {
  using enum IntPredicate;
  switch (p) {
    case kEq: return kNe;
    case kNe: return kEq;
    case kUlt: return kUge;
    case kUge: return kUlt;
    case kUgt: return kUle;
    case kUle: return kUgt;
    case kSlt: return kSge;
    case kSge: return kSlt;
    case kSgt: return kSle;
    case kSle: return kSgt;
  }
  return p;
}

// The predicate that gives the same answer with the operands exchanged.
constexpr IntPredicate Swapped(IntPredicate p) {
  using enum IntPredicate;
  switch (p) {
    case kUlt: return kUgt;
    case kUge: return kUle;
    case kUgt: return kUlt;
    case kUle: return kUge;
    case kSlt: return kSgt;
    case kSge: return kSle;
    case kSgt: return kSlt;
    case kSle: return kSge;
    default: return p;
  }
}

// The set of the outcomes for which a comparison holds. LLVM numbers them in the same way.
enum class FloatPredicate : uint8_t {
  kFalse = 0,
  kOeq = 1,
  kOgt = 2,
  kOlt = 4,
  kUno = 8,
  kOge = kOgt | kOeq,
  kOle = kOlt | kOeq,
  kOne = kOlt | kOgt,
  kOrd = kOne | kOeq,
  kUeq = kUno | kOeq,
  kUgt = kUno | kOgt,
  kUge = kUno | kOge,
  kUlt = kUno | kOlt,
  kUle = kUno | kOle,
  kUne = kUno | kOne,
  kTrue = kUno | kOrd,
};

// `outcome` is kOeq, kOgt, kOlt or kUno.
constexpr bool HoldsFor(FloatPredicate p, FloatPredicate outcome) {
  return (IndexOf(p) & IndexOf(outcome)) != 0;
}
constexpr FloatPredicate Negated(FloatPredicate p) {
  return static_cast<FloatPredicate>(IndexOf(p) ^ IndexOf(FloatPredicate::kTrue));
}
constexpr FloatPredicate Swapped(FloatPredicate p) {
  using enum FloatPredicate;
  if (HoldsFor(p, kOlt) == HoldsFor(p, kOgt)) return p;
  return static_cast<FloatPredicate>(IndexOf(p) ^ IndexOf(kOne));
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

constexpr bool Acquires(Ordering o) {
  return o == Ordering::kAcquire || o == Ordering::kAcqRel || o == Ordering::kSeqCst;
}
constexpr bool Releases(Ordering o) {
  return o == Ordering::kRelease || o == Ordering::kAcqRel || o == Ordering::kSeqCst;
}

enum class RmwOp : uint8_t {
  // clang-format off
  kXchg, kAdd, kSub, kAnd, kNand, kOr, kXor, kSMax, kSMin, kUMax, kUMin,
  kFAdd, kFSub, kFMax, kFMin, kUIncWrap, kUDecWrap, kUSubCond, kUSubSat, kFMaximum, kFMinimum,
  // clang-format on
};

constexpr bool IsOnFloats(RmwOp op) {
  using enum RmwOp;
  return op == kFAdd || op == kFSub || op == kFMax || op == kFMin || op == kFMaximum ||
         op == kFMinimum;
}

// How an instruction touches memory.
struct Access {
  static Access Aligned(uint64_t bytes) {
    return {.align_log2 = static_cast<uint8_t>(Log2(bytes))};
  }

  // Whether the access may be merged, moved or dropped.
  bool is_plain() const { return !is_volatile && ordering == Ordering::kNotAtomic; }
  bool IsAlignedTo(uint64_t bytes) const { return uint64_t{1} << align_log2 >= bytes; }
  constexpr uint32_t Pack() const { return std::bit_cast<uint32_t>(*this); }

  // A hint, which a plain load or store keeps in place of `rmw`. See Cfg::alias_tag.
  uint8_t alias_tag() const { return IndexOf(rmw); }
  Access WithAliasTag(uint8_t tag) const { return {align_log2, is_volatile, ordering, RmwOp{tag}}; }

  uint8_t align_log2 = 0;  // Of a copy, the lesser of its two alignments.
  bool is_volatile = false;
  Ordering ordering = Ordering::kNotAtomic;
  RmwOp rmw = RmwOp::kXchg;
};

// Weights that the input gave overrule the heuristics; those that a pass guessed combine with them.
enum class WeightSource : uint8_t { kGiven, kGuessed };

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
  bool is_plain_load_or_store() const {
    return (op() == Op::kLoad || op() == Op::kStore) && access().is_plain();
  }
  bool is_floating() const { return info().family == OpInfo::kFloating; }
  bool is_terminator() const { return info().has_any(OpInfo::kTerminates); }
  // Whether it must run even if nothing uses its value.
  bool has_effect() const {
    return info().has_any(OpInfo::kWrites | OpInfo::kTerminates) ||
           (op() == Op::kLoad && !access().is_plain());
  }

  bool operator==(const Inst&) const = default;

 private:
  uint32_t head_;
  uint32_t fields_[3];
};

static_assert(sizeof(Inst) == 16);

}  // namespace floe

#endif  // FLOE_SRC_IR_INST_H_
