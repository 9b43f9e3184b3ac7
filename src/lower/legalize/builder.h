// An editor that legalises what it is given.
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

#include <cstdint>
#include <span>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "src/ir/cfg.h"
#include "src/ir/editor.h"
#include "src/ir/legality.h"

namespace floe::legalize {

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
class Builder final : public Editor {
 public:
  Builder(Cfg& cfg, const Legality& legality) : Editor(cfg), legality_(legality) {}

  const Legality& legality() const { return legality_; }
  Type word() const { return legality_.word; }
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

  Value Emit(Inst inst) override;
  // Widens, and leaves the new bits undefined.
  Value AnyExt(Value x, Type to);
  // A fresh local variable, and how to access it.
  Value SlotFor(Type type);
  Access AlignedFor(Type type) const;

  // Runs `body` once, and again while it returns true. It updates `state`, which starts as given.
  void Loop(Values& state, absl::FunctionRef<Value()> body);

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
  Value Join(Type type, std::span<const Value> parts);
  // The integer whose words are the first results of a legal tuple.
  Value JoinResults(Type type, Value tuple);
  Value Tuple(std::span<const Value> results) { return Join(kTuple, results); }

  // ----- Wide registers, each of which holds two parts of a vector. See wide_vectors.cc. -----

  // Whether the type fills a whole number of them; and whether the target computes on those.
  bool FillsWideRegisters(Type type) const;
  bool IsWide(Type type) const {
    return legality_.computes_on_wide_registers && FillsWideRegisters(type);
  }
  Value WidePart(Value value, uint32_t i);
  Values WideParts(Value value);
  Value JoinWide(Type type, std::span<const Value> registers);

  // A mask's lanes at the given width, and the reverse.
  Value MaskLanes(Value mask, uint32_t bits);
  Value MaskOf(Value lanes) { return Join(IntLanes(TypeOf(lanes), 1), {{lanes}}); }

  // Takes a value apart into legal ones, whose types depend on its type alone, and the reverse.
  void Flatten(Value value, Values& legal, Width width = Width::kNarrow);
  Value Assemble(Type type, absl::FunctionRef<Value(Type)> next_legal,
                 Width width = Width::kNarrow);

 private:
  Value PartOfConstant(Value constant, uint32_t i);
  Value Concatenate(Value low, Value high);
  ValueList FlatList(std::span<const Value> values);

  const Legality& legality_;
  absl::Status status_;
  Value result_address_ = kNo<Value>;
};

}  // namespace floe::legalize

#endif  // FLOE_SRC_LOWER_LEGALIZE_BUILDER_H_
