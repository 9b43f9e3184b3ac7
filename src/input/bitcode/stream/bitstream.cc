#include "src/input/bitcode/stream/bitstream.h"

#include <algorithm>
#include <utility>

#include "src/input/bitcode/stream/bit_reader.h"

namespace floe::bitcode {
namespace {

using Encoding = Abbreviation::Encoding;

enum AbbreviationId : uint8_t { kEndBlock, kEnterBlock, kDefine, kUnabbreviated, kFirstDefined };

constexpr uint32_t kMaxWidth = 32;
// Literals take no room in a record, so without a bound a few bits could cost any amount of time.
constexpr int kMaxLiterals = 64;
constexpr uint32_t kMaxOperands = 1 << 28;
constexpr char kChar6[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

[[gnu::always_inline]] inline uint64_t ReadScalar(BitReader& bits,
                                                  const Abbreviation::Field& field) {
  if (field.encoding == Encoding::kVbr) return bits.Vbr(field.width);
  const uint64_t chunk = bits.Fixed(field.width);
  return field.encoding == Encoding::kChar6 ? kChar6[chunk] : field.literal | chunk;
}

}  // namespace

inline bool Cursor::HasRoom(uint64_t position, uint64_t count, uint32_t width) {
  return errors_.Expect(count <= kMaxOperands && position + count * width <= end_,
                        "a record runs past the end of its block");
}

inline Cursor::Entry Cursor::EndAbbreviated(const Abbreviation& abbreviation, Record& record) {
  if (abbreviation.tail != Encoding::kLiteral) return ReadTail(abbreviation, record);
  return HasRoom(position_, 0, 0) ? Entry::kRecord : Entry::kEnd;
}

// Only chooses among functions that it jumps to, so that each of those has all the registers.
Cursor::Entry Cursor::Next(Record& record) {
  if (record.is_too_short_ || !errors_.ok()) [[unlikely]]
    return ReadOtherEntry(kEndBlock, record);
  const uint64_t window = BitReader(bytes_, position_).Peek();
  const uint32_t id = window & ((uint64_t{1} << id_width_) - 1);
  position_ += id_width_;
  if (id == kUnabbreviated) return ReadUnabbreviated(record);
  if (id - kFirstDefined >= shared_.size()) return ReadOtherEntry(id, record);
  return ReadAbbreviated(shared_[id - kFirstDefined], window >> id_width_, record);
}

[[gnu::noinline]] Cursor::Entry Cursor::ReadUnabbreviated(Record& record) {
  BitReader bits(bytes_, position_);
  // Nearly always, the code has one or two chunks and the count has one.
  const uint64_t window = bits.Peek();
  const bool has_long_code = (window & 32) != 0;
  uint64_t code = (window & 31) | (has_long_code ? window >> 1 & 0x7e0 : 0);
  uint64_t count = window >> (has_long_code ? 12 : 6) & 63;
  if (code < 1024 && count < 32) [[likely]] {
    bits.Skip(has_long_code ? 18 : 12);
  } else {
    code = bits.Vbr(6);
    count = bits.Vbr(6);
  }
  if (!HasRoom(bits.position(), count, 6)) return Entry::kEnd;
  uint64_t* fields = record.Resize(count + 1);
  fields[0] = code;
  bits.Vbr6(fields + 1, fields + 1 + count);
  position_ = bits.position();
  return Entry::kRecord;
}

// Decodes all the scalars from the bits at hand, and checks afterwards that those were enough.
[[gnu::noinline]] Cursor::Entry Cursor::ReadAbbreviated(const Abbreviation& abbreviation,
                                                        uint64_t window, Record& record) {
  if (abbreviation.is_read_one_by_one) return ReadOneByOne(abbreviation, record);
  uint64_t* fields = record.Resize(abbreviation.scalars.size());
  uint32_t used = 0;
  uint32_t unfinished = 0;
  for (const Abbreviation::Field& field : abbreviation.scalars) {
    uint32_t width = field.width;
    if (field.is_vbr6()) {
      *fields++ = BitReader::ShortVbr6(window, width);
    } else {
      *fields++ = field.literal | (window & field.mask);
      unfinished |= window & field.more;
    }
    window >>= width;
    used += width;
  }
  if (unfinished != 0 || used + id_width_ > BitReader::kWindowBits) [[unlikely]]
    return ReadOneByOne(abbreviation, record);
  position_ += used;
  return EndAbbreviated(abbreviation, record);
}

[[gnu::noinline]] Cursor::Entry Cursor::ReadOneByOne(const Abbreviation& abbreviation,
                                                     Record& record) {
  BitReader bits(bytes_, position_);
  uint64_t* fields = record.Resize(abbreviation.scalars.size());
  for (const Abbreviation::Field& field : abbreviation.scalars) {
    const uint64_t window = bits.Peek();
    uint32_t width = field.width;
    const bool is_short = field.encoding != Encoding::kChar6 && (window & field.more) == 0;
    if (is_short) {
      *fields++ = field.literal | (window & field.mask);
    } else if (const uint64_t number = BitReader::ShortVbr6(window, width);
               field.is_vbr6() && width <= BitReader::kWindowBits) {
      *fields++ = number;
    } else {
      *fields++ = ReadScalar(bits, field);
      width = 0;
    }
    bits.Skip(width);
  }
  position_ = bits.position();
  return EndAbbreviated(abbreviation, record);
}

Cursor::Entry Cursor::ReadTail(const Abbreviation& abbreviation, Record& record) {
  if (!errors_.Expect(!abbreviation.scalars.empty(), "bad abbreviation")) return Entry::kEnd;
  BitReader bits(bytes_, position_);
  const uint64_t count = bits.Vbr(6);
  const bool is_blob = abbreviation.tail == Encoding::kBlob;
  const Abbreviation::Field element = abbreviation.element;
  if (is_blob) bits.AlignToWord();
  if (!HasRoom(bits.position(), count, element.width)) return Entry::kEnd;
  if (is_blob && keeps_blobs_) {
    record.blob_ = {reinterpret_cast<const char*>(bytes_.data()) + bits.position() / 8,
                    static_cast<size_t>(count)};
    bits.Skip(count * 8);
  } else {
    const uint32_t start = record.size();
    uint64_t* const fields = record.Resize(start + count) + start;
    if (element.is_vbr6()) {
      bits.Vbr6(fields, fields + count);
    } else {
      for (uint64_t& field : std::span(fields, count)) field = ReadScalar(bits, element);
    }
  }
  if (is_blob) bits.AlignToWord();
  position_ = bits.position();
  return Entry::kRecord;
}

[[gnu::noinline]] Cursor::Entry Cursor::ReadOtherEntry(uint32_t id, Record& record) {
  BitReader bits(bytes_, position_);
  if (id == kEndBlock) {
    errors_.Expect(!std::exchange(record.is_too_short_, false), "a record has too few operands");
    HasRoom(position_, 0, 0);
    return Entry::kEnd;
  }
  if (id == kEnterBlock) {
    ReadBlockHeader(bits);
    position_ = bits.position();
    return errors_.ok() ? Entry::kBlock : Entry::kEnd;
  }
  if (id == kDefine) {
    do {
      DefineAbbreviation(bits);
      position_ = bits.position();
    } while (errors_.ok() && bits.Fixed(id_width_) == kDefine);
    return Next(record);
  }
  const uint32_t index = id - kFirstDefined - shared_.size();
  if (!errors_.Expect(index < own_.size(), "unknown abbreviation")) return Entry::kEnd;
  return ReadAbbreviated(own_[index], bits.Peek(), record);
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
  errors_.Expect(id_width >= 1 && id_width <= kMaxWidth && block_.end <= end_, "bad block header");
}

namespace {

Abbreviation::Field ReadField(BitReader& bits, FirstError& errors) {
  if (bits.Fixed(1) != 0) return {.literal = bits.Vbr(8)};
  const auto encoding = static_cast<Encoding>(bits.Fixed(3));
  if (encoding != Encoding::kFixed && encoding != Encoding::kVbr) {
    errors.Expect(encoding >= Encoding::kArray && encoding <= Encoding::kBlob, "bad abbreviation");
    return {encoding, 6};
  }
  const uint64_t width = bits.Vbr(5);
  const bool is_vbr = encoding == Encoding::kVbr;
  errors.Expect(width <= kMaxWidth, "bad abbreviation");
  if (width == 0 || !errors.ok()) return {};
  return {.encoding = encoding,
          .width = static_cast<uint8_t>(width),
          .mask = static_cast<uint32_t>(LowMask(width)),
          .more = is_vbr ? uint32_t{1} << (width - 1) : 0};
}

// A VBR of one bit has no room for a value.
bool IsScalar(const Abbreviation::Field& field) {
  return field.encoding != Encoding::kArray && field.encoding != Encoding::kBlob && field.more != 1;
}

// Scalars, and then perhaps a blob, or an array and its element.
Abbreviation Assemble(Vector<Abbreviation::Field> fields) {
  const auto count_of = [&](Encoding encoding) {
    return std::ranges::count(fields, encoding, &Abbreviation::Field::encoding);
  };
  Abbreviation abbreviation;
  if (fields.back().encoding == Encoding::kBlob) {
    abbreviation.tail = fields.pop_back_val().encoding;
    abbreviation.element = {.encoding = Encoding::kFixed, .width = 8};
  } else if (fields.size() > 1 && fields.end()[-2].encoding == Encoding::kArray &&
             IsScalar(fields.back()) && fields.back().encoding != Encoding::kLiteral) {
    abbreviation.element = fields.pop_back_val();
    abbreviation.tail = fields.pop_back_val().encoding;
  }
  if (fields.empty() || !std::ranges::all_of(fields, IsScalar) ||
      count_of(Encoding::kLiteral) > kMaxLiterals) {
    abbreviation.tail = Encoding::kArray;
    return abbreviation;
  }
  // Debug locations and records have so many numbers.
  abbreviation.is_read_one_by_one = count_of(Encoding::kChar6) != 0 || count_of(Encoding::kVbr) > 3;
  abbreviation.scalars = std::move(fields);
  return abbreviation;
}

}  // namespace

void Cursor::DefineAbbreviation(BitReader& bits) {
  constexpr uint32_t kLeastFieldBits = 4;
  const uint64_t count = bits.Vbr(5);
  if (!errors_.Expect(count != 0, "bad abbreviation") ||
      !HasRoom(bits.position(), count, kLeastFieldBits)) {
    return;
  }
  Vector<Abbreviation::Field> fields;
  while (fields.size() < count && errors_.ok()) fields.push_back(ReadField(bits, errors_));
  if (HasRoom(bits.position(), 0, 0) && errors_.ok()) own_.push_back(Assemble(std::move(fields)));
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
      for (Abbreviation& abbreviation : cursor.own_) abbreviation.shared_from = block.end;
      shared_abbreviations[subject].append(cursor.own_);
    }
    cursor.own_.clear();
    if (more && record.code() == kSetBlockId) subject = record.Take();
  }
  block_info_ends.push_back(block.end);
}

std::span<const Abbreviation> Stream::SharedBy(const Block& block) const {
  const auto* later = std::ranges::upper_bound(block_info_ends, block.begin);
  if (later == block_info_ends.begin()) return {};
  return std::ranges::equal_range(shared_abbreviations[IndexOf(block.id)], later[-1], {},
                                  &Abbreviation::shared_from);
}

}  // namespace floe::bitcode
