#include "src/code/code_buffer.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <random>
#include <span>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "src/code/bytes.h"
#include "src/support/bits.h"

namespace floe {
namespace {

using ::testing::ElementsAre;

// A made-up target, whose branch is a byte of operands and then its displacement.
template <size_t kSize>
void WriteBranch(uint32_t operands, int32_t displacement, uint8_t* at) {
  at[0] = operands;
  StoreNumber(at + 1, displacement, kSize - 1);
}

// The first counts from its end, as x86's do. The second has three ranges, and counts from
// elsewhere, as AArch64's do.
constexpr BranchForm kLongJump = {5, 32, 0, WriteBranch<5>};
constexpr BranchForm kJump = {2, 8, 0, WriteBranch<2>, &kLongJump};
constexpr BranchForm kLongJumpIf = {6, 28, 4, WriteBranch<6>};
constexpr BranchForm kMiddleJumpIf = {4, 9, 4, WriteBranch<4>, &kLongJumpIf};
constexpr BranchForm kJumpIf = {3, 6, 3, WriteBranch<3>, &kMiddleJumpIf};
constexpr uint8_t kOperands = 0x74;
constexpr uint8_t kFiller = 0xcc;
constexpr uint8_t kPadding = 0x90;

void Pad(std::span<uint8_t> bytes) { std::ranges::fill(bytes, kPadding); }

int32_t Load32(std::span<const uint8_t> bytes, size_t offset) {
  int32_t value;
  std::memcpy(&value, &bytes[offset], sizeof(value));
  return value;
}

class CodeBufferTest : public testing::Test {
 protected:
  // Item i of a program is bound to label i, and one more label ends it.
  struct Item {
    enum Kind { kBytes, kBranch, kAlign } kind;
    unsigned size = 0;    // Of the bytes, or the most that an alignment skips.
    unsigned target = 0;  // Or the alignment's logarithm.
    const BranchForm* form = &kJump;
  };

  void Fill(unsigned size) {
    for (unsigned i = 0; i < size; ++i) {
      uint8_t* at = buffer_.Reserve();
      *at = kFiller;
      buffer_.Commit(at + 1);
    }
  }

  // An instruction that is one field of 32 bits.
  uint8_t* Field() {
    uint8_t* at = buffer_.Reserve();
    std::memset(at, 0, 4);
    buffer_.Commit(at + 4);
    return at;
  }

  FunctionCode Finish() { return buffer_.Finish({}, arena_); }

  FunctionCode Assemble(const std::vector<Item>& items) {
    buffer_.Reset();
    const IdRange<CodeLabel> labels = buffer_.NewLabels(items.size() + 1);
    for (size_t i = 0; i <= items.size(); ++i) {
      buffer_.Bind(labels[i]);
      buffer_.BindSymbol(GlobalId(i), labels[i]);
      if (i == items.size()) break;
      const Item& item = items[i];
      if (item.kind == Item::kBytes) Fill(item.size);
      if (item.kind == Item::kBranch) buffer_.Branch(*item.form, kOperands, labels[item.target]);
      if (item.kind == Item::kAlign) buffer_.Align(item.target, item.size, Pad);
    }
    return Finish();
  }

  // Decodes the code, and checks that each item does what it was asked to.
  static void ExpectFaithful(const std::vector<Item>& items, const FunctionCode& function) {
    const std::span<const uint8_t> code = function.code.bytes;
    ASSERT_EQ(function.labels.back().offset, code.size());
    for (size_t i = 0; i < items.size(); ++i) {
      const Item& item = items[i];
      const uint32_t begin = function.labels[i].offset;
      const uint32_t end = function.labels[i + 1].offset;
      const auto bytes = code.subspan(begin, end - begin);
      if (item.kind == Item::kBytes) {
        ASSERT_EQ(bytes.size(), item.size);
        ASSERT_EQ(std::ranges::count(bytes, kFiller), item.size);
      } else if (item.kind == Item::kAlign) {
        const uint32_t wanted = AlignUp(begin, 1 << item.target) - begin;
        ASSERT_EQ(bytes.size(), wanted <= item.size ? wanted : 0);
        ASSERT_EQ(std::ranges::count(bytes, kPadding), bytes.size());
      } else {
        const BranchForm* form = item.form;
        while (form != nullptr && form->size != bytes.size()) form = form->longer;
        ASSERT_NE(form, nullptr);
        ASSERT_EQ(bytes[0], kOperands);
        uint64_t field = 0;
        std::memcpy(&field, &bytes[1], bytes.size() - 1);
        ASSERT_EQ(end - form->bias + SignExtend(field, form->displacement_bits),
                  function.labels[item.target].offset);
      }
    }
  }

  // The least size of a program without alignments: lengthens one branch at a time.
  static size_t NaiveSize(std::vector<Item> items) {
    while (true) {
      std::vector<int> offsets = {0};
      for (const Item& item : items) {
        offsets.push_back(offsets.back() +
                          (item.kind == Item::kBytes ? item.size : item.form->size));
      }
      size_t i = 0;
      while (i < items.size() &&
             (items[i].kind != Item::kBranch ||
              FitsSigned(offsets[items[i].target] - offsets[i + 1] + items[i].form->bias,
                         items[i].form->displacement_bits))) {
        ++i;
      }
      if (i == items.size()) return offsets.back();
      items[i].form = items[i].form->longer;
    }
  }

  static std::vector<Item> RandomProgram(unsigned seed, bool aligns) {
    std::mt19937 random(seed);
    const auto below = [&](unsigned limit) -> unsigned { return random() % limit; };
    const int size = 1 + below(150);
    std::vector<Item> items;
    for (int i = 0; i < size; ++i) {
      const unsigned choice = below(aligns ? 9 : 8);
      const unsigned target = std::clamp<int>(i + below(51) - 25, 0, size);
      if (choice < 4) {
        items.push_back({Item::kBytes, below(24)});
      } else if (choice < 8) {
        items.push_back({Item::kBranch, 0, target, below(2) == 0 ? &kJump : &kJumpIf});
      } else {
        items.push_back({Item::kAlign, below(40), below(7)});
      }
    }
    return items;
  }

  CodeBuffer buffer_;
  Arena arena_;
};

TEST_F(CodeBufferTest, ABranchIsShortExactlyWhileItsDisplacementFitsAByte) {
  const auto size = [&](const std::vector<Item>& items) {
    return Assemble(items).code.bytes.size();
  };
  EXPECT_EQ(size({{Item::kBranch, 0, 2}, {Item::kBytes, 127}}), 127 + 2);
  EXPECT_EQ(size({{Item::kBranch, 0, 2}, {Item::kBytes, 128}}), 128 + 5);
  EXPECT_EQ(size({{Item::kBytes, 126}, {Item::kBranch, 0, 0}}), 126 + 2);
  EXPECT_EQ(size({{Item::kBytes, 127}, {Item::kBranch, 0, 0}}), 127 + 5);
}

TEST_F(CodeBufferTest, ABranchTakesTheFirstOfItsFormsThatReaches) {
  const auto size_to_skip = [&](unsigned bytes) {
    return Assemble({{Item::kBranch, 0, 2, &kJumpIf}, {Item::kBytes, bytes}}).code.bytes.size() -
           bytes;
  };
  EXPECT_EQ(size_to_skip(31 - 3), 3);
  EXPECT_EQ(size_to_skip(32 - 3), 4);
  EXPECT_EQ(size_to_skip(255 - 4), 4);
  EXPECT_EQ(size_to_skip(256 - 4), 6);
}

TEST_F(CodeBufferTest, RelaxationIsAsTightAsTheNaiveMethod) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    const std::vector<Item> items = RandomProgram(seed, /*aligns=*/false);
    const FunctionCode function = Assemble(items);
    ExpectFaithful(items, function);
    ASSERT_EQ(function.code.bytes.size(), NaiveSize(items));
  }
}

TEST_F(CodeBufferTest, BranchesAndAlignmentsHoldTogether) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    const std::vector<Item> items = RandomProgram(seed, /*aligns=*/true);
    ExpectFaithful(items, Assemble(items));
  }
}

TEST_F(CodeBufferTest, AChainOfBranchesThatEachPushTheLastOutOfRangeSettles) {
  // Each branch just clears the next one, while that is short; the last must be long.
  constexpr unsigned kLinks = 2000;
  std::vector<Item> items;
  for (unsigned i = 0; i < kLinks; ++i) {
    items.push_back({Item::kBranch, 0, 2 * i + 3});
    items.push_back({Item::kBytes, 125});
  }
  items.push_back({Item::kBranch, 0, 0});
  const FunctionCode function = Assemble(items);
  ExpectFaithful(items, function);
  EXPECT_EQ(function.code.bytes.size(), kLinks * (5 + 125) + 5);
}

TEST_F(CodeBufferTest, FieldsMoveWithTheBranchesBeforeThem) {
  const CodeLabel end = buffer_.NewLabel();
  const CodeLabel constant = buffer_.NewLabel();
  buffer_.Branch(kJump, kOperands, end);
  buffer_.Relocate(Field(), RelocKind::kCall, HelperSymbol(0), -4);
  buffer_.Relocate(Field(), RelocKind::kRelative32, end, -4);
  buffer_.Relocate(Field(), RelocKind::kRelative32, constant, -4);
  Fill(200);
  buffer_.Bind(end);
  const uint8_t bytes[] = {1, 2, 3};
  buffer_.AddConstant(buffer_.NewLabel(), bytes, 0);
  buffer_.AddConstant(constant, bytes, 4);

  const FunctionCode function = Finish();
  EXPECT_EQ(Load32(function.code.bytes, 9), 204);
  ASSERT_EQ(function.code.relocations.size(), 2);
  EXPECT_EQ(function.code.relocations[0].offset, 5);
  EXPECT_EQ(function.code.relocations[1].offset, 13);
  EXPECT_EQ(function.code.relocations[1].base, Relocation::Base::kData);
  EXPECT_EQ(function.code.relocations[1].addend, 16 - 4);
  EXPECT_EQ(function.data.bytes.size(), 19);
  EXPECT_EQ(function.data.align_log2, 4);
}

TEST_F(CodeBufferTest, AFrameDirectiveFollowsTheBranchBeforeIt) {
  const CodeLabel start = buffer_.NewLabel();
  buffer_.Bind(start);
  Fill(1);
  buffer_.Frame(Cfi::DefCfaOffset(16));
  buffer_.Frame(Cfi::Offset(6, -16));
  Fill(300);
  buffer_.Branch(kJump, kOperands, start);
  buffer_.Frame(Cfi::Restore(70));
  EXPECT_THAT(Finish().frame_program, ElementsAre(0x41, 0x0e, 16, 0x86, 4,  //
                                                  0x03, 305 % 256, 305 / 256, 0x06, 70));
}

TEST_F(CodeBufferTest, ABranchToAnUnboundLabelStopsTheProcess) {
  buffer_.Branch(kJump, kOperands, buffer_.NewLabel());
  EXPECT_DEATH(Finish(), "never bound");
}

}  // namespace
}  // namespace floe
