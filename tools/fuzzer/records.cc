#include "tools/fuzzer/records.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "src/code/bytes.h"

namespace floe::fuzzer {
namespace {

using bitcode::Cursor;

constexpr std::string_view kMagic = "BC\xC0\xDE";
constexpr unsigned kTopIdWidth = 2;
constexpr unsigned kMaxDepth = 3;
constexpr BlockId kKeptBlocks[] = {
    BlockId::kModule,      BlockId::kAttributeLists, BlockId::kAttributeGroups, BlockId::kConstants,
    BlockId::kFunction,    BlockId::kIdentification, BlockId::kMetadata,        BlockId::kTypes,
    BlockId::kAttachments, BlockId::kStringTable,    BlockId::kAttachmentKinds,
};

class Decoder {
 public:
  explicit Decoder(std::string_view file) { stream_.bytes = AsBytes(file); }

  bool ok() const { return errors_.ok(); }

  std::vector<Entry> Read(const bitcode::Block& block, unsigned depth) {
    std::vector<Entry> entries;
    Cursor cursor(stream_, block, errors_);
    for (Cursor::Entry kind; (kind = cursor.Next(record_)) != Cursor::Entry::kEnd;) {
      const BlockId id = cursor.block().id;
      if (kind == Cursor::Entry::kRecord) {
        const std::span<const uint64_t> operands = record_.TakeRest();
        entries.push_back(
            {record_.code(), {operands.begin(), operands.end()}, std::string(record_.TakeBlob())});
      } else if (id == BlockId::kBlockInfo) {
        stream_.ReadBlockInfo(cursor.block(), errors_);
      } else if (depth < kMaxDepth && std::ranges::count(kKeptBlocks, id) != 0) {
        entries.push_back(Entry::Block(id, Read(cursor.block(), depth + 1)));
      }
      if (depth == 0 && cursor.block().end + 32 > block.end) break;  // The top level has no end.
    }
    return entries;
  }

 private:
  bitcode::Stream stream_;
  bitcode::FirstError errors_;
  bitcode::Record record_;
};

class Encoder {
 public:
  void Write(const Entry& entry, unsigned id_width) {
    if (entry.is_block) return WriteBlock(entry, id_width);
    if (!entry.blob.empty()) return WriteBlob(entry, id_width);
    Fixed(kUnabbreviated, id_width);
    Vbr(entry.code, 6);
    Vbr(entry.operands.size(), 6);
    for (const uint64_t operand : entry.operands) Vbr(operand, 6);
  }

  std::string Finish() { return std::move(bytes_); }

 private:
  enum Id : uint8_t { kEndBlock, kEnterBlock, kDefine, kUnabbreviated, kBlob, kPairAndBlob };
  static constexpr unsigned kIdWidth = 3;

  void Fixed(uint64_t value, unsigned width) {
    pending_ |= value << num_pending_;
    for (num_pending_ += width; num_pending_ >= 8; num_pending_ -= 8) {
      bytes_ += static_cast<char>(std::exchange(pending_, pending_ >> 8));
    }
  }

  void Vbr(uint64_t value, unsigned width) {
    const uint64_t more = uint64_t{1} << (width - 1);
    for (; value >= more; value >>= width - 1) Fixed((value & (more - 1)) | more, width);
    Fixed(value, width);
  }

  void AlignToWord() { Fixed(0, -(8 * bytes_.size() + num_pending_) % 32); }

  void WriteBlock(const Entry& block, unsigned id_width) {
    Fixed(kEnterBlock, id_width);
    Vbr(block.code, 8);
    Vbr(kIdWidth, 4);
    AlignToWord();
    Fixed(0, 32);
    const size_t start = bytes_.size();
    if (std::ranges::any_of(block.entries, [](const Entry& e) { return !e.blob.empty(); })) {
      DefineBlobAbbreviation(1);
      DefineBlobAbbreviation(3);
    }
    for (const Entry& entry : block.entries) Write(entry, kIdWidth);
    Fixed(kEndBlock, kIdWidth);
    AlignToWord();
    const uint32_t words = (bytes_.size() - start) / 4;
    std::memcpy(&bytes_[start - sizeof words], &words, sizeof words);
  }

  // Numbers in 6-bit chunks, and a blob. Each field opens with a zero bit, as it is no literal.
  void DefineBlobAbbreviation(unsigned numbers) {
    using Encoding = bitcode::Abbreviation::Encoding;
    Fixed(kDefine, kIdWidth);
    Vbr(numbers + 1, 5);
    for (unsigned i = 0; i < numbers; ++i) {
      Fixed(IndexOf(Encoding::kVbr) << 1, 4);
      Vbr(6, 5);
    }
    Fixed(IndexOf(Encoding::kBlob) << 1, 4);
  }

  void WriteBlob(const Entry& record, unsigned id_width) {
    const bool has_pair = record.operands.size() == 2;
    Fixed(has_pair ? kPairAndBlob : kBlob, id_width);
    Vbr(record.code, 6);
    if (has_pair) {
      for (const uint64_t operand : record.operands) Vbr(operand, 6);
    }
    Vbr(record.blob.size(), 6);
    AlignToWord();
    bytes_ += record.blob;
    AlignToWord();
  }

  std::string bytes_{kMagic};
  uint64_t pending_ = 0;
  unsigned num_pending_ = 0;
};

}  // namespace

Entry Entry::Block(BlockId id, std::vector<Entry> entries) {
  return {.code = IndexOf(id), .is_block = true, .entries = std::move(entries)};
}

Entry Entry::Text(uint64_t code, std::string_view text, std::vector<uint64_t> first) {
  for (const uint8_t c : text) first.push_back(c);
  return {code, std::move(first)};
}

std::optional<std::vector<Entry>> Decode(std::string_view file) {
  if (!file.starts_with(kMagic)) return std::nullopt;
  Decoder decoder(file);
  std::vector<Entry> blocks =
      decoder.Read({.id_width = kTopIdWidth, .begin = 32, .end = uint64_t{8} * file.size()}, 0);
  if (!decoder.ok() || blocks.empty() || !std::ranges::all_of(blocks, &Entry::is_block)) {
    return std::nullopt;
  }
  return blocks;
}

std::string Encode(const std::vector<Entry>& blocks) {
  Encoder encoder;
  for (const Entry& block : blocks) encoder.Write(block, kTopIdWidth);
  return encoder.Finish();
}

}  // namespace floe::fuzzer
