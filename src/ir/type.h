// The types of values.

#ifndef FLOE_SRC_IR_TYPE_H_
#define FLOE_SRC_IR_TYPE_H_

#include <cstdint>

namespace floe {

enum class AggregateId : uint32_t {};

// A type in 24 bits. Scalars and vectors describe themselves, so that any thread can make one;
// only aggregates refer to a table, the module's. A pointer is an integer of the target's width.
// A float's width names its format: IEEE 16, 32, 64 and 128, and x87's 80.
class Type {
 public:
  constexpr Type() = default;

  static constexpr Type Int(uint32_t bits) { return {kInt, bits}; }
  static constexpr Type Float(uint32_t bits) { return {kFloat, bits}; }
  static constexpr Type VectorOf(Type lane, uint32_t lanes) {
    return {lane.kind() | kVector, lanes << kLaneBitsWidth | lane.payload()};
  }
  static constexpr Type Aggregate(AggregateId id) {
    return {kAggregate, static_cast<uint32_t>(id)};
  }
  // The type of an instruction with several results, which kResult instructions name.
  static constexpr Type Tuple() { return {kOther, 1}; }
  static constexpr Type FromRaw(uint32_t raw) { return {raw & 7, raw >> 3}; }

  constexpr bool is_void() const { return raw_ == 0; }
  constexpr bool is_int() const { return kind() == kInt; }
  constexpr bool is_float() const { return kind() == kFloat; }
  constexpr bool is_vector() const { return (raw_ & kVector) != 0; }
  constexpr bool is_aggregate() const { return kind() == kAggregate; }

  // A scalar counts as its own single lane.
  constexpr uint32_t lanes() const { return is_vector() ? payload() >> kLaneBitsWidth : 1; }
  constexpr uint32_t lane_bits() const {
    return is_vector() ? payload() & ((1 << kLaneBitsWidth) - 1) : payload();
  }
  constexpr Type lane() const { return {kind() & ~kVector, lane_bits()}; }
  // The same shape with other lanes.
  constexpr Type WithLane(Type lane) const { return is_vector() ? VectorOf(lane, lanes()) : lane; }

  // For scalars and vectors. A load or store touches exactly `bytes()`.
  constexpr uint32_t bits() const { return is_vector() ? lanes() * lane_bits() : payload(); }
  constexpr uint32_t bytes() const { return (bits() + 7) / 8; }

  constexpr AggregateId aggregate() const { return AggregateId{payload()}; }
  constexpr uint32_t raw() const { return raw_; }
  constexpr bool operator==(const Type&) const = default;

 private:
  static constexpr uint32_t kOther = 0, kInt = 1, kFloat = 2, kAggregate = 3, kVector = 4;
  static constexpr uint32_t kLaneBitsWidth = 9;

  constexpr Type(uint32_t kind, uint32_t payload) : raw_(payload << 3 | kind) {}
  constexpr uint32_t kind() const { return raw_ & 7; }
  constexpr uint32_t payload() const { return raw_ >> 3; }

  uint32_t raw_ = 0;
};

inline constexpr Type kVoid;
inline constexpr Type kTuple = Type::Tuple();
inline constexpr Type kI1 = Type::Int(1);
inline constexpr Type kI8 = Type::Int(8);
inline constexpr Type kI16 = Type::Int(16);
inline constexpr Type kI32 = Type::Int(32);
inline constexpr Type kI64 = Type::Int(64);
inline constexpr Type kI128 = Type::Int(128);
inline constexpr Type kF16 = Type::Float(16);
inline constexpr Type kF32 = Type::Float(32);
inline constexpr Type kF64 = Type::Float(64);
inline constexpr Type kF80 = Type::Float(80);
inline constexpr Type kF128 = Type::Float(128);

}  // namespace floe

#endif  // FLOE_SRC_IR_TYPE_H_
