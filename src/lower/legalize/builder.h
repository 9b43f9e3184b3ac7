// Appends instructions to the current node, and legalises them as it goes.
//
// Emit takes any operation on any type. It folds what it can, places what is legal, and hands the
// rest to a lowering, which emits simpler operations in turn. So a lowering is written once, in
// generic operations, and serves scalars, vectors and wide integers alike.
//
// A value of an illegal type stands in no node. It is a constant, or a kParts that lists its parts;
// Form says what they are. Parts may be of illegal types themselves.
//
// One rule covers integers of every width: the bits of a part above the value's width are
// undefined. An operation that depends on them extends its operands first. Likewise, the lanes that
// pad a vector's last register are undefined, and never reach memory or a division.

#ifndef FLOE_SRC_LOWER_LEGALIZE_BUILDER_H_
#define FLOE_SRC_LOWER_LEGALIZE_BUILDER_H_

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "llvm/ADT/SmallVector.h"
#include "src/ir/cfg.h"
#include "src/ir/legality.h"

namespace floe::legalize {

using Values = llvm::SmallVector<Value, 8>;
using ValueSpan = absl::Span<const Value>;

inline constexpr Value kNoValue = kNo<Value>;

// How a value is held.
enum class Form : uint8_t {
  kLegal,      // As itself.
  kInteger,    // As the next wider legal integer, or as words, least significant first.
  kBits,       // A float that the target lacks, as one integer.
  kRegisters,  // A vector, as legal vectors with the same type of lane.
  kMask,       // A vector of i1, as one vector of wider lanes, each 0 or -1. Any width may occur.
  kLanes,      // A vector, as its lanes.
  kFields,     // An aggregate, as its fields, or as nothing if its size is 0.
  kMemory,     // A large aggregate, as the address of a copy that does not change.
};

// Which vector registers a value is taken apart into.
enum class Width : uint8_t { kNarrow, kWide };

// The type of a vector register with such lanes, which may not be legal.
constexpr Type RegisterOf(Type lane) { return Type::VectorOf(lane, kVectorBits / lane.bits()); }
constexpr Type WideRegisterOf(Type lane) {
  return Type::VectorOf(lane, 2 * kVectorBits / lane.bits());
}
// The same shape with integer lanes.
constexpr Type IntLanes(Type type, uint32_t bits) { return type.WithLane(Type::Int(bits)); }
constexpr Type AsInt(Type type) { return IntLanes(type, type.lane_bits()); }

// What is known of an access at `offset` from the one given.
inline Access AtOffset(Access access, uint64_t offset) {
  access.align_log2 = std::min<int>(access.align_log2, std::countr_zero(offset));
  return access;
}

// The two results of a tuple.
struct Pair {
  Value first;
  Value second;
};

class Builder {
 public:
  // A value, or a number that takes the other operand's type.
  struct Operand {
    // NOLINTBEGIN(google-explicit-constructor)
    Operand(Value given) : value(given) {}
    Operand(int64_t given) : number(given) {}
    // NOLINTEND(google-explicit-constructor)
    Value value = kNoValue;
    int64_t number = 0;
  };

  Builder(Cfg& cfg, const Legality& legality) : cfg_(cfg), legality_(legality) {}

  Cfg& cfg() const { return cfg_; }
  const Legality& legality() const { return legality_; }
  Type word() const { return legality_.word; }
  Type TypeOf(Value value) const { return cfg_.type(value); }
  const AggregateType& aggregate(Type type) const { return cfg_.module().aggregate(type); }

  // Records the first refusal. The lowering goes on, with an undefined value where need be.
  void Refuse(std::string_view what);
  // Whether the target has no way to hold such lanes, which is then recorded.
  bool Refuses(Type type);
  // Refuses a function that has outgrown its limit. Returns whether all is still well.
  bool CheckSize();
  const absl::Status& status() const { return status_; }

  // Where the function stores its result, if that goes through memory.
  Value result_address() const { return result_address_; }
  void set_result_address(Value address) { result_address_ = address; }

  // ----- Operations. No operand may be a kCopy. -----

  Value Emit(Inst inst);
  Value EmitList(Op op, Type type, ValueSpan operands, Inst::Field c = {});
  Values ListOf(Inst inst) const;

  Value Unary(Op op, Value x) { return Emit({op, TypeOf(x), x}); }
  Value Binary(Op op, Value x, Operand y);
  Value Convert(Op op, Value x, Type to) { return Emit({op, to, x}); }
  // For kSAddOverflow to kUMulOverflow, kSMulWide and kUMulWide.
  Pair BinaryPair(Op op, Value x, Value y);

  Value Add(Value x, Operand y) { return Binary(Op::kAdd, x, y); }
  Value Sub(Value x, Operand y) { return Binary(Op::kSub, x, y); }
  Value Mul(Value x, Operand y) { return Binary(Op::kMul, x, y); }
  Value And(Value x, Operand y) { return Binary(Op::kAnd, x, y); }
  Value Or(Value x, Operand y) { return Binary(Op::kOr, x, y); }
  Value Xor(Value x, Operand y) { return Binary(Op::kXor, x, y); }
  Value Shl(Value x, Operand y) { return Binary(Op::kShl, x, y); }
  Value LShr(Value x, Operand y) { return Binary(Op::kLShr, x, y); }
  Value AShr(Value x, Operand y) { return Binary(Op::kAShr, x, y); }
  Value Not(Value x) { return Xor(x, -1); }
  Value Compare(IntPredicate predicate, Value x, Operand y);
  Value Compare(FloatPredicate predicate, Value x, Value y);
  Value Select(Value condition, Value if_true, Operand if_false);

  // -1 where x is negative, and 0 elsewhere.
  Value SignOf(Value x) { return AShr(x, TypeOf(x).lane_bits() - 1); }
  // -x where `sign` is -1, and x where it is 0.
  Value NegateIf(Value sign, Value x) { return Sub(Xor(x, sign), sign); }

  Value Trunc(Value x, Type to) { return Convert(Op::kTrunc, x, to); }
  Value ZExt(Value x, Type to) { return Convert(Op::kZExt, x, to); }
  Value SExt(Value x, Type to) { return Convert(Op::kSExt, x, to); }
  Value Bitcast(Value x, Type to) { return Convert(Op::kBitcast, x, to); }
  // Widens, and leaves the new bits undefined.
  Value AnyExt(Value x, Type to);
  // Truncates, or extends with zeros.
  Value Resize(Value x, Type to);

  Value Lane(Value vector, uint32_t i);
  Value WithLane(Value vector, uint32_t i, Value lane);
  Value Splat(Value lane, Type type) { return Convert(Op::kSplat, lane, type); }
  Value Shuffle(Value x, Value y, absl::Span<const uint32_t> lanes);

  Value Offset(Value address, uint64_t bytes);
  // `access` describes `address`; these work out the alignment at `offset`.
  Value Load(Type type, Value address, Access access, uint64_t offset = 0);
  void Store(Value value, Value address, Access access, uint64_t offset = 0);
  Value CallHelper(const char* name, Type result, ValueSpan arguments,
                   CallingConvention convention = CallingConvention::kC);

  // A fresh local variable, and how to access it.
  Value SlotFor(Type type);
  Access AlignedFor(Type type) const;

  // Runs `body` once, and again while it returns true. It updates `state`, which starts as given.
  void Loop(Values& state, absl::FunctionRef<Value()> body);

  // ----- Constants, the same in every lane -----

  // Sign-extends or truncates `number`. For a float, it is the bits.
  Value Constant(Type type, int64_t number);
  // Ones from bit `begin` up to bit `end`.
  Value Ones(Type type, uint32_t begin, uint32_t end);
  Value TopBit(Type type) { return Ones(type, type.lane_bits() - 1, type.lane_bits()); }
  std::optional<int64_t> AsConstant(Value value) const;
  // The scalar that fills a vector, or none.
  Value SplatScalar(Value vector);

  // ----- Parts -----

  Form FormOf(Type type) const;
  uint32_t NumParts(Type type) const;
  // Of a mask, the type that it takes where its producer is unknown.
  Type PartType(Type type, uint32_t i = 0) const;
  // The integer type that has the same parts and no undefined bits.
  Type Container(Type type) const { return Type::Int(NumParts(type) * PartType(type).bits()); }

  Value Part(Value value, uint32_t i);
  Values Parts(Value value);
  Value Join(Type type, ValueSpan parts);
  // The integer whose words are the first results of a legal tuple.
  Value JoinResults(Type type, Value tuple);
  Value Tuple(ValueSpan results) { return Join(kTuple, results); }

  // ----- Wide registers, each of which holds two parts of a vector. See wide_vectors.cc. -----

  // Whether the type fills a whole number of them; and whether the target computes on those.
  bool FillsWideRegisters(Type type) const;
  bool IsWide(Type type) const {
    return legality_.computes_on_wide_registers && FillsWideRegisters(type);
  }
  Value WidePart(Value value, uint32_t i);
  Values WideParts(Value value);
  Value JoinWide(Type type, ValueSpan registers);

  // A mask's lanes at the given width, and the reverse.
  Value MaskLanes(Value mask, uint32_t bits);
  Value MaskOf(Value lanes) { return Join(IntLanes(TypeOf(lanes), 1), {lanes}); }

  // Takes a value apart into legal ones, whose types depend on its type alone, and the reverse.
  void Flatten(Value value, Values& legal, Width width = Width::kNarrow);
  Value Assemble(Type type, absl::FunctionRef<Value(Type)> next_legal,
                 Width width = Width::kNarrow);

 private:
  Value ValueOf(Operand operand, Type type);
  Value PartOfConstant(Value constant, uint32_t i);
  Value Concatenate(Value low, Value high);
  ValueList FlatList(ValueSpan values);

  Cfg& cfg_;
  const Legality& legality_;
  absl::Status status_;
  Value result_address_ = kNoValue;
};

}  // namespace floe::legalize

#endif  // FLOE_SRC_LOWER_LEGALIZE_BUILDER_H_
