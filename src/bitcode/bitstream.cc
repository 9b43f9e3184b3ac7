#include "src/bitcode/bitstream.h"

#include <algorithm>

#include "src/bitcode/bit_reader.h"

namespace floe::bitcode {
namespace {

using Encoding = Abbreviation::Encoding;

enum AbbreviationId : uint8_t { kEndBlock, kEnterBlock, kDefine, kUnabbreviated, kFirstDefined };

constexpr uint32_t kMaxWidth = 32;
// Literals take no room in a record, so without a bound a few bits could cost any amount of time.
constexpr uint32_t kMaxAbbreviationFields = 64;
constexpr uint32_t kMaxOperands = 1 << 28;
constexpr char kChar6[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

[[gnu::always_inline]] inline uint64_t ReadScalar(BitReader& bits,
                                                  const Abbreviation::Field& field) {
  if (field.encoding == Encoding::kFixed) return bits.Fixed(field.value);
  if (field.encoding == Encoding::kVbr6) return bits.Vbr6();
  if (field.encoding == Encoding::kLiteral) return field.value;
  return field.encoding == Encoding::kVbr ? bits.Vbr(field.value) : kChar6[bits.Fixed(6)];
}

}  // namespace

inline bool Cursor::HasRoom(const BitReader& bits, uint64_t count, uint32_t width) {
  return errors_.Expect(count <= kMaxOperands && bits.position() + count * width <= end_,
                        "a record runs past the end of its block");
}

Cursor::Entry Cursor::Next(Record& record) {
  errors_.Expect(record.next_ <= record.size_, "a record has too few operands");
  if (!errors_.ok()) return Entry::kEnd;

  BitReader bits(bytes_, position_);
  const uint32_t id = bits.Fixed(id_width_);
  if (id == kUnabbreviated) {
    const uint64_t code = bits.Vbr6();
    const uint64_t count = bits.Vbr6();
    if (!HasRoom(bits, count, 6)) return Entry::kEnd;
    uint64_t* fields = record.Resize(count + 1);
    fields[0] = code;
    for (uint32_t i = 1; i <= count; ++i) fields[i] = bits.Vbr6();
    position_ = bits.position();
    return Entry::kRecord;
  }
  if (id < kFirstDefined) {
    position_ = bits.position();
    return ReadStructure(id, record);
  }

  const uint32_t index = id - kFirstDefined;
  const bool is_shared = index < shared_.size();
  if (!errors_.Expect(is_shared || index - shared_.size() < own_.size(), "unknown abbreviation")) {
    return Entry::kEnd;
  }
  const Abbreviation& abbreviation = is_shared ? shared_[index] : own_[index - shared_.size()];
  uint64_t* fields = record.Resize(abbreviation.scalars.size());
  for (const Abbreviation::Field& field : abbreviation.scalars) *fields++ = ReadScalar(bits, field);
  position_ = bits.position();
  if (abbreviation.tail != Encoding::kLiteral) ReadTail(abbreviation, record);
  return HasRoom(bits, 0, 0) ? Entry::kRecord : Entry::kEnd;
}

void Cursor::ReadTail(const Abbreviation& abbreviation, Record& record) {
  BitReader bits(bytes_, position_);
  const uint64_t count = bits.Vbr6();
  if (abbreviation.tail == Encoding::kArray) {
    const Abbreviation::Field element = abbreviation.element;
    if (!HasRoom(bits, count, element.value)) return;
    const uint32_t start = record.size_;
    for (uint64_t& field : std::span(record.Resize(start + count) + start, count)) {
      field = ReadScalar(bits, element);
    }
  } else {
    bits.AlignToWord();
    if (!HasRoom(bits, count, 8)) return;
    record.blob_ = {reinterpret_cast<const char*>(bytes_.data()) + bits.position() / 8,
                    static_cast<size_t>(count)};
    bits.Skip(count * 8);
    bits.AlignToWord();
  }
  position_ = bits.position();
}

// Handles the entries that are not records. Definitions are absorbed, up to the next other entry.
Cursor::Entry Cursor::ReadStructure(uint32_t id, Record& record) {
  BitReader bits(bytes_, position_);
  if (id == kEndBlock) {
    HasRoom(bits, 0, 0);
    return Entry::kEnd;
  }
  if (id == kEnterBlock) {
    ReadBlockHeader(bits);
    position_ = bits.position();
    return errors_.ok() ? Entry::kBlock : Entry::kEnd;
  }
  do {
    DefineAbbreviation(bits);
    position_ = bits.position();
  } while (errors_.ok() && bits.Fixed(id_width_) == kDefine);
  return Next(record);
}

void Cursor::ReadBlockHeader(BitReader& bits) {
  block_.id = static_cast<BlockId>(std::min<uint64_t>(bits.Vbr(8), IndexOf(BlockId::kOther)));
  const uint64_t id_width = bits.Vbr(4);
  bits.AlignToWord();
  const uint64_t length = bits.Fixed(32) * 32;
  block_.id_width = id_width;
  block_.begin = bits.position();
  block_.end = block_.begin + length;
  bits.Skip(length);
  if (block_.end > uint64_t{bytes_.size()} * 8) errors_.Invalid(kCutOff);
  errors_.Expect(id_width >= 2 && id_width <= kMaxWidth && block_.end <= end_, "bad block header");
}

namespace {

// An array's element always has its width as its value, which bounds the array's length.
Abbreviation::Field ReadField(BitReader& bits, FirstError& errors) {
  if (bits.Fixed(1) != 0) return {Encoding::kLiteral, bits.Vbr(8)};
  const auto encoding = static_cast<Encoding>(bits.Fixed(3));
  if (encoding != Encoding::kFixed && encoding != Encoding::kVbr) {
    errors.Expect(encoding >= Encoding::kArray && encoding <= Encoding::kBlob, "bad abbreviation");
    return {encoding, 6};
  }
  const uint64_t width = bits.Vbr(5);
  if (width == 0) return {Encoding::kLiteral, 0};
  const bool is_vbr = encoding == Encoding::kVbr;
  errors.Expect(width <= kMaxWidth && !(is_vbr && width == 1), "bad abbreviation");
  return {is_vbr && width == 6 ? Encoding::kVbr6 : encoding, width};
}

bool IsTail(Encoding encoding) {
  return encoding == Encoding::kArray || encoding == Encoding::kBlob;
}

}  // namespace

void Cursor::DefineAbbreviation(BitReader& bits) {
  const uint64_t count = bits.Vbr(5);
  if (!errors_.Expect(count <= kMaxAbbreviationFields, "bad abbreviation")) return;
  Abbreviation& abbreviation = own_.emplace_back();
  while (abbreviation.scalars.size() < count) {
    const Abbreviation::Field field = ReadField(bits, errors_);
    if (!IsTail(field.encoding)) {
      abbreviation.scalars.push_back(field);
      continue;
    }
    abbreviation.tail = field.encoding;
    const bool is_array = field.encoding == Encoding::kArray;
    errors_.Expect(abbreviation.scalars.size() + (is_array ? 2 : 1) == count, "bad abbreviation");
    if (is_array) {
      abbreviation.element = ReadField(bits, errors_);
      const Encoding element = abbreviation.element.encoding;
      errors_.Expect(!IsTail(element) && element != Encoding::kLiteral, "bad abbreviation");
    }
    break;
  }
  errors_.Expect(!abbreviation.scalars.empty(), "bad abbreviation");
  HasRoom(bits, 0, 0);
}

void Stream::ReadBlockInfo(const Block& block, FirstError& errors) {
  constexpr uint64_t kSetBlockId = 1;
  Cursor cursor(*this, block, errors);
  Record record;
  uint64_t subject = IndexOf(BlockId::kOther);
  for (bool more = true; more;) {
    more = cursor.NextRecord(record);
    // Those that a cursor may be using, the module's and this block's, must not move.
    if (subject > IndexOf(BlockId::kModule) && subject < IndexOf(BlockId::kOther)) {
      shared_abbreviations[subject].append(cursor.own_);
    }
    cursor.own_.clear();
    if (more && record.code() == kSetBlockId) subject = record.Take();
  }
}

}  // namespace floe::bitcode
