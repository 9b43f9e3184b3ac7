#include "src/bitcode/attribute_table.h"

#include <algorithm>
#include <optional>
#include <string>

#include "src/ir/limits.h"
#include "src/support/bits.h"

namespace floe::bitcode {
namespace {

using Group = AttributeTable::Group;

constexpr uint32_t kResultPosition = 0;  // The arguments follow it.
constexpr uint32_t kFunctionPosition = ~uint32_t{0};

// How an attribute is written.
enum class Form : uint64_t {
  kFlag = 0,
  kNumber = 1,
  kText = 3,
  kTextPair = 4,
  kNoType = 5,
  kType = 6,
  kRange = 7,
  kRangeList = 8,
};

enum class Key : uint64_t {
  kAlign = 1,
  kByVal = 3,
  kMinSize = 6,
  kNaked = 7,
  kNest = 8,
  kNoAlias = 9,
  kNoBuiltin = 10,
  kNoRedZone = 16,
  kNoReturn = 17,
  kOptSize = 19,
  kReturnsTwice = 23,
  kSignExt = 24,
  kStackProtect = 26,
  kStackProtectReq = 27,
  kStackProtectStrong = 28,
  kStructRet = 29,
  kZeroExt = 34,
  kCold = 36,
  kInAlloca = 38,
  kSwiftSelf = 46,
  kSwiftError = 47,
  kStrictFp = 54,
  kPreallocated = 65,
  kSwiftAsync = 75,
  kElementType = 77,
};

class GroupReader {
 public:
  GroupReader(Record& record, const TypeTable& types, Arena& arena, FirstError& errors)
      : record_(record), types_(types), arena_(arena), errors_(errors) {}

  Group Read(std::string_view producer) {
    group_.position = record_.Take();
    while (record_.remaining() != 0 && errors_.ok()) ReadAttribute(producer);
    group_.align_log2 = align_log2_.value_or(0);
    if (group_.arg.is_byval && align_log2_) group_.arg.align_log2 = *align_log2_;
    return group_;
  }

 private:
  void ReadAttribute(std::string_view producer) {
    const auto form = static_cast<Form>(record_.Take());
    if (form == Form::kText || form == Form::kTextPair) {
      const std::string key = TakeTerminatedText();
      return ApplyText(key, form == Form::kTextPair ? TakeTerminatedText() : "");
    }
    const auto key = static_cast<Key>(record_.Take());
    switch (form) {
      case Form::kFlag:
      case Form::kNoType: return Apply(key, 0);
      case Form::kNumber:
      case Form::kType: return Apply(key, record_.Take());
      case Form::kRange: return SkipRanges(1);
      case Form::kRangeList: return SkipRanges(record_.Take());
      default: return errors_.UnknownRecord("attribute", static_cast<uint64_t>(form), producer);
    }
  }

  std::string TakeTerminatedText() {
    std::string text;
    while (const uint64_t character = record_.Take()) text.push_back(static_cast<char>(character));
    return text;
  }

  // Bounds wider than 64 bits follow their two word counts, which share an operand.
  void SkipRanges(uint64_t count) {
    const bool is_wide = record_.Take() > 64;
    for (; count != 0 && record_.remaining() != 0; --count) {
      const uint64_t counts = is_wide ? record_.Take() : 2;
      uint64_t words = (counts >> 32) + (counts & LowMask(32));
      for (; words != 0 && record_.remaining() != 0; --words) record_.Take();
    }
  }

  void Apply(Key key, uint64_t value) {
    ArgAttributes& arg = group_.arg;
    AttributeList& list = group_.list;
    switch (key) {
      case Key::kAlign:
        if (errors_.Expect(value != 0 && value <= uint64_t{1} << 32, "bad alignment")) {
          align_log2_ = Log2(value);
        }
        break;
      case Key::kByVal: PassByValue(types_.At(value, errors_)); break;
      case Key::kElementType:
        group_.pointee_size = std::min<uint64_t>(types_.At(value, errors_).size, UINT32_MAX);
        break;
      case Key::kNoAlias: arg.is_noalias = true; break;
      case Key::kStructRet: arg.is_sret = true; break;
      case Key::kSignExt: arg.extension = Extension::kSign; break;
      case Key::kZeroExt: arg.extension = Extension::kZero; break;
      case Key::kNoReturn: list.never_returns = true; break;
      case Key::kReturnsTwice: list.returns_twice = true; break;
      case Key::kCold: list.is_cold = true; break;
      case Key::kNoBuiltin:
      case Key::kStrictFp: list.distrusts_library = true; break;
      case Key::kNaked: list.function.is_naked = true; break;
      case Key::kMinSize:
      case Key::kOptSize: list.function.optimizes_for_size = true; break;
      case Key::kNoRedZone: list.function.forbids_red_zone = true; break;
      case Key::kStackProtect: Protect(StackProtection::kArrays); break;
      case Key::kStackProtectStrong: Protect(StackProtection::kStrong); break;
      case Key::kStackProtectReq: Protect(StackProtection::kAlways); break;
      case Key::kNest: list.refusal = "attribute nest"; break;
      case Key::kInAlloca: list.refusal = "attribute inalloca"; break;
      case Key::kPreallocated: list.refusal = "attribute preallocated"; break;
      case Key::kSwiftSelf:
      case Key::kSwiftError:
      case Key::kSwiftAsync: list.refusal = "Swift argument attribute"; break;
      default: break;
    }
  }

  void Protect(StackProtection level) {
    StackProtection& protection = group_.list.function.protection;
    protection = std::max(protection, level);
  }

  void PassByValue(const LlvmType& type) {
    if (!type.is_sized) group_.list.refusal = type.refusal;
    if (type.size > kMaxFrameBytes) group_.list.refusal = "byval argument larger than a frame";
    group_.arg.is_byval = true;
    group_.arg.byval_size = type.size;
    group_.arg.align_log2 = type.alignment.abi;
  }

  void ApplyText(std::string_view key, std::string_view value) {
    FunctionAttributes& function = group_.list.function;
    if (key == "target-cpu") function.cpu = arena_.CopyText(value);
    if (key == "target-features") function.features = arena_.CopyText(value);
    if (key == "frame-pointer") function.keeps_frame_pointer = value != "none";
    if (key.starts_with("no-builtin")) group_.list.distrusts_library = true;
  }

  Record& record_;
  const TypeTable& types_;
  Arena& arena_;
  FirstError& errors_;
  Group group_;
  std::optional<uint8_t> align_log2_;
};

void AddGroup(const Group& group, AttributeList& list, Vector<ArgAttributes>& args,
              Vector<uint32_t>& pointee_sizes, FirstError& errors) {
  if (group.list.refusal != nullptr) list.refusal = group.list.refusal;
  if (group.position == kFunctionPosition) {
    list.never_returns = group.list.never_returns;
    list.returns_twice = group.list.returns_twice;
    list.is_cold = group.list.is_cold;
    list.distrusts_library = group.list.distrusts_library;
    list.function = group.list.function;
  } else if (group.position == kResultPosition) {
    list.result_extension = group.arg.extension;
  } else if (group.position > kMaxArguments) {
    errors.PastLimit("the number of arguments", kMaxArguments);
  } else {
    const uint32_t i = group.position - 1;
    if (i < list.pointee_align_log2.size()) list.pointee_align_log2[i] = group.align_log2;
    if (group.pointee_size != 0 && i < kMaxAsmOperands) {
      if (i >= pointee_sizes.size()) pointee_sizes.resize(i + 1);
      pointee_sizes[i] = group.pointee_size;
    }
    if (group.arg == kPlainArg) return;
    if (i >= args.size()) args.resize(i + 1);
    args[i] = group.arg;
  }
}

}  // namespace

void AttributeTable::ReadGroups(const Stream& stream, const Block& block, const TypeTable& types,
                                Arena& arena, FirstError& errors) {
  Record record;
  for (Cursor cursor(stream, block, errors); cursor.NextRecord(record);) {
    const uint64_t id = record.Take();
    groups_[id] = GroupReader(record, types, arena, errors).Read(stream.producer);
  }
}

void AttributeTable::ReadLists(const Stream& stream, const Block& block, Arena& arena,
                               FirstError& errors) {
  Record record;
  Vector<ArgAttributes> args;
  Vector<uint32_t> pointee_sizes;
  for (Cursor cursor(stream, block, errors); cursor.NextRecord(record);) {
    AttributeList& list = lists_.emplace_back();
    args.clear();
    pointee_sizes.clear();
    for (const uint64_t id : record.TakeRest()) {
      const auto group = groups_.find(id);
      if (!errors.Expect(group != groups_.end(), "bad attribute group number")) return;
      AddGroup(group->second, list, args, pointee_sizes, errors);
    }
    // Each argument of a real call or function takes some bits of the file.
    num_args_ += args.size();
    if (!errors.Expect(num_args_ / 8 <= stream.bytes.size(), "attributes for absent arguments")) {
      return;
    }
    list.args = arena.Copy(args);
    list.pointee_sizes = arena.Copy(pointee_sizes);
  }
}

}  // namespace floe::bitcode
