// The half of the Builder that takes illegal values apart and puts them together.

#include <algorithm>
#include <bit>

#include "src/lower/legalize/builder.h"
#include "src/lower/legalize/lowerings.h"

namespace floe::legalize {
namespace {

// Past this size, the parts of an aggregate would only be spilled one by one.
constexpr uint64_t kMaxFlattenedBytes = 256;

constexpr uint32_t DivideUp(uint32_t x, uint32_t y) { return (x + y - 1) / y; }

}  // namespace

Form Builder::FormOf(Type type) const {
  if (legality_.types.Has(type)) return Form::kLegal;
  if (type.is_int()) return Form::kInteger;
  if (type == kF16 || type == kF128) return Form::kBits;
  if (type.is_aggregate())
    return aggregate(type).size <= kMaxFlattenedBytes ? Form::kFields : Form::kMemory;
  if (!type.is_vector()) return Form::kLegal;  // A float that will be refused.
  if (type.lanes() == 1) return Form::kLanes;
  if (type.lane() == kI1) return legality_.types.Has(kI8x16) ? Form::kMask : Form::kLanes;
  return legality_.types.Has(RegisterOf(type.lane())) ? Form::kRegisters : Form::kLanes;
}

uint32_t Builder::NumParts(Type type) const {
  switch (FormOf(type)) {
    case Form::kInteger: return DivideUp(type.bits(), word().bits());
    case Form::kRegisters: return DivideUp(type.bits(), kVectorBits);
    case Form::kLanes: return type.lanes();
    case Form::kFields: return aggregate(type).size == 0 ? 0 : aggregate(type).num_fields;
    default: return 1;
  }
}

Type Builder::PartType(Type type, uint32_t i) const {
  switch (FormOf(type)) {
    case Form::kLegal: return type;
    case Form::kInteger: {
      uint32_t bits = std::min(std::bit_ceil(type.bits()), word().bits());
      while (!legality_.types.Has(Type::Int(bits))) bits *= 2;
      return Type::Int(bits);
    }
    case Form::kBits: return AsInt(type);
    case Form::kRegisters: return RegisterOf(type.lane());
    case Form::kMask:
      return IntLanes(type, std::max(kVectorBits / std::bit_ceil(type.lanes()), 8u));
    case Form::kLanes: return type.lane();
    case Form::kFields: return aggregate(type).field_type(i);
    default: return cfg_.pointer_type();
  }
}

Value Builder::PartOfConstant(Value constant, uint32_t i) {
  const Inst inst = cfg_[constant];
  const Type type = inst.type();
  const Type part = PartType(type, i);
  switch (FormOf(type)) {
    case Form::kMask: return MaskLanes(constant, part.lane_bits());
    case Form::kBits: {
      Inst bits = inst;
      bits.set_type(part);
      return cfg_.New(bits);
    }
    case Form::kMemory: {
      const Value slot = SlotFor(type);
      Store(constant, slot, AlignedFor(type));
      return slot;
    }
    default: break;
  }
  if (inst.op() == Op::kUndef) return cfg_.Undef(part);
  if (inst.op() == Op::kZero) return cfg_.Zero(part);
  if (type.is_int()) {
    const uint32_t at = i * part.bits();
    const uint64_t bits = inst.op() == Op::kConst ? inst.signed_value() : cfg_.words(inst)[at / 64];
    return cfg_.Const(part, bits >> at % 64);
  }
  if (!part.is_vector()) return Lane(constant, i);

  // The padding repeats the last lane, so that a uniform vector stays so.
  llvm::SmallVector<uint64_t, 16> lanes;
  for (uint32_t k = 0; k < part.lanes(); ++k)
    lanes.push_back(cfg_.words(inst)[std::min(i * part.lanes() + k, type.lanes() - 1)]);
  return cfg_.Words(part, lanes);
}

Value Builder::Part(Value value, uint32_t i) {
  const Inst inst = cfg_[value];
  if (inst.op() == Op::kParts) return cfg_.list(inst.list())[i];
  return FormOf(inst.type()) == Form::kLegal ? value : PartOfConstant(value, i);
}

Values Builder::Parts(Value value) {
  Values parts;
  for (uint32_t i = 0, count = NumParts(TypeOf(value)); i < count; ++i)
    parts.push_back(Part(value, i));
  return parts;
}

Value Builder::Join(Type type, std::span<const Value> parts) {
  if (type != kTuple && FormOf(type) == Form::kLegal) return parts[0];
  if (!FillsWideRegisters(type)) return cfg_.New({Op::kParts, type, {}, cfg_.AddList(parts)});
  Values all(parts.begin(), parts.end());
  for (size_t i = 0; i < parts.size(); i += 2) all.push_back(Concatenate(parts[i], parts[i + 1]));
  return cfg_.New({Op::kParts, type, {}, cfg_.AddList(all)});
}

Value Builder::JoinResults(Type type, Value tuple) {
  Values words;
  for (uint32_t i = 0; i < NumParts(type); ++i)
    words.push_back(Emit({Op::kResult, word(), tuple, i}));
  return Join(type, words);
}

Value Builder::MaskLanes(Value mask, uint32_t bits) {
  const Inst inst = cfg_[mask];
  if (inst.op() == Op::kParts) return ResizeMaskLanes(*this, Part(mask, 0), bits);
  const Type type = IntLanes(inst.type(), bits);
  if (inst.op() != Op::kWords) return cfg_.Zero(type);
  llvm::SmallVector<uint64_t, 16> lanes;
  for (const uint64_t lane : cfg_.words(inst)) lanes.push_back(lane * LowMask(bits));
  return cfg_.Words(type, lanes);
}

void Builder::Flatten(Value value, Values& legal, Width width) {
  const Type type = TypeOf(value);
  if (width == Width::kWide && FillsWideRegisters(type)) return legal.append(WideParts(value));
  switch (FormOf(type)) {
    case Form::kLegal:
      Refuses(type);
      legal.push_back(value);
      break;
    case Form::kMask: Flatten(MaskLanes(value, PartType(type).lane_bits()), legal, width); break;
    default:
      for (const Value part : Parts(value)) Flatten(part, legal, width);
  }
}

Value Builder::Assemble(Type type, absl::FunctionRef<Value(Type)> next_legal, Width width) {
  if (FormOf(type) == Form::kLegal) {
    Refuses(type);
    return next_legal(type);
  }
  Values parts;
  if (width == Width::kWide && FillsWideRegisters(type)) {
    while (parts.size() < NumParts(type) / 2)
      parts.push_back(next_legal(WideRegisterOf(type.lane())));
    return JoinWide(type, parts);
  }
  for (uint32_t i = 0, count = NumParts(type); i < count; ++i)
    parts.push_back(Assemble(PartType(type, i), next_legal, width));
  return Join(type, parts);
}

}  // namespace floe::legalize
