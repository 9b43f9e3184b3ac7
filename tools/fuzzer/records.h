// Bitcode as a tree of blocks and records, which is easier to change than packed bits are.

#ifndef FLOE_TOOLS_FUZZER_RECORDS_H_
#define FLOE_TOOLS_FUZZER_RECORDS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/input/bitcode/stream/bitstream.h"

namespace floe::fuzzer {

using bitcode::BlockId;

// A record, or else a block.
struct Entry {
  static Entry Block(BlockId id, std::vector<Entry> entries);
  // A record whose last operands are the characters.
  static Entry Text(uint64_t code, std::string_view text, std::vector<uint64_t> first = {});

  uint64_t code = 0;  // Or the block's id.
  std::vector<uint64_t> operands = {};
  std::string blob = {};  // It follows two operands, as metadata's strings do, or none.
  bool is_block = false;
  std::vector<Entry> entries = {};
};

// The blocks at the top level, without those that Floe skips. None if the bitstream is damaged.
std::optional<std::vector<Entry>> Decode(std::string_view file);
// Only blobs are abbreviated.
std::string Encode(const std::vector<Entry>& blocks);

}  // namespace floe::fuzzer

#endif  // FLOE_TOOLS_FUZZER_RECORDS_H_
