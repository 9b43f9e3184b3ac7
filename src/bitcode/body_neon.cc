// The NEON intrinsics that are ordinary operations under another name.

#include <optional>

#include "src/bitcode/body_reader.h"

namespace floe::bitcode {

// `name` is what follows "llvm.arm.neon.", and the arguments are in operands_. None if it is not
// one of these, or has the wrong type.
std::optional<Value> BodyReader::LowerNeon(std::string_view name, Type type) {
  name = name.substr(0, name.find('.'));
  if (operands_.size() < 2) return std::nullopt;
  const Value first = operands_[0];
  const Value second = operands_[1];
  if (TypeOf(first) == pointer_type_) {
    if (name == "vst1" && type.is_void()) return Emit({Op::kStore, kVoid, first, second, Access{}});
    if (name == "vld1" && type.is_vector()) return Emit({Op::kLoad, type, first, {}, Access{}});
    if (name == "vld2" || name == "vld3" || name == "vld4") return LoadInterleaved(first, type);
    return std::nullopt;
  }
  if (!type.is_vector() || !type.lane().is_int() || type.bits() > 128 ||
      TypeOf(first) != TypeOf(second)) {
    return std::nullopt;
  }
  if (name == "vshiftins" && TypeOf(first) == type) return ShiftAndInsert(type);
  if ((name != "vmullu" && name != "vmulls") ||
      TypeOf(first) != type.WithLane(Type::Int(type.lane_bits() / 2))) {
    return std::nullopt;
  }
  const Op extension = name == "vmullu" ? Op::kZExt : Op::kSExt;
  const Value left = Emit({extension, type, first});
  return Emit({Op::kMul, type, left, Emit({extension, type, second})});
}

// Deals the lanes in memory to the struct's vectors in turn.
std::optional<Value> BodyReader::LoadInterleaved(Value address, Type type) {
  if (!type.is_aggregate()) return std::nullopt;
  const uint64_t count = module_.aggregate(type).num_fields;
  const Type vector = FieldType(type, 0);
  if (count > 4 || !vector.is_vector() || vector.bits() > 128) return std::nullopt;
  const Type whole = Type::VectorOf(vector.lane(), count * vector.lanes());
  const Value all = Emit({Op::kLoad, whole, address, {}, Access{}});
  Vector<Value> fields;
  for (uint32_t field = 0; field < count; ++field) {
    lanes_.clear();
    for (uint32_t i = field; i < whole.lanes(); i += count) lanes_.push_back(i);
    fields.push_back(Checked(Emit({Op::kShuffle, vector, all, all, cfg_->AddNumbers(lanes_)}),
                             FieldType(type, field)));
  }
  return Emit({Op::kBuild, type, {}, cfg_->AddList(fields)});
}

// The second operand is shifted, to the right if the count is negative, and the first fills the
// gap.
std::optional<Value> BodyReader::ShiftAndInsert(Type type) {
  const Inst counts = InstOf(operands_.back());
  if (counts.type() != type || type.lane_bits() > 64) return std::nullopt;
  if (counts.op() == Op::kZero) return operands_[1];
  if (counts.op() != Op::kWords) return std::nullopt;
  const uint32_t bits = type.lane_bits();
  const int64_t count = SignExtend(cfg_->words(counts)[0], bits);
  if (count <= -int64_t{bits} || count >= bits) return operands_[0];

  const auto in_all_lanes = [&](uint64_t lane) {
    words_.assign(type.lanes(), lane & LowMask(bits));
    return cfg_->Words(type, words_);
  };
  const Value shifted = Emit({count < 0 ? Op::kLShr : Op::kShl, type, operands_[1],
                              in_all_lanes(count < 0 ? -count : count)});
  const Value gap = in_all_lanes(count < 0 ? ~LowMask(bits + count) : LowMask(count));
  return Emit({Op::kOr, type, shifted, Emit({Op::kAnd, type, operands_[0], gap})});
}

}  // namespace floe::bitcode
