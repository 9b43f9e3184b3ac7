// Links hand-made code for each target and reads it back. None of it runs, so any host will do.

#include "src/link/memory/code_block.h"

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "src/code/bytes.h"
#include "src/support/bits.h"
#include "src/support/strings.h"
#include "src/target/arm32/elf.h"
#include "src/target/x86_64/elf.h"

namespace floe {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Base = Relocation::Base;

constexpr GlobalId kSelf{0};
constexpr GlobalId kOther{1};
constexpr uint32_t kBl = 0xeb000000;
constexpr uint32_t kArmStub = 0xe51ff004;
constexpr int32_t kPcBias = 8;

Relocation ToOther(uint32_t offset, RelocKind kind, int32_t addend = 0) {
  return {offset, addend, SymbolOf(kOther), kind, Base::kSymbol};
}

class CodeBlockTest : public testing::Test {
 protected:
  CodeBlockTest() {
    for (const std::string_view name : {"self", "other"})
      module_.globals[module_.globals.Add({})].name = name;
  }

  FunctionCode::Part PartOf(const std::vector<uint32_t>& words,
                            const std::vector<Relocation>& relocations = {}) {
    const std::span<uint32_t> copy = arena_.Copy(words);
    return {{reinterpret_cast<const uint8_t*>(copy.data()), copy.size_bytes()},
            arena_.Copy(relocations),
            2};
  }
  FunctionCode& Add(const std::vector<uint32_t>& words,
                    const std::vector<Relocation>& relocations = {}) {
    FunctionCode& function = functions_.emplace_back();
    function.symbol = kSelf;
    function.code = PartOf(words, relocations);
    return function;
  }

  // `other` lies at that distance from the block.
  absl::Status Link(const ElfTarget& target, intptr_t distance) {
    pages_ = Pages::Map(1).value();
    other_ = start() + distance;
    const auto global = [&](GlobalId /*id*/, bool /*is_call*/) { return other_; };
    const auto helper = [](std::string_view name) -> absl::StatusOr<uintptr_t> {
      return absl::NotFoundError(ForAbseil(name));
    };
    block_.emplace(target, module_, functions_);
    absl::Status status = block_->Link(pages_.bytes().data(), {global, helper});
    EXPECT_LE(block_->bytes().size(), block_->max_size());
    return status;
  }

  uintptr_t start() const { return AddressOf(pages_.bytes().data()); }
  uint32_t OffsetOf(std::span<const uint8_t> bytes) const {
    return AddressOf(bytes.data()) - start();
  }
  uint32_t WordAt(uint32_t offset) const {
    uint32_t word = 0;
    std::memcpy(&word, &pages_.bytes()[offset], sizeof(word));
    return word;
  }
  // Each gives an offset from the block's start.
  uint32_t BranchTarget(uint32_t offset) const {
    return offset + kPcBias + 4 * SignExtend(WordAt(offset), 24);
  }
  uint32_t RelativeTarget(uint32_t offset, unsigned bits = 32) const {
    return offset + SignExtend(WordAt(offset), bits);
  }
  void ExpectArmStubToOther(uint32_t offset) const {
    ASSERT_LT(offset, block_->bytes().size());
    EXPECT_EQ(WordAt(offset), kArmStub);
    EXPECT_EQ(WordAt(offset + 4), static_cast<uint32_t>(other_));
  }

  ModuleSymbols module_;
  Arena arena_;
  std::vector<FunctionCode> functions_;
  Pages pages_;
  std::optional<CodeBlock> block_;
  uintptr_t other_ = 0;
};

TEST_F(CodeBlockTest, AnArmCallIsDirectExactlyWhileItsBranchReaches) {
  constexpr int32_t kReach = 1 << 25;
  Add({kBl}, {ToOther(0, RelocKind::kCall, -kPcBias)});
  for (const int32_t distance : {kPcBias - kReach, kPcBias + kReach - 4}) {
    ASSERT_EQ(Link(arm32::kElfTarget, distance), absl::OkStatus());
    EXPECT_EQ(BranchTarget(0), static_cast<uint32_t>(distance));
    EXPECT_EQ(WordAt(0) >> 24, kBl >> 24);
  }
  for (const int32_t distance : {kPcBias - kReach - 4, kPcBias + kReach}) {
    ASSERT_EQ(Link(arm32::kElfTarget, distance), absl::OkStatus());
    ExpectArmStubToOther(BranchTarget(0));
  }
}

TEST_F(CodeBlockTest, ArmCallsOfNearbyThumbCodeShareAStub) {
  Add({kBl, kBl}, {ToOther(0, RelocKind::kCall, -kPcBias), ToOther(4, RelocKind::kJump, -kPcBias)});
  ASSERT_EQ(Link(arm32::kElfTarget, 0x1001), absl::OkStatus());
  ExpectArmStubToOther(BranchTarget(0));
  EXPECT_EQ(BranchTarget(4), BranchTarget(0));
}

TEST_F(CodeBlockTest, ArmsIndexHoldsShortProgramsAndPointsAtLongOnes) {
  constexpr uint8_t kShort[] = {0xa8};
  constexpr uint8_t kLong[] = {1, 2, 3, 4};
  Add({0, 0}).frame_program = kShort;
  Add({0}).frame_program = kLong;
  ASSERT_EQ(Link(arm32::kElfTarget, 0), absl::OkStatus());
  ASSERT_EQ(block_->unwind_index().size(), 16);
  const uint32_t index = OffsetOf(block_->unwind_index());
  EXPECT_EQ(RelativeTarget(index, 31), 0);
  EXPECT_EQ(WordAt(index) >> 31, 0);
  EXPECT_EQ(WordAt(index + 4), 0x80a8b0b0);
  EXPECT_EQ(RelativeTarget(index + 8, 31), 8);
  const uint32_t table = RelativeTarget(index + 12, 31);
  EXPECT_EQ(table, OffsetOf(block_->unwind_tables()));
  EXPECT_THAT((std::vector{WordAt(table), WordAt(table + 4), WordAt(table + 8)}),
              ElementsAre(0x81010102, 0x0304b0b0, 0));
}

TEST_F(CodeBlockTest, ArmsTableNamesThePersonalityAndEndsWithTheLsda) {
  FunctionCode& function = Add({0});
  function.personality = kOther;
  function.lsda = PartOf({0x12345678, 0}, {ToOther(4, RelocKind::kGot)});
  for (const int32_t distance : {0x1001, 1 << 30 | 0x1000}) {
    ASSERT_EQ(Link(arm32::kElfTarget, distance), absl::OkStatus());
    const uint32_t table = RelativeTarget(OffsetOf(block_->unwind_index()) + 4, 31);
    if (FitsSigned(distance, 31)) {
      EXPECT_EQ(RelativeTarget(table, 31), distance);
    } else {
      ExpectArmStubToOther(RelativeTarget(table, 31));
    }
    EXPECT_EQ(WordAt(table + 4), 0x00b0b0b0);
    EXPECT_EQ(WordAt(table + 8), 0x12345678);
    EXPECT_EQ(WordAt(RelativeTarget(table + 12)), static_cast<uint32_t>(other_));
  }
}

#if UINTPTR_MAX > UINT32_MAX
TEST_F(CodeBlockTest, OnlyACallOnX86ReachesPastTwoGigabytes) {
  constexpr intptr_t kFar = intptr_t{1} << 32;
  Add({0}, {ToOther(0, RelocKind::kCall)});
  ASSERT_EQ(Link(x86_64::kElfTarget, kFar), absl::OkStatus());
  const uint32_t stub = RelativeTarget(0);
  EXPECT_EQ(WordAt(stub), 0x25ff);
  EXPECT_EQ(WordAt(stub + 6) | uint64_t{WordAt(stub + 10)} << 32, other_);

  Add({0}, {ToOther(0, RelocKind::kRelative32)});
  EXPECT_THAT(std::string(Link(x86_64::kElfTarget, kFar).message()), HasSubstr("to reach 'other'"));
}
#endif

// As AArch64 does: one field has the distance in pages, and another the offset in the page.
TEST_F(CodeBlockTest, ATargetMayAddressByPages) {
  constexpr RelocKind kPage{100};
  constexpr RelocKind kInPage{101};
  ElfTarget target = x86_64::kElfTarget;
  target.relocation_type = [](RelocKind kind) -> RelocationType {
    if (kind != kPage && kind != kInPage) return x86_64::kElfTarget.relocation_type(kind);
    const auto page = [](uint8_t* field, uint64_t value, uint64_t place) {
      StoreNumber(field, (value >> 12) - (place >> 12), 4);
      return true;
    };
    const auto in_page = [](uint8_t* field, uint64_t value, uint64_t /*place*/) {
      StoreNumber(field, value & 0xfff, 4);
      return true;
    };
    return {0, 4, RelocationType::Operand::kGotEntry, false, kind == kPage ? +page : +in_page};
  };
  Add({0, 0}, {ToOther(0, kPage), ToOther(4, kInPage)});
  ASSERT_EQ(Link(target, 1 << 20), absl::OkStatus());
  EXPECT_EQ(WordAt((WordAt(0) << 12) + WordAt(4)), static_cast<uint32_t>(other_));
}

}  // namespace
}  // namespace floe
