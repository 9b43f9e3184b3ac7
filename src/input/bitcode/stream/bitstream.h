// The container format under bitcode: nested blocks of records, each a code and a row of numbers.
// A record is either all 6-bit VBR numbers, or follows an abbreviation that the stream defined.

#ifndef FLOE_SRC_INPUT_BITCODE_STREAM_BITSTREAM_H_
#define FLOE_SRC_INPUT_BITCODE_STREAM_BITSTREAM_H_

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "src/input/bitcode/first_error.h"
#include "src/support/id.h"

namespace floe::bitcode {

inline constexpr char kCutOff[] = "the bitcode is cut off; write or copy the file again";

enum class BlockId : uint32_t {
  kBlockInfo = 0,
  kModule = 8,
  kAttributeLists = 9,
  kAttributeGroups = 10,
  kConstants = 11,
  kFunction = 12,
  kIdentification = 13,
  kMetadata = 15,
  kAttachments = 16,
  kTypes = 17,
  kSummary = 20,
  kAttachmentKinds = 22,
  kStringTable = 23,
  kOther = 24,  // And all above it.
};

// Where a block's contents lie, in bits.
struct Block {
  uint64_t bits() const { return end - begin; }

  BlockId id = BlockId::kOther;
  uint32_t id_width = 0;  // Of the abbreviation id that opens each entry.
  uint64_t begin = 0;
  uint64_t end = 0;
};

struct Abbreviation {
  enum class Encoding : uint8_t { kLiteral, kFixed, kVbr, kArray, kChar6, kBlob };
  struct Field {
    bool is_vbr6() const { return more == 1 << 5; }

    Encoding encoding = Encoding::kLiteral;
    uint8_t width = 0;  // Of one chunk.
    // Most fields are one chunk, and then their value is `literal | (chunk & mask)`.
    uint32_t mask = 0;
    uint32_t more = 0;  // The bit of a VBR chunk that says that another follows.
    uint64_t literal = 0;
  };

  // The first is the record's code. As in LLVM's reader, an ill-formed abbreviation is a fault only
  // once a record uses it. It has a tail and no scalars.
  Vector<Field> scalars;
  Encoding tail = Encoding::kLiteral;  // kArray or kBlob, if one follows them.
  Field element;
  bool is_read_one_by_one = false;  // The scalars would seldom all come from one load.
  uint64_t shared_from = 0;         // If it is shared, where the block that defines it ends.
};

struct Stream {
  // Learns the abbreviations that all blocks of a kind share. Takes the blocks in the file's order.
  void ReadBlockInfo(const Block& block, FirstError& errors);
  // Those of the last BLOCKINFO before the block.
  std::span<const Abbreviation> SharedBy(const Block& block) const;

  std::span<const uint8_t> bytes;
  std::string producer;
  Vector<uint64_t> block_info_ends;
  std::array<Vector<Abbreviation>, IndexOf(BlockId::kOther) + 1> shared_abbreviations;
};

// Signed numbers keep their sign in the lowest bit; "minus zero" is the most negative one.
constexpr uint64_t DecodeSigned(uint64_t field) {
  if (field == 1) return uint64_t{1} << 63;
  return (field & 1) != 0 ? -(field >> 1) : field >> 1;
}

// Operands are taken in order. Taking too many gives zeros, and the cursor then reports it.
class Record {
 public:
  template <typename Code = uint64_t>
  Code code() const {
    return static_cast<Code>(fields_[0]);
  }
  uint32_t remaining() const { return end_ - next_; }
  uint64_t Take() {
    if (next_ != end_) [[likely]]
      return *next_++;
    is_too_short_ = true;
    return 0;
  }
  // For an operand that may be left out.
  uint64_t TakeOptional() { return next_ != end_ ? *next_++ : 0; }
  std::span<const uint64_t> TakeRest() { return {std::exchange(next_, end_), end_}; }
  std::string TakeText() {
    const std::span<const uint64_t> characters = TakeRest();
    return {characters.begin(), characters.end()};
  }
  // Operand `i`, whatever has been taken; zero if there is none.
  uint64_t operator[](uint32_t i) const { return i + 1 < size() ? fields_[i + 1] : 0; }
  std::string_view TakeBlob() { return std::exchange(blob_, {}); }

 private:
  friend class Cursor;

  uint32_t size() const { return end_ - fields_.data(); }
  uint64_t* Resize(uint32_t size) {
    if (size > fields_.size()) [[unlikely]]
      fields_.resize_for_overwrite(size);
    next_ = fields_.data() + 1;
    end_ = fields_.data() + size;
    return fields_.data();
  }

  Vector<uint64_t> fields_;  // The code, then the operands.
  const uint64_t* next_ = nullptr;
  const uint64_t* end_ = nullptr;
  bool is_too_short_ = false;
  std::string_view blob_;
};

class BitReader;

// Walks the entries of one block.
class Cursor {
 public:
  enum class Entry : uint8_t { kEnd, kBlock, kRecord };

  Cursor(const Stream& stream, const Block& block, FirstError& errors)
      : bytes_(stream.bytes),
        position_(block.begin),
        end_(block.end),
        id_width_(block.id_width),
        keeps_blobs_(block.id == BlockId::kStringTable || block.id == BlockId::kMetadata),
        shared_(stream.SharedBy(block)),
        errors_(errors) {}

  // Steps over a nested block by its length. Gives kEnd once there is an error.
  Entry Next(Record& record);
  bool NextRecord(Record& record) {
    Entry entry = Next(record);
    while (entry == Entry::kBlock) entry = Next(record);
    return entry == Entry::kRecord;
  }
  // The nested block that Next last met.
  const Block& block() const { return block_; }

 private:
  friend struct Stream;

  Entry ReadUnabbreviated(Record& record);
  Entry ReadAbbreviated(const Abbreviation& abbreviation, uint64_t window, Record& record);
  Entry ReadOtherEntry(uint32_t id, Record& record);
  Entry ReadOneByOne(const Abbreviation& abbreviation, Record& record);
  Entry EndAbbreviated(const Abbreviation& abbreviation, Record& record);
  void ReadBlockHeader(BitReader& bits);
  void DefineAbbreviation(BitReader& bits);
  Entry ReadTail(const Abbreviation& abbreviation, Record& record);
  bool HasRoom(uint64_t position, uint64_t count, uint32_t width);

  std::span<const uint8_t> bytes_;
  uint64_t position_;
  uint64_t end_;
  uint32_t id_width_;
  bool keeps_blobs_;  // Elsewhere, a blob is one more way to write an array of bytes.
  std::span<const Abbreviation> shared_;
  Vector<Abbreviation> own_;
  Block block_;
  FirstError& errors_;
};

}  // namespace floe::bitcode

#endif  // FLOE_SRC_INPUT_BITCODE_STREAM_BITSTREAM_H_
