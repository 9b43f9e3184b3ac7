#include "src/input/bitcode/module/constant_pool.h"

#include <algorithm>
#include <cstring>

#include "src/support/bits.h"

namespace floe::bitcode {
namespace {

using Kind = Constant::Kind;

enum class Code : uint64_t {
  kSetType = 1,
  kNull = 2,
  kUndef = 3,
  kInteger = 4,
  kWideInteger = 5,
  kFloat = 6,
  kAggregate = 7,
  kString = 8,
  kCString = 9,
  kPlainGep = 12,
  kInBoundsGep = 20,
  kData = 22,
  kInRangeIndexGep = 24,
  kPoison = 26,
  kUntypedAsm = 28,
  kAsm = 30,
  kInRangeGep = 31,
  kGep = 32,
};

// The records of a fixed shape. In `shape`, 'v' is an operand, 'n' the number, and '-' is skipped.
struct FixedRecord {
  uint64_t code;
  Kind kind;
  std::string_view shape;
};

constexpr FixedRecord kFixedRecords[] = {
    {11, Kind::kCast, "n-v"},         {10, Kind::kBinary, "nvv"},
    {13, Kind::kSelect, "vvv"},       {14, Kind::kExtractLane, "-v-v"},
    {15, Kind::kInsertLane, "vv-v"},  {16, Kind::kShuffle, "vvv"},
    {17, Kind::kCompare, "-vvn"},     {19, Kind::kShuffle, "-vvv"},
    {21, Kind::kBlockAddress, "-vn"}, {25, Kind::kUnary, "nv"},
    {27, Kind::kSame, "-v"},  // dso_local_equivalent
    {29, Kind::kSame, "-v"},  // no_cfi
};

// What constants have until a record sets their type.
constexpr LlvmType kFirstType = [] {
  LlvmType type;
  type.ir = kI32;
  type.kind = LlvmType::Kind::kScalar;
  return type;
}();

}  // namespace

class ConstantReader {
 public:
  ConstantReader(ConstantPool& pool, const Stream& stream, Record& record, FirstError& errors)
      : pool_(pool), stream_(stream), record_(record), errors_(errors) {}

  void Read(const Block& block, const TypeTable& types) {
    for (Cursor cursor(stream_, block, errors_); cursor.NextRecord(record_);) {
      if (record_.code<Code>() == Code::kSetType) {
        type_ = &types.At(record_.Take(), errors_);
      } else {
        pool_.constants_.push_back(ReadConstant());
      }
    }
  }

 private:
  Constant ReadConstant() {
    // Such a constant is refused where it is used.
    if (type_->ir.is_void()) return {Kind::kUndef, type_};
    switch (record_.code<Code>()) {
      case Code::kNull: return {Kind::kZero, type_};
      case Code::kUndef:
      case Code::kPoison: return {Kind::kUndef, type_};
      case Code::kInteger: return Integer();
      case Code::kWideInteger: return WideInteger();
      case Code::kFloat: return Float();
      case Code::kAggregate: return Aggregate();
      case Code::kString:
      case Code::kData: return Data(0);
      case Code::kCString: return Data(1);
      case Code::kPlainGep:
      case Code::kInBoundsGep: return Gep(0);
      case Code::kInRangeIndexGep:
      case Code::kGep: return Gep(1);
      case Code::kInRangeGep: return Gep(4);  // Flags, a width and two bounds.
      case Code::kAsm: record_.Take(); return Assembly();
      case Code::kUntypedAsm: return Assembly();
      default: return Fixed();
    }
  }

  bool Fits(bool fits) { return errors_.Expect(fits, "a constant does not fit its type"); }

  Constant Number(uint64_t bits) {
    Fits(!type_->ir.is_aggregate() && type_->ir.lane_bits() <= 64);
    return {Kind::kNumber, type_, bits & LowMask(type_->ir.lane_bits())};
  }

  Constant Wide(std::span<const uint64_t> words, uint64_t rest = 0) {
    if (!Fits(!type_->ir.is_aggregate() && !words.empty())) return {Kind::kUndef, type_};
    if (type_->ir.lane_bits() <= 64) return Number(words[0]);
    return {Kind::kWide, type_, rest, words};
  }

  Constant Integer() {
    const uint64_t number = DecodeSigned(record_.Take());
    if (type_->ir.is_aggregate() || type_->ir.lane_bits() <= 64) return Number(number);
    return Wide(pool_.arena_.Copy(std::span(&number, 1)), -(number >> 63));
  }

  Constant WideInteger() {
    const std::span<uint64_t> words = pool_.arena_.Copy(record_.TakeRest());
    for (uint64_t& word : words) word = DecodeSigned(word);
    return Wide(words);
  }

  Constant Float() {
    const uint64_t first = record_.Take();
    if (type_->ir.lane_bits() <= 64) return Number(first);
    const uint64_t second = record_.Take();
    // An x87 number is written as its top 64 bits, then its bottom 16.
    const bool is_x87 = type_->ir.lane() == kF80;
    const uint64_t words[] = {is_x87 ? first << 16 | (second & 0xffff) : first,
                              is_x87 ? first >> 48 : second};
    return Wide(pool_.arena_.Copy(words));
  }

  Constant Aggregate() {
    Fits(record_.remaining() == type_->count &&
         (type_->ir.is_aggregate() || type_->ir.is_vector()));
    return {Kind::kAggregate, type_, 0, pool_.arena_.Copy(record_.TakeRest())};
  }

  Constant Data(uint32_t num_implied_zeros) {
    const std::span<const uint64_t> numbers = record_.TakeRest();
    const LlvmType& element = type_->is_sequence() ? *type_->element : kNoType;
    const uint32_t size = element.ir.bytes();
    if (!Fits(element.kind == LlvmType::Kind::kScalar && size <= 8 && size == element.size &&
              size * 8 == element.ir.bits() &&
              numbers.size() + num_implied_zeros == type_->count)) {
      return {Kind::kUndef, type_};
    }
    const std::span<uint8_t> bytes = pool_.arena_.NewArray<uint8_t>(type_->count * size);
    if (size == 1) {
      std::ranges::copy(numbers, bytes.begin());
    } else {
      for (size_t i = 0; i < numbers.size(); ++i) std::memcpy(&bytes[i * size], &numbers[i], size);
    }
    return {.kind = Kind::kData, .type = type_, .bytes = bytes};
  }

  // The source type, some flags, then a type and a value for the base and for each index.
  Constant Gep(uint32_t num_flags) {
    const uint64_t source = record_.Take();
    for (uint32_t i = 0; i < num_flags; ++i) record_.Take();
    const auto operands = pool_.arena_.NewArray<uint64_t>(std::max(record_.remaining() / 2, 1U));
    for (uint64_t& operand : operands) {
      record_.Take();
      operand = record_.Take();
    }
    return {Kind::kGep, type_, source, operands};
  }

  // Flags, then the template and the constraints, each after its length.
  Constant Assembly() {
    constexpr uint64_t kIntelDialect = 4;
    const Kind kind = (record_.Take() & kIntelDialect) != 0 ? Kind::kIntelAsm : Kind::kAsm;
    const uint64_t size = record_.Take();
    const std::span<const uint64_t> rest = record_.TakeRest();
    if (!errors_.Expect(size < rest.size() && rest[size] == rest.size() - size - 1,
                        "bad inline assembly")) {
      return {Kind::kUndef, type_};
    }
    const std::span<uint8_t> bytes = pool_.arena_.NewArray<uint8_t>(rest.size() - 1);
    std::ranges::copy(rest.subspan(size + 1),
                      std::ranges::copy(rest.first(size), bytes.begin()).out);
    return {.kind = kind, .type = type_, .number = size, .bytes = bytes};
  }

  Constant Fixed() {
    const auto* fixed = std::ranges::find(kFixedRecords, record_.code(), &FixedRecord::code);
    if (fixed == std::end(kFixedRecords)) {
      errors_.UnknownRecord("constant", record_.code(), stream_.producer);
      return {Kind::kUndef, type_};
    }
    const auto operands = pool_.arena_.NewArray<uint64_t>(std::ranges::count(fixed->shape, 'v'));
    Constant constant = {fixed->kind, type_, 0, operands};
    auto next = operands.begin();
    for (const char role : fixed->shape) {
      const uint64_t field = record_.Take();
      if (role == 'v') *next++ = field;
      if (role == 'n') constant.number = field;
    }
    return constant;
  }

  ConstantPool& pool_;
  const Stream& stream_;
  Record& record_;
  FirstError& errors_;
  const LlvmType* type_ = &kFirstType;
};

void ConstantPool::Reset(uint32_t first) {
  first_ = first;
  constants_.clear();
  arena_.Clear();
}

void ConstantPool::Read(const Stream& stream, const Block& block, const TypeTable& types,
                        Record& record, FirstError& errors) {
  ConstantReader(*this, stream, record, errors).Read(block, types);
}

bool ReadLane(const Constant& constant, uint32_t lane, std::span<uint64_t> words) {
  std::ranges::fill(words, 0);
  switch (constant.kind) {
    case Kind::kZero:
    case Kind::kUndef: return true;
    case Kind::kNumber: words[0] = constant.number; return true;
    case Kind::kWide: {
      const uint32_t bits = constant.type->ir.lane_bits();
      for (uint32_t i = 0; i < words.size() && 64 * i < bits; ++i) {
        const uint64_t word = i < constant.operands.size() ? constant.operands[i] : constant.number;
        words[i] = word & LowMask(bits - 64 * i);
      }
      return true;
    }
    case Kind::kData: {
      const size_t size = constant.type->element->size;
      std::memcpy(words.data(), &constant.bytes[lane * size], size);
      return true;
    }
    default: return false;
  }
}

}  // namespace floe::bitcode
