// What other producers may write, and LLVM's own writer never does.

#include "src/input/bitcode/stream/bitstream.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>
#include <vector>

#include "tests/input/bitcode/test_module.h"
#include "tools/fuzzer/records.h"

namespace floe::bitcode {
namespace {

using fuzzer::Entry;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using Numbers = std::vector<uint64_t>;

// Bits, and how many.
struct Chunk {
  uint64_t value;
  unsigned width;
};

// The fields of an abbreviation, for numbers that fit one chunk.
constexpr Chunk Literal(uint64_t value) { return {value << 1 | 1, 9}; }
constexpr Chunk Fixed(uint64_t width) { return {width << 4 | 1 << 1, 9}; }
constexpr Chunk Vbr(uint64_t width) { return {width << 4 | 2 << 1, 9}; }
constexpr Chunk kArray = {3 << 1, 4}, kBlob = {5 << 1, 4};

class BitstreamTest : public testing::Test {
 protected:
  static constexpr unsigned kIdWidth = 4;
  static constexpr Chunk kFirstAbbreviation = {4, kIdWidth}, kSecondAbbreviation = {5, kIdWidth};

  void Write(const std::vector<Chunk>& chunks) {
    for (const Chunk chunk : chunks) {
      bytes_.resize((size_ + chunk.width + 7) / 8);
      for (unsigned i = 0; i < chunk.width; ++i, ++size_)
        bytes_[size_ / 8] |= (chunk.value >> i & 1) << size_ % 8;
    }
  }
  void AlignToWord() { Write({{0, static_cast<unsigned>(-size_ % 32)}}); }
  void Define(const std::vector<Chunk>& fields) {
    Write({{2, kIdWidth}, {fields.size() % 16 | 16, 5}, {fields.size() / 16, 5}});
    Write(fields);
  }
  // All that has been written since the last block.
  Block End(BlockId id) {
    Write({{0, kIdWidth}});
    AlignToWord();
    return {id, kIdWidth, std::exchange(begin_, size_), size_};
  }
  Block Share(const std::vector<Chunk>& fields) {
    Write({{3, kIdWidth}, {1, 6}, {1, 6}, {IndexOf(BlockId::kConstants), 6}});
    Define(fields);
    return End(BlockId::kBlockInfo);
  }

  // The code and the operands of the block's first record.
  Numbers FirstRecord(const Block& block, std::initializer_list<Block> block_infos = {}) {
    Stream stream;
    stream.bytes = bytes_;
    errors_ = {};
    for (const Block& info : block_infos) stream.ReadBlockInfo(info, errors_);
    Record record;
    if (!Cursor(stream, block, errors_).NextRecord(record)) return {};
    Numbers numbers = {record.code()};
    for (const uint64_t operand : record.TakeRest()) numbers.push_back(operand);
    return numbers;
  }

  std::vector<uint8_t> bytes_;
  uint64_t size_ = 0, begin_ = 0;
  FirstError errors_;
};

TEST_F(BitstreamTest, AnIllFormedAbbreviationIsAFaultOnlyOnceItIsUsed) {
  const std::vector<Chunk> ill_formed[] = {{Literal(1), kArray, Fixed(8), kArray, Fixed(8)},
                                           {Literal(1), kArray},
                                           {Literal(1), kArray, Literal(2)},
                                           {Literal(1), kArray, kBlob},
                                           {Literal(1), Vbr(1)},
                                           {kArray, Fixed(8)},
                                           {kBlob},
                                           std::vector(65, Literal(1))};
  for (const std::vector<Chunk>& fields : ill_formed) {
    Define(fields);
    Define({Literal(7), Fixed(3)});
    Write({kSecondAbbreviation, {5, 3}});
    EXPECT_THAT(FirstRecord(End(BlockId::kConstants)), ElementsAre(7, 5));
    Define(fields);
    Write({kFirstAbbreviation, {0, 64}});
    EXPECT_THAT(FirstRecord(End(BlockId::kConstants)), IsEmpty());
    EXPECT_EQ(errors_.status().message(), "damaged bitcode: bad abbreviation");
  }
}

TEST_F(BitstreamTest, AnAbbreviationMayHaveManyFields) {
  Define(std::vector(200, Fixed(2)));
  Write({kFirstAbbreviation});
  Write(std::vector(200, Chunk{2, 2}));
  EXPECT_EQ(FirstRecord(End(BlockId::kConstants)), Numbers(200, 2));
}

TEST_F(BitstreamTest, ABlobMayStandForAnArray) {
  Define({Literal(2), Fixed(3), kBlob});
  Write({kFirstAbbreviation, {5, 3}, {2, 6}});
  AlignToWord();
  Write({{'o', 8}, {'k', 8}});
  AlignToWord();
  EXPECT_THAT(FirstRecord(End(BlockId::kModule)), ElementsAre(2, 5, 'o', 'k'));
}

TEST_F(BitstreamTest, ABlockSharesOnlyTheAbbreviationsOfTheLastBlockInfoBeforeIt) {
  const auto user = [&] {
    Define({Literal(1)});
    Write({kFirstAbbreviation});
    return End(BlockId::kConstants);
  };
  const Block early = user(), first = Share({Literal(2)});
  const Block middle = user(), second = Share({Literal(3)});
  const Block late = user();
  EXPECT_THAT(FirstRecord(early, {first, second}), ElementsAre(1));
  EXPECT_THAT(FirstRecord(middle, {first, second}), ElementsAre(2));
  EXPECT_THAT(FirstRecord(late, {first, second}), ElementsAre(3));
}

std::vector<Entry> BlocksOf(std::string_view llvm_ir) {
  return fuzzer::Decode(Assemble(llvm_ir)).value_or(std::vector<Entry>());
}

std::vector<Entry>& Inside(std::vector<Entry>& entries, BlockId id) {
  const auto is_it = [&](const Entry& entry) {
    return entry.is_block && entry.code == IndexOf(id);
  };
  return entries.at(std::ranges::find_if(entries, is_it) - entries.begin()).entries;
}

// The bytes of @x, once `change` has had the module's constants.
std::vector<uint8_t> ContentsAfter(std::string_view llvm_ir, void (*change)(std::vector<Entry>&)) {
  std::vector<Entry> blocks = BlocksOf(llvm_ir);
  change(Inside(Inside(blocks, BlockId::kModule), BlockId::kConstants));
  const TestModule module(fuzzer::Encode(blocks));
  return {module["x"].contents.begin(), module["x"].contents.end()};
}

TEST(RecordTest, AProducerNeedNotNameItself) {
  std::vector<Entry> blocks = BlocksOf("define i32 @f() { ret i32 7 }");
  ASSERT_EQ(blocks.at(0).code, IndexOf(BlockId::kIdentification));
  blocks.erase(blocks.begin());
  EXPECT_THAT(TestModule(fuzzer::Encode(blocks)).text(), HasSubstr("return 7"));
  blocks.pop_back();  // The names.
  EXPECT_THAT(TestModule(fuzzer::Encode(blocks)).error(), HasSubstr("before LLVM 4"));
}

TEST(RecordTest, ConstantsStartAsI32) {
  EXPECT_THAT(ContentsAfter("@x = global i32 9", [](auto& all) { all.erase(all.begin()); }),
              ElementsAre(9, 0, 0, 0));
}

TEST(RecordTest, EitherRecordOfAnIntegerServesAnyWidth) {
  constexpr uint64_t kInteger = 4, kWideInteger = 5, kMinusTwo = 5;
  EXPECT_THAT(
      ContentsAfter("@x = global i72 1", [](auto& all) { all.back() = {kInteger, {kMinusTwo}}; }),
      ElementsAre(254, 255, 255, 255, 255, 255, 255, 255, 255));
  EXPECT_THAT(ContentsAfter("@x = global i16 1",
                            [](auto& all) { all.back() = {kWideInteger, {kMinusTwo, 2}}; }),
              ElementsAre(254, 255));
}

}  // namespace
}  // namespace floe::bitcode
