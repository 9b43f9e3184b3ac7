#include "src/bitcode/metadata.h"

#include <algorithm>
#include <cstring>

#include "src/bitcode/bit_reader.h"

namespace floe::bitcode {
namespace {

constexpr std::string_view kWeightsTag = "branch_weights";
constexpr std::string_view kPieTag = "PIE Level";
// From FloatPredicate::kOeq on.
constexpr char kPredicates[][4] = {"oeq", "ogt", "oge", "olt", "ole", "one", "ord",
                                   "uno", "ueq", "ugt", "uge", "ult", "ule", "une"};

enum class Code : uint64_t {
  kValue = 2,
  kNode = 3,
  kName = 4,
  kKind = 6,
  kNamedNode = 10,
  kStrings = 35,
  kGlobalAttachment = 36,
  kIndexOffset = 38,
  kIndex = 39,
};

}  // namespace

bool MayHaveBranchWeights(const Stream& stream) {
  return memmem(stream.bytes.data(), stream.bytes.size(), kWeightsTag.data(), kWeightsTag.size()) !=
         nullptr;
}

void Metadata::Reset(const Metadata* outer) {
  outer_ = outer;
  first_ = outer->items_.size();
  items_.clear();
  weights_.clear();
}

void Metadata::Read(const Stream& stream, const Block& block, const ConstantPool& constants,
                    Record& record, FirstError& errors) {
  for (Cursor cursor(stream, block, errors); cursor.NextRecord(record);) {
    switch (record.code<Code>()) {
      case Code::kStrings: ReadStrings(record, errors); break;
      case Code::kNode: items_.push_back(ReadNode(record)); break;
      case Code::kValue: {
        const Constant* constant = constants.Find(record[1]);
        const uint32_t number = constant == nullptr ? 0 : constant->number;
        items_.push_back({Item::Kind::kNumber, number});
        break;
      }
      case Code::kName:
      case Code::kKind:
      case Code::kNamedNode:
      case Code::kGlobalAttachment:
      case Code::kIndexOffset:
      case Code::kIndex: break;  // These take no number.
      default: items_.emplace_back();
    }
  }
}

// The blob holds the strings' lengths as a stream of bits, then their characters.
void Metadata::ReadStrings(Record& record, FirstError& errors) {
  const uint64_t count = record.Take();
  const uint64_t lengths_size = record.Take();
  std::string_view text = record.TakeBlob();
  if (!errors.Expect(lengths_size <= text.size() && count <= lengths_size * 8 / 6,
                     "bad metadata strings")) {
    return;
  }
  BitReader lengths({reinterpret_cast<const uint8_t*>(text.data()), text.size()}, 0);
  text.remove_prefix(lengths_size);
  for (uint64_t i = 0; i < count; ++i) {
    const std::string_view string = text.substr(0, lengths.Vbr(6));
    text.remove_prefix(string.size());
    const auto* found = string.size() == 3
                            ? std::find(std::begin(kPredicates), std::end(kPredicates), string)
                            : std::end(kPredicates);
    if (found != std::end(kPredicates)) {
      items_.push_back({Item::Kind::kPredicate, static_cast<uint32_t>(found - kPredicates + 1)});
    } else if (string == kPieTag) {
      items_.push_back({Item::Kind::kPieTag});
    } else {
      items_.push_back({string == kWeightsTag ? Item::Kind::kWeightsTag : Item::Kind::kOther});
    }
  }
}

// Strings and numbers come before the nodes that use them. Operands count from one.
Metadata::Item Metadata::ReadNode(Record& record) {
  // A module flag is a rule for merging, a name and a value.
  if (ItemAt(record[1] - 1).kind == Item::Kind::kPieTag) {
    has_pie_level_ = ItemAt(record[2] - 1).value != 0;
  }
  if (ItemAt(record.TakeOptional() - 1).kind != Item::Kind::kWeightsTag) return {};
  const uint32_t start = weights_.size();
  weights_.push_back(0);
  for (const uint64_t operand : record.TakeRest()) {
    const Item item = ItemAt(operand - 1);
    if (item.kind == Item::Kind::kNumber) weights_.push_back(item.value);
  }
  weights_[start] = weights_.size() - start - 1;
  return {Item::Kind::kWeights, start};
}

Metadata::Item Metadata::ItemAt(uint64_t number) const {
  if (number < first_) return outer_->items_[number];
  return number - first_ < items_.size() ? items_[number - first_] : Item{};
}

std::span<const uint32_t> Metadata::FindWeights(uint64_t number) const {
  const Item item = ItemAt(number);
  if (item.kind != Item::Kind::kWeights) return {};
  const uint32_t* list = &(number < first_ ? outer_ : this)->weights_[item.value];
  return {list + 1, *list};
}

std::optional<FloatPredicate> Metadata::FindPredicate(uint64_t number) const {
  const Item item = ItemAt(number);
  if (item.kind != Item::Kind::kPredicate) return std::nullopt;
  return static_cast<FloatPredicate>(item.value);
}

}  // namespace floe::bitcode
