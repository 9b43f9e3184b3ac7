#include "src/input/bitcode/module/constant_folder.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "src/input/bitcode/opcodes.h"
#include "src/ir/constant_folder.h"
#include "src/ir/limits.h"

namespace floe::bitcode {
namespace {

using absl::int128;
using absl::uint128;
using Kind = Constant::Kind;

uint128 Unsigned(uint128 number, uint32_t bits) {
  return number & absl::Uint128Max() >> (Address::kMaxBits - bits);
}

int128 Signed(uint128 number, uint32_t bits) {
  const uint128 sign = uint128{1} << (bits - 1);
  return static_cast<int128>((Unsigned(number, bits) ^ sign) - sign);
}

// The arithmetic wraps, so it is unsigned.
Address FromBits(uint128 bits) { return {.addend = static_cast<int128>(bits)}; }

}  // namespace

ConstantFolder::ConstantFolder(Module& module, ModuleTables& tables, FirstError& errors)
    : module_(module),
      tables_(tables),
      errors_(errors),
      max_steps_(std::min(kMaxSharedConstants, module.limits.data_bytes) +
                 uint64_t{8} * tables.stream.bytes.size()) {}

Address ConstantFolder::Refuse() {
  errors_.Unsupported("constant expression, which no relocation can express, in", subject_);
  return {};
}

bool ConstantFolder::Step(uint32_t depth) {
  const uint32_t max_depth = module_.limits.nesting;
  if (depth > max_depth) errors_.PastLimit("the nesting of constants", max_depth);
  if (++steps_ > max_steps_) errors_.PastLimit("the number of initial values", max_steps_);
  return errors_.ok();
}

Type ConstantFolder::TypeOf(uint64_t number) const {
  const Constant* constant = tables_.constants.Find(number);
  return constant != nullptr ? constant->type->ir : module_.pointer_type;
}

Address ConstantFolder::Fold(uint64_t number, uint32_t lane, uint32_t depth) {
  if (!Step(depth)) return {};
  if (number < tables_.symbols.size()) {
    const GlobalId target = tables_.symbols[number].global;
    if (target == kNo<GlobalId>) return Refuse();
    return {.target = target, .bits = module_.pointer_type.bits()};
  }
  const Constant* constant = tables_.constants.Find(number);
  if (!errors_.Expect(constant != nullptr, "bad constant number")) return {};
  const Type type = constant->type->ir;
  if (type.is_void() || type.is_aggregate() || type.lane_bits() > Address::kMaxBits)
    return Refuse();
  if (!type.is_vector()) lane = 0;
  if (!errors_.Expect(lane < type.lanes(), "a constant has too few lanes")) return {};
  Address address = FoldExpression(*constant, lane, depth + 1);
  address.addend = Signed(address.addend, type.lane_bits());
  address.bits = address.is_number() ? Address::kMaxBits : std::min(address.bits, type.lane_bits());
  address.is_wide_sum &= address.bits < type.lane_bits();
  return address;
}

int128 ConstantFolder::Number(uint64_t number, uint32_t lane, uint32_t depth) {
  const Address address = Fold(number, lane, depth);
  return (address.is_number() ? address : Refuse()).addend;
}

// A lane that the vector lacks is poison.
Address ConstantFolder::Pick(uint64_t vector, int128 lane, uint32_t depth) {
  if (lane < 0 || lane >= TypeOf(vector).lanes()) return {};
  return Fold(vector, static_cast<uint32_t>(lane), depth);
}

Address ConstantFolder::FoldExpression(const Constant& constant, uint32_t lane, uint32_t depth) {
  if (uint64_t words[2]; ReadLane(constant, lane, words))
    return FromBits(absl::MakeUint128(words[1], words[0]));
  const std::span<const uint64_t> operands = constant.operands;
  const auto index = [&](uint64_t number) {
    const int128 value = Number(number, 0, depth);
    return errors_.ok() ? static_cast<int128>(Unsigned(value, TypeOf(number).lane_bits())) : 0;
  };
  switch (constant.kind) {
    case Kind::kAggregate: return Fold(operands[lane], 0, depth);
    case Kind::kSame: return Fold(operands[0], lane, depth);
    case Kind::kBlockAddress:
      return {.target = LabelOf(constant), .bits = module_.pointer_type.bits()};
    case Kind::kCast: return FoldCast(constant, lane, depth);
    case Kind::kBinary: return FoldBinary(constant, lane, depth);
    case Kind::kCompare: return FoldComparison(constant, lane, depth);
    case Kind::kGep: return FoldGep(constant, lane, depth);
    case Kind::kSelect:
      return Fold(operands[Number(operands[0], lane, depth) != 0 ? 1 : 2], lane, depth);
    case Kind::kExtractLane: return Pick(operands[0], index(operands[1]), depth);
    case Kind::kInsertLane: return Fold(operands[index(operands[2]) == lane ? 1 : 0], lane, depth);
    case Kind::kShuffle: {
      const int128 source = Number(operands[2], lane, depth);
      const uint32_t count = TypeOf(operands[0]).lanes();
      return source < count ? Pick(operands[0], source, depth)
                            : Pick(operands[1], source - count, depth);
    }
    default: return Refuse();
  }
}

Address ConstantFolder::FoldCast(const Constant& cast, uint32_t lane, uint32_t depth) {
  const auto code = static_cast<CastCode>(cast.number);
  const Type from = TypeOf(cast.operands[0]);
  if (code >= CastCode::kFpToUi && code <= CastCode::kFpExt) return Refuse();
  if (code == CastCode::kBitcast && from.lanes() != cast.type->ir.lanes())
    return FoldRegrouping(cast, lane, depth);
  const Address address = Fold(cast.operands[0], lane, depth);
  const bool extends_sum = address.is_wide_sum && cast.type->ir.lane_bits() > from.lane_bits();
  if (!address.is_number()) return code == CastCode::kSExt || extends_sum ? Refuse() : address;
  if (code == CastCode::kSExt || !errors_.ok()) return address;
  return FromBits(Unsigned(address.addend, from.lane_bits()));
}

// Gathers the lane's bits from those lanes of the operand that overlap it.
Address ConstantFolder::FoldRegrouping(const Constant& bitcast, uint32_t lane, uint32_t depth) {
  const Type from = TypeOf(bitcast.operands[0]), to = bitcast.type->ir;
  if (!errors_.Expect(!from.is_aggregate() && from.bits() == to.bits(), "bad bitcast")) return {};
  const uint32_t width = from.lane_bits(), begin = lane * to.lane_bits();
  uint128 bits = 0;
  for (uint32_t at = begin; at < begin + to.lane_bits(); at += width - at % width) {
    const int128 source = Number(bitcast.operands[0], at / width, depth);
    if (!errors_.ok()) return {};
    bits |= Unsigned(source, width) >> at % width << (at - begin);
  }
  return FromBits(bits);
}

Address ConstantFolder::FoldBinary(const Constant& binary, uint32_t lane, uint32_t depth) {
  const auto code = static_cast<BinaryCode>(binary.number);
  const Type type = binary.type->ir.lane();
  if (!type.is_int() || code > BinaryCode::kXor) return Refuse();
  if (code != BinaryCode::kAdd && code != BinaryCode::kSub) {
    const int128 x = Number(binary.operands[0], lane, depth);
    const int128 y = Number(binary.operands[1], lane, depth);
    return {.addend =
                EvaluateBinary(kBinaryOperations[binary.number].on_integers, x, y, type.bits())
                    .value_or(0)};  // For poison too.
  }
  Address left = Fold(binary.operands[0], lane, depth);
  Address right = Fold(binary.operands[1], lane, depth);
  // Only a whole pointer is known not to have wrapped before it was widened.
  const auto may_have_wrapped = [&](const Address& address) {
    return address.bits < type.bits() && (address.bits < module_.pointer_type.bits() ||
                                          (address.base != kNo<GlobalId> && !address.is_wide_sum));
  };
  if (may_have_wrapped(left) || may_have_wrapped(right)) return Refuse();
  uint128 addend = right.addend;
  if (code == BinaryCode::kSub) {
    std::swap(right.target, right.base);
    addend = -addend;
  }
  if (left.target == right.base) left.target = right.base = kNo<GlobalId>;
  if (left.base == right.target) left.base = right.target = kNo<GlobalId>;
  if (std::max(left.target, right.target) != kNo<GlobalId> ||
      std::max(left.base, right.base) != kNo<GlobalId>) {
    return Refuse();
  }
  return {std::min(left.target, right.target), std::min(left.base, right.base),
          static_cast<int128>(addend + uint128{left.addend}), std::min(left.bits, right.bits),
          true};
}

Address ConstantFolder::FoldComparison(const Constant& comparison, uint32_t lane, uint32_t depth) {
  const std::optional<IntPredicate> predicate = DecodeIntPredicate(comparison.number);
  if (!predicate.has_value()) return Refuse();
  const int128 x = Number(comparison.operands[0], lane, depth);
  const int128 y = Number(comparison.operands[1], lane, depth);
  return FromBits(EvaluateComparison(*predicate, x, y));
}

Address ConstantFolder::FoldGep(const Constant& gep, uint32_t lane, uint32_t depth) {
  Address address = Fold(gep.operands[0], lane, depth);
  uint64_t offset = address.low_word();
  GepStep step = StepOver(tables_.types.At(gep.number, errors_), errors_);
  for (size_t i = 1; i < gep.operands.size(); ++i) {
    const uint64_t index = absl::Int128Low64(Number(gep.operands[i], lane, depth));
    if (i > 1) step = StepInto(*step.type, index, errors_);
    offset += step.offset + index * step.stride;
  }
  address.addend = offset;
  return address;
}

GlobalId ConstantFolder::LabelOf(const Constant& block_address) {
  const uint64_t number = block_address.operands[0];
  const GlobalId function =
      number < tables_.symbols.size() ? tables_.symbols[number].global : kNo<GlobalId>;
  const bool is_defined =
      function != kNo<GlobalId> && module_.globals[function].function != nullptr;
  if (!errors_.Expect(is_defined, "bad blockaddress")) return kNo<GlobalId>;
  const auto [entry, is_new] = tables_.labels.try_emplace({function, block_address.number});
  if (is_new) {
    Global label;
    label.kind = GlobalKind::kLabel;
    label.linkage = Linkage::kPrivate;
    label.is_defined = label.is_dso_local = true;
    label.target = function;
    entry->second = module_.globals.Add(label);
  }
  return entry->second;
}

}  // namespace floe::bitcode
