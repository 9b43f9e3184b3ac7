#include "src/code/lsda.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <vector>

namespace floe {
namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::Field;
using enum Clause::Kind;

constexpr GlobalId kType{7};
constexpr uint32_t kFirst[] = {1};
constexpr uint32_t kSecond[] = {2};

// A function of 200 bytes, whose first call lands at 150. A label's number is its offset.
FunctionCode::Part Encode(const std::vector<Clause>& clauses, Unwinding abi, Arena& arena) {
  ExceptionTable table;
  table.types = {kType, kNo<GlobalId>};
  const CallRegion regions[] = {{CodeLabel{4}, CodeLabel{150}, table.handlers.Add(clauses)},
                                {CodeLabel{20}}};
  return LsdaBuilder().Encode({&table, abi, CodeLabel{0}, CodeLabel{200}, regions},
                              IndexOf<CodeLabel>, arena);
}

TEST(LsdaTest, ACleanupNeedsOnlyCallSites) {
  Arena arena;
  const FunctionCode::Part lsda = Encode({{kCleanup}}, Unwinding::kEhFrame, arena);
  EXPECT_THAT(lsda.bytes, ElementsAreArray({0xff, 0xff, 1, 10,  //
                                            4, 16, 0x96, 1, 0,  //
                                            20, 0xb4, 1, 0, 0}));
  EXPECT_TRUE(lsda.relocations.empty());
}

TEST(LsdaTest, ActionsChainInOrderAndTypesAreAlignedAndReversed) {
  Arena arena;
  const FunctionCode::Part lsda =
      Encode({{kFilter, kFirst}, {kFilter}, {kCatch, kSecond}}, Unwinding::kEhFrame, arena);
  EXPECT_THAT(lsda.bytes,
              ElementsAreArray({0xff, 0x9b, 0x80 + 26, 0x80, 0x80, 0,                        //
                                1,    10,   4,         16,   0x96, 1, 1, 20, 0xb4, 1, 0, 0,  //
                                0x7f, 1,    0x7d,      1,    2,    0,                        //
                                0,    0,    0,         0,    0,    0, 0, 0,                  //
                                1,    0,    0}));
  ASSERT_THAT(lsda.relocations, ElementsAre(Field(&Relocation::offset, 28)));
  EXPECT_EQ(lsda.relocations[0].symbol, SymbolOf(kType));
}

TEST(LsdaTest, ArmsFiltersHoldTheTypesThemselves) {
  Arena arena;
  const FunctionCode::Part lsda =
      Encode({{kFilter}, {kFilter, kFirst}}, Unwinding::kArmIndex, arena);
  EXPECT_THAT(lsda.bytes.subspan(16, 4), ElementsAre(0x7f, 1, 0x7e, 0));
  EXPECT_THAT(lsda.relocations,
              ElementsAre(Field(&Relocation::offset, 24), Field(&Relocation::offset, 32)));
  EXPECT_EQ(lsda.bytes.size(), 40);
}

}  // namespace
}  // namespace floe
