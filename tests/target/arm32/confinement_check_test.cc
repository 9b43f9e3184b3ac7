#include "src/target/arm32/sandbox/confinement_check.h"

#include <gtest/gtest.h>

#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "src/ir/symbol.h"

namespace floe::arm32 {
namespace {

using Trace = std::vector<Instr>;

constexpr ConfinementFacts kFacts = {.region_bits = 28, .table_size = 50, .incoming_bytes = 4};
constexpr Instr kEntrance = {kLabel};
constexpr Instr kGuard = Instr::Of(kBfi, {kR9, kR0}, BitField(0, 28));

bool IsAccepted(const Trace& trace) { return CheckConfinement(trace, kFacts).ok(); }

// With r4 and lr saved, and 16 bytes of locals.
Trace InFrame(const Trace& body) {
  Trace trace = {Instr::Of(kSubRI, {kIp, kSp}, 1 << 16), Instr::Of(kLdr, {kIp}, {kIp, -2072}),
                 Instr::Of(kPush, {}, UnitsOf(kR4, kLr)), Instr::Of(kSubRI, {kSp, kSp}, 16),
                 kEntrance};
  trace.insert(trace.end(), body.begin(), body.end());
  trace.insert(trace.end(),
               {Instr::Of(kAddRI, {kSp, kSp}, 16), Instr::Of(kPop, {}, UnitsOf(kR4, kPc))});
  return trace;
}

Trace CheckedCall() {
  return {
      Instr::Of(kMovI, {kIp}, kFacts.table_size),
      Instr::Of(kCmpRR, {kLr, kIp}),
      Instr{kBranch}.If(Condition::kAboveOrEqual),
      {.opcode = kLoadAddress, .regs = {kIp}, .anchor = Anchor::kSymbol, .id = kFirstHelperSymbol},
      Instr::Of(kAddRR, {kIp, kIp, kLr}, ShiftBy(Shift::kLsl, 3)),
      Instr::Of(kLdr, {kLr}, {kIp, 4}),
      Instr::Of(kSubRI, {kLr, kLr}, 7),
      Instr::Of(kCmpRI, {kLr}, 0),
      Instr{kBranch}.If(Condition::kNotEqual),
      Instr::Of(kLdr, {kLr}, {.base = kIp}),
      Instr::Of(kAddRR, {kIp, kIp, kLr}),
      Instr::Of(kBlx, {kIp})};
}

Trace CheckedJump() {
  return {Instr::Of(kMovI, {kIp}, 5), Instr::Of(kCmpRR, {kR2, kIp}),
          Instr{kBranch}.If(Condition::kAboveOrEqual), Instr::Of(kJumpTable, {kR2}, 5)};
}

TEST(ConfinementCheckTest, AnAccessMustGoThroughTheRegionPointerAlone) {
  for (const Opcode opcode : {kLdr, kStrb, kLdrsh, kStrd, kLdrex, kPld}) {
    EXPECT_TRUE(IsAccepted(InFrame({kGuard, Instr::Of(opcode, {kR2, kR3}, {.base = kR9})})));
    EXPECT_FALSE(IsAccepted(InFrame({kGuard, Instr::Of(opcode, {kR2, kR3}, {.base = kR0})})));
  }
  EXPECT_FALSE(
      IsAccepted(InFrame({Instr::Of(kLdr, {kR0}, {.base = kR9, .index = kR1, .scale = 1})})));
  EXPECT_FALSE(IsAccepted(InFrame({Instr::Of(kLdrPre, {kR0}, {kR9, 4})})));
  EXPECT_FALSE(IsAccepted(InFrame({Instr::Of(kStm, {kR0}, UnitsOf(kR1, kR2))})));
}

TEST(ConfinementCheckTest, NothingElseMayNameTheFixedRegisters) {
  const Instr instrs[] = {Instr::Of(kBfi, {kR9, kR0}, BitField(0, 29)),
                          Instr::Of(kMovR, {kR9, kR0}),
                          Instr::Of(kMovR, {kR0, kR9}),
                          Instr::Of(kMovR, {kSp, kR0}),
                          Instr::Of(kMovR, {kPc, kR0}),
                          Instr::Of(kAddRI, {kR0, kSp}, 4),
                          Instr::Of(kLdr, {kR9}, {.base = kSp}),
                          Instr::Of(kLdm, {kR9}, UnitsOf(kR0, kPc)),
                          Instr::Of(kPush, {}, UnitsOf(kR0, kR1)),
                          Instr::Of(kThreadPointer, {kR0}),
                          Instr::Of(kBlx, {kR0}),
                          Instr::Of(kBx, {kLr})};
  for (const Instr& instr : instrs) {
    EXPECT_FALSE(IsAccepted(InFrame({instr}))) << NameOf(instr.opcode);
  }
}

TEST(ConfinementCheckTest, ALeafMustKeepItsReturnAddress) {
  const Instr ret = Instr::Of(kBx, {kLr});
  EXPECT_TRUE(IsAccepted({kEntrance, ret.If(Condition::kEqual), ret}));
  EXPECT_FALSE(IsAccepted({kEntrance, ret.If(Condition::kEqual)}));
  EXPECT_FALSE(IsAccepted({kEntrance, Instr::Of(kMovR, {kLr, kR0}), ret}));
  EXPECT_FALSE(IsAccepted({kEntrance, {kCallSymbol}, ret}));
}

TEST(ConfinementCheckTest, TheFrameIsReachedOnlyAtItsLocalsAndArguments) {
  for (const int offset : {-4, 4, 12, 16, 20, 24, 28}) {
    const bool is_allowed = offset == 4 || offset == 12 || offset == 24;
    EXPECT_EQ(IsAccepted(InFrame({Instr::Of(kStr, {kR0}, {kSp, offset})})), is_allowed) << offset;
    EXPECT_EQ(IsAccepted(InFrame(
                  {Instr::Of(kAddRI, {kIp, kSp}, 8), Instr::Of(kStr, {kR0}, {kIp, offset - 8})})),
              is_allowed)
        << offset;
  }
}

TEST(ConfinementCheckTest, AnAccessMustEndInsideTheLocalsOrTheArguments) {
  const std::pair<Instr, int> widths[] = {
      {Instr::Of(kStrb, {kR0}), 1},      {Instr::Of(kLdrsh, {kR0}), 2},
      {Instr::Of(kStr, {kR0}), 4},       {Instr::Of(kVstr, {S(0)}), 4},
      {Instr::Of(kStrd, {kR0, kR1}), 8}, {Instr::Of(kVstr, {D(0)}).Sized(8), 8},
      {Instr::Of(kVst1, {D(0)}), 8},     {Instr::Of(kVst1, {Q(0)}), 16}};
  for (const auto& [access, bytes] : widths) {
    const auto reaches = [&instr = access](int offset) {
      return IsAccepted(
          InFrame(offset == 0 ? Trace{instr.At({kSp})}
                              : Trace{Instr::Of(kAddRI, {kIp, kSp}, offset), instr.At({kIp})}));
    };
    EXPECT_TRUE(reaches(16 - bytes)) << bytes;
    EXPECT_FALSE(reaches(17 - bytes)) << bytes;
    EXPECT_EQ(reaches(28 - bytes), bytes <= 4) << bytes;
    EXPECT_FALSE(reaches(29 - bytes)) << bytes;
  }
  EXPECT_TRUE(IsAccepted(InFrame({Instr::Of(kStm, {kSp}, 0b1111)})));
  EXPECT_FALSE(IsAccepted(InFrame({Instr::Of(kStm, {kSp}, 0b1111111)})));
}

TEST(ConfinementCheckTest, EveryPartOfAFrameOrACheckedTransferIsNeededAndNoneMayBeJumpedTo) {
  const Trace call = CheckedCall(), jump = CheckedJump();
  for (const Trace* run : {&call, &jump}) {
    const Trace whole = InFrame(*run);
    EXPECT_TRUE(IsAccepted(whole));
    for (size_t i = 0; i < whole.size(); ++i) {
      Trace trace = whole;
      trace.erase(trace.begin() + i);
      EXPECT_EQ(IsAccepted(trace), whole[i] == kEntrance) << i;
    }
    for (size_t i = 1; i < run->size(); ++i) {
      Trace trace = *run;
      trace.insert(trace.begin() + i, kEntrance);
      EXPECT_FALSE(IsAccepted(InFrame(trace))) << i;
    }
  }
}

TEST(ConfinementCheckTest, ABoundMustBeUnsignedAndTheTablesOwn) {
  for (const Trace& run : {CheckedCall(), CheckedJump()}) {
    Trace longer = run, signed_bound = run;
    ++longer[0].immediate;
    signed_bound[2].condition = Condition::kGreaterOrEqual;
    EXPECT_FALSE(IsAccepted(InFrame(longer)));
    EXPECT_FALSE(IsAccepted(InFrame(signed_bound)));
  }
}

TEST(ConfinementCheckTest, TheseAreAllTheEffectsThatAreAllowed) {
  std::set<std::string_view> allowed;
  for (uint16_t number = 0; number < kNumOpcodes; ++number) {
    if (Has(Opcode{number}, FormTrait::kHarmlessEffect)) allowed.insert(NameOf(Opcode{number}));
  }
  const std::set<std::string_view> expected = {"Clrex", "Dmb", "Pld", "ReadFpscr", "Udf"};
  EXPECT_EQ(allowed, expected);
}

}  // namespace
}  // namespace floe::arm32
