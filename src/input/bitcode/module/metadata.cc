#include "src/input/bitcode/module/metadata.h"

#include <algorithm>
#include <cstring>

#include <utility>
#include "src/input/bitcode/stream/bit_reader.h"

namespace floe::bitcode {
namespace {

constexpr std::string_view kWeightsTag = "branch_weights";
constexpr std::pair<std::string_view, FloatPredicate> kPredicates[] = {
    {"oeq", FloatPredicate::kOeq}, {"ogt", FloatPredicate::kOgt}, {"oge", FloatPredicate::kOge},
    {"olt", FloatPredicate::kOlt}, {"ole", FloatPredicate::kOle}, {"one", FloatPredicate::kOne},
    {"ord", FloatPredicate::kOrd}, {"uno", FloatPredicate::kUno}, {"ueq", FloatPredicate::kUeq},
    {"ugt", FloatPredicate::kUgt}, {"uge", FloatPredicate::kUge}, {"ult", FloatPredicate::kUlt},
    {"ule", FloatPredicate::kUle}, {"une", FloatPredicate::kUne},
};

enum class Code : uint64_t {
  kString = 1,
  kValue = 2,
  kNode = 3,
  kName = 4,
  kDistinctNode = 5,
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

void AttachmentKinds::Read(const Stream& stream, const Block& block, Record& record,
                           FirstError& errors) {
  for (Cursor cursor(stream, block, errors); cursor.NextRecord(record);) {
    const uint64_t kind = record.Take();
    const Verdict& verdict = Judge(Subject::kAttachment, record.TakeText());
    if (verdict.request == Request::kNothing) continue;
    const auto is_same = [&](const auto& known) { return known.second == &verdict; };
    if (errors.Expect(std::ranges::none_of(kinds_, is_same), "a kind of metadata is repeated")) {
      kinds_.emplace_back(kind, &verdict);
    }
  }
}

const Verdict* AttachmentKinds::Find(uint64_t kind) const {
  for (const auto& [number, verdict] : kinds_) {
    if (number == kind) return verdict;
  }
  return nullptr;
}

void Metadata::Reset(const Metadata* outer) {
  outer_ = outer;
  first_ = outer->items_.size();
  items_.clear();
  strings_.clear();
  lone_strings_.clear();
  lists_.clear();
  named_lists_.clear();
  attachments_.clear();
  has_weights_ = has_loop_hints_ = false;
}

void Metadata::Read(const Stream& stream, const Block& block, Record& record, FirstError& errors,
                    absl::FunctionRef<void()> on_other) {
  const Verdict* name = nullptr;  // Of the list that comes next.
  for (Cursor cursor(stream, block, errors); cursor.NextRecord(record);) {
    switch (record.code<Code>()) {
      case Code::kString: AddString(lone_strings_.emplace_front(record.TakeText())); break;
      case Code::kStrings: ReadStrings(record, errors); break;
      case Code::kValue: items_.push_back({Kind::kValue, static_cast<uint32_t>(record[1])}); break;
      // A tuple's operands count from one, which leaves zero for null.
      case Code::kNode:
      case Code::kDistinctNode:
        items_.push_back({Kind::kTuple, AddList(record.TakeRest(), 1)});
        break;

      // These take no number.
      case Code::kName: name = &Judge(Subject::kNamedMetadata, record.TakeText()); break;
      case Code::kNamedNode:
        if (name == nullptr || name->request == Request::kNothing) break;
        named_lists_.push_back({name, AddList(record.TakeRest(), 0)});
        break;
      case Code::kGlobalAttachment:
        for (uint32_t i = 1; i + 1 < record.remaining(); i += 2)
          attachments_.push_back({record[0], record[i], record[i + 1]});
        break;
      case Code::kKind:
      case Code::kIndexOffset:
      case Code::kIndex: break;

      default: on_other(); items_.emplace_back();
    }
    // Literals take no room in the file, but each operand of a real tuple takes some bits.
    const uint64_t operands = lists_.size() + 3 * attachments_.size();
    if (!errors.Expect(operands / 8 <= stream.bytes.size(), "more metadata than the file has bits"))
      return;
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
    AddString(string);
  }
}

void Metadata::AddString(std::string_view string) {
  items_.push_back({Kind::kString, static_cast<uint32_t>(strings_.size())});
  strings_.push_back(string);
  has_weights_ |= string == kWeightsTag;
  has_loop_hints_ |= string.starts_with("llvm.loop.") && string != "llvm.loop.mustprogress";
}

uint32_t Metadata::AddList(std::span<const uint64_t> operands, uint64_t bias) {
  const uint32_t start = lists_.size();
  lists_.push_back(operands.size());
  for (const uint64_t operand : operands) lists_.push_back(operand - bias);
  return start;
}

std::optional<uint32_t> Metadata::Find(uint64_t number, Kind kind) const {
  const Metadata& owner = OwnerOf(number);
  const uint64_t i = number - owner.first_;
  if (i >= owner.items_.size() || owner.items_[i].kind != kind) return std::nullopt;
  return owner.items_[i].index;
}

std::string_view Metadata::StringAt(uint64_t number) const {
  const std::optional<uint32_t> index = Find(number, Kind::kString);
  return index ? OwnerOf(number).strings_[*index] : std::string_view();
}

std::optional<uint32_t> Metadata::ValueAt(uint64_t number) const {
  return Find(number, Kind::kValue);
}

std::optional<uint64_t> Metadata::IntegerAt(uint64_t number, const ConstantPool& constants) const {
  const std::optional<uint32_t> value = ValueAt(number);
  const Constant* constant = value ? constants.Find(*value) : nullptr;
  if (constant == nullptr) return std::nullopt;
  return constant->number;
}

std::span<const uint32_t> Metadata::TupleAt(uint64_t number) const {
  const std::optional<uint32_t> start = Find(number, Kind::kTuple);
  return start ? OwnerOf(number).ListAt(*start) : std::span<const uint32_t>();
}

std::optional<FloatPredicate> Metadata::FindPredicate(uint64_t number) const {
  for (const auto& [name, predicate] : kPredicates) {
    if (name == StringAt(number)) return predicate;
  }
  return std::nullopt;
}

// A string may follow the tag, to say where the weights come from.
std::span<const uint32_t> Metadata::FindWeights(uint64_t number, uint32_t count) const {
  const std::span<const uint32_t> tuple = TupleAt(number);
  if (tuple.size() < 2 || StringAt(tuple[0]) != kWeightsTag) return {};
  const std::span<const uint32_t> weights = tuple.subspan(ValueAt(tuple[1]) ? 1 : 2);
  return weights.size() == count ? weights : std::span<const uint32_t>();
}

}  // namespace floe::bitcode
