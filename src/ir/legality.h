// What a target's instruction selector accepts. This table and the module's Abi are all that the
// legaliser knows of a target.

#ifndef FLOE_SRC_IR_LEGALITY_H_
#define FLOE_SRC_IR_LEGALITY_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>

#include "src/ir/attributes.h"
#include "src/ir/inst.h"
#include "src/ir/type.h"

namespace floe {

inline constexpr uint32_t kVectorBits = 128;

inline constexpr Type kI8x16 = Type::VectorOf(kI8, 16);
inline constexpr Type kI16x8 = Type::VectorOf(kI16, 8);
inline constexpr Type kI32x4 = Type::VectorOf(kI32, 4);
inline constexpr Type kI64x2 = Type::VectorOf(kI64, 2);
inline constexpr Type kF32x4 = Type::VectorOf(kF32, 4);
inline constexpr Type kF64x2 = Type::VectorOf(kF64, 2);

// A set of the types that some target can hold in a register.
class TypeSet {
 public:
  constexpr TypeSet() = default;
  constexpr TypeSet(std::initializer_list<Type> types) {
    for (const Type type : types) bits_ |= 1u << Position(type);
  }
  static constexpr TypeSet All() { return FromBits(~1u); }

  constexpr bool Has(Type type) const { return (bits_ >> Position(type) & 1) != 0; }
  // Without a branch, but false for every vector.
  constexpr bool HasScalar(Type type) const { return (bits_ >> ScalarPosition(type) & 1) != 0; }

  constexpr TypeSet operator|(TypeSet other) const { return FromBits(bits_ | other.bits_); }
  constexpr TypeSet operator-(TypeSet other) const { return FromBits(bits_ & ~other.bits_); }

 private:
  // Scalars stand at positions 1 to 15, and a vector 16 above its lane. No set has 0 or 16.
  static constexpr uint32_t kPastScalars = kF128.raw() + 1;
  static constexpr auto kScalarPositions = [] {
    std::array<uint8_t, kPastScalars + 1> positions = {};
    uint8_t next = 1;
    for (const Type type :
         {kVoid, kTuple, kI1, kI8, kI16, kI32, kI64, kF16, kF32, kF64, kF80, kF128})
      positions[type.raw()] = next++;
    return positions;
  }();

  static constexpr uint32_t ScalarPosition(Type type) {
    return kScalarPositions[type.raw() < kPastScalars ? type.raw() : kPastScalars];
  }
  static constexpr uint32_t Position(Type type) {
    if (!type.is_vector()) return ScalarPosition(type);
    const uint32_t lane = type.bits() == kVectorBits ? ScalarPosition(type.lane()) : 0;
    return lane == 0 ? 0 : 16 + lane;
  }
  static constexpr TypeSet FromBits(uint32_t bits) {
    TypeSet set;
    set.bits_ = bits;
    return set;
  }

  uint32_t bits_ = 0;
};

// A routine of the compiler's runtime that performs an operation.
struct RuntimeHelper {
  Op op;
  Type result;
  Type operand;
  const char* name;
  CallingConvention convention = CallingConvention::kC;
  bool follows_quotient = false;  // The routine returns a quotient, and the result after it.
};

// How vectors cross calls. That follows the processor that the function was written for, which
// need not be the one that it is compiled for.
struct VectorAbi {
  // The sizes of the registers that take a vector whole. Without any, it goes lane by lane.
  uint32_t min_bits = kVectorBits;
  uint32_t max_bits = 0;
  // Whether a vector of a few integers gets wider lanes to fill a register, rather than more lanes.
  bool widens_lanes = false;
  bool has_half_lanes = false;
  bool is_private = false;  // No other compiler's code calls or is called.
};

// An operation is looked up by its subject: the type of what it compares, converts, stores or takes
// apart, and otherwise the type of its result. What the table does not allow, the legaliser does on
// 32 bits if it is narrower, hands to a helper, or builds from other operations.
//
// Some limits hold on every target:
// - The bits of a register above its value's width are undefined.
// - i1 is compared only for equality, and kFCmp is never kTrue or kFalse.
// - A comparison of vectors gives, and kSelect takes, a mask: integer lanes as wide as the other
//   operands', each 0 or -1.
// - A lane index is a constant within the vector, and kShuffle's operands have its result's type.
// - A vector is shifted by a kSplat, or by a constant whose lanes are equal, unless its type is
//   among `shifts_by_lane`.
// - Atomic accesses are to integers, and are aligned to their size.
// - A division by a constant other than 0 has become shifts and multiplications.
struct Legality {
  struct Rule {
    TypeSet subjects;
    TypeSet results;
  };

  // Allows what every selector must do with the types that it holds in registers: constants, phis,
  // memory accesses, calls, terminators and the like.
  Legality(Type word_type, TypeSet register_types);

  void Allow(std::initializer_list<Op> ops, TypeSet subjects);
  // For conversions: from any of `subjects` to any of `results` that has the right shape.
  void Allow(std::initializer_list<Op> ops, TypeSet subjects, TypeSet results);
  void Allow(std::initializer_list<RmwOp> ops);

  bool Allows(Op op, Type subject) const { return rules[IndexOf(op)].subjects.Has(subject); }
  bool Allows(Op op, Type subject, Type result) const {
    return Allows(op, subject) && rules[IndexOf(op)].results.Has(result);
  }
  bool Allows(RmwOp op) const { return (rmw_ops >> IndexOf(op) & 1) != 0; }
  bool IsMisaligned(Type type, Access access) const {
    return requires_alignment && !type.is_vector() &&
           !access.IsAlignedTo(std::min(type.bytes(), word.bytes()));
  }
  // Whether a value of the type is passed and returned just as it is held.
  bool CrossesCallsWhole(Type type) const {
    return types.Has(type) && (!type.is_vector() || vector_abi.max_bits != 0);
  }
  const RuntimeHelper* FindHelper(Op op, Type operand, Type result) const;

  Type word;
  TypeSet types;  // The legal ones, with kVoid and kTuple.
  std::array<Rule, kNumOps> rules = {};
  TypeSet rotates;  // Where a funnel shift of a value with itself is allowed, even if no other is.
  TypeSet shifts_by_lane;
  // The vectors that a kMaskedLoad or a kMaskedStore can take. Such a load's other lanes are zero.
  TypeSet masked_accesses;
  // Whether a kNarrow can saturate, and whether there are kSumDistances and kSumProducts.
  bool saturates_narrow_lanes = false;
  bool sums_narrow_lanes = false;
  uint32_t rmw_ops = 0;
  std::span<const RuntimeHelper> helpers;

  // The words of each operand of a kAddWide, kSubWide or kCmpWide, which all need registers at
  // once.
  uint32_t max_wide_words = 2;
  VectorAbi vector_abi;
  // Whether vector arithmetic and comparisons take subnormal numbers for zero.
  bool flushes_subnormal_lanes = false;
  // Whether the helpers that convert a half always round to nearest, and raise no exception.
  bool converts_halves_quietly = false;
  // Whether a builtin takes a vector of 64 bits as the f64 with the same bits.
  bool passes_short_vectors_as_f64 = false;
  // Whether there are registers of twice kVectorBits, for builtins; and whether those can do all
  // that the table allows of the others. wide_vectors.cc says what the selector then meets.
  bool has_wide_registers = false;
  bool computes_on_wide_registers = false;
  // Whether a scalar access must be aligned to its size, or to a word if that is less.
  bool requires_alignment = false;
  // Longer copies and fills call the C library.
  uint32_t max_inline_copy_bytes = 0;
};

}  // namespace floe

#endif  // FLOE_SRC_IR_LEGALITY_H_
