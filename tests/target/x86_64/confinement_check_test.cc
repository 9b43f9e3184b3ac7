#include "src/target/x86_64/sandbox/confinement_check.h"

#include <gtest/gtest.h>

#include <functional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

namespace floe::x86_64 {
namespace {

using Trace = std::vector<Instr>;

constexpr ConfinementFacts kFacts = {.region_bits = 32, .table_size = 50, .incoming_bytes = 8};
constexpr CodeLabel kTable{3};
constexpr Instr kEntrance = {.opcode = Opcode::kHeader};
constexpr Instr kTrap = {.opcode = kUd2};

bool IsAccepted(const Trace& trace) { return CheckConfinement(trace, kFacts).ok(); }

Instr On(Opcode opcode, Reg reg, int64_t immediate = 0) {
  return {.opcode = opcode, .regs = {reg}, .immediate = immediate};
}
Instr On(Opcode opcode, Reg reg, const MemoryOperand& memory) {
  return {.opcode = opcode, .regs = {reg}, .memory = memory};
}
Instr BranchIf(Condition condition) { return {.opcode = kBranch, .condition = condition}; }

// With rbx saved and 16 bytes of locals.
Trace InFrame(const Trace& body) {
  Trace trace = {
      {.opcode = kTestMR, .size = 4, .memory = MemoryOperand::At(kRsp, -ProbeDistance(32, true))},
      On(kPushR, kRbx),
      On(kSubRI, kRsp, 16),
      kEntrance};
  trace.insert(trace.end(), body.begin(), body.end());
  if (body.back().opcode != kTableJump) {
    trace.insert(trace.end(), {On(kAddRI, kRsp, 16), On(kPopR, kRbx), {.opcode = kRet}});
  }
  return trace;
}

Trace CheckedCall() {
  return {On(kCmpRI, kR11, kFacts.table_size),
          BranchIf(Condition::kAboveOrEqual),
          On(kLeaRM, kR10, MemoryOperand::At(Anchor::kSymbol, HelperSymbol(0))),
          On(kLeaRM, kR10, {.base = kR10, .index = kR11, .scale = 8}),
          {.opcode = kCmpMI, .size = 4, .memory = MemoryOperand::At(kR10, 4), .immediate = 7},
          BranchIf(Condition::kNotEqual),
          On(kMovsx32RM, kR11, MemoryOperand::At(kR10)),
          {.opcode = kAddRR, .regs = {kR11, kR10}},
          On(kCallR, kR11)};
}

Trace CheckedJump() {
  return {On(kCmpRI, kRdi, 5),
          BranchIf(Condition::kAboveOrEqual),
          On(kLeaRM, kRax, MemoryOperand::At(kTable)),
          On(kMovsx32RM, kRcx, {.base = kRax, .index = kRdi, .scale = 4}),
          {.opcode = kAddRR, .regs = {kRcx, kRax}},
          On(kJmpR, kRcx),
          {.opcode = kTableJump, .memory = MemoryOperand::At(kTable), .immediate = 5}};
}

TEST(ConfinementCheckTest, AnAccessNeedsTheRegionsPrefixes) {
  for (const Opcode opcode : {kMovRM, kMovMR, kAddMR, kLockXaddMR, kMovupsMR, kPrefetcht0M}) {
    MemoryOperand memory = {.base = kRdi, .index = kRsi, .in_region = true, .displacement = -9};
    EXPECT_TRUE(IsAccepted(InFrame({On(opcode, kRax, memory)})));
    memory.in_region = false;
    EXPECT_FALSE(IsAccepted(InFrame({On(opcode, kRax, memory)})));
  }
}

TEST(ConfinementCheckTest, TheFrameIsReachedOnlyAtItsLocalsAndArguments) {
  const auto stores_at = [](const MemoryOperand& memory) {
    return IsAccepted(InFrame({On(kMovMR, kRax, memory)}));
  };
  for (const int offset : {0, 8, 32}) EXPECT_TRUE(stores_at(MemoryOperand::At(kRsp, offset)));
  for (const int offset : {-136, 16, 24, 40})
    EXPECT_FALSE(stores_at(MemoryOperand::At(kRsp, offset)));
  EXPECT_FALSE(stores_at({.base = kRsp, .index = kRdi}));
  EXPECT_FALSE(stores_at(MemoryOperand::At(kTable)));
}

TEST(ConfinementCheckTest, AnAccessMustEndInsideTheLocalsTheArgumentsOrItsConstant) {
  const std::pair<Opcode, int> widths[] = {{kSetM, 1},  {kMovzx16RM, 2}, {kMovssMR, 4},
                                           {kMovMR, 8}, {kFstptM, 10},   {kMovupsMR, 16}};
  for (const auto& [opcode, bytes] : widths) {
    const auto reaches = [opcode](int offset) {
      return IsAccepted(InFrame({On(opcode, kRax, MemoryOperand::At(kRsp, offset))}));
    };
    EXPECT_TRUE(reaches(16 - bytes)) << bytes;
    EXPECT_FALSE(reaches(17 - bytes)) << bytes;
    EXPECT_EQ(reaches(40 - bytes), bytes <= 8) << bytes;
    EXPECT_FALSE(reaches(41 - bytes)) << bytes;
  }
  EXPECT_TRUE(IsAccepted(InFrame({On(kMovsdRM, kXmm0, MemoryOperand::At(kTable, 8))})));
  EXPECT_FALSE(IsAccepted(InFrame({On(kMovupsRM, kXmm0, MemoryOperand::At(kTable, 8))})));
}

TEST(ConfinementCheckTest, NothingMayShowAHostAddressOrReachMemoryUnseen) {
  const Instr instrs[] = {On(kLeaRM, kRax, MemoryOperand::At(kRsp)),
                          On(kLeaRM, kRax, MemoryOperand::At(kTable)),
                          On(kMovRM, kRax, MemoryOperand::At(Anchor::kGot, SymbolId{0})),
                          On(kMovRM, kRax, {.in_fs = true}),
                          {.opcode = kMovRR, .regs = {kRax, kRsp}},
                          {.opcode = kMovRR, .regs = {kRsp, kRax}},
                          On(kPushR, kRax),
                          On(kCallR, kRax),
                          On(kCallM, kRax, {.base = kRax, .in_region = true}),
                          {.opcode = kRet},
                          {.opcode = kRepMovsb},
                          {.opcode = kMaskmovdquRR},
                          {.opcode = kRdtsc},
                          {.opcode = kLeave}};
  for (const Instr& instr : instrs) {
    EXPECT_FALSE(IsAccepted(InFrame({instr}))) << NameOf(instr.opcode);
  }
}

TEST(ConfinementCheckTest, EveryPartOfAFrameOrACheckedTransferIsNeededAndNoneMayBeJumpedTo) {
  const Trace call = CheckedCall(), jump = CheckedJump();
  for (const Trace* run : {&call, &jump}) {
    const Trace whole = InFrame(*run);
    EXPECT_TRUE(IsAccepted(whole));
    // A function that makes no call needs no probe, and one that never returns no frame.
    for (size_t i = run == &call ? 0 : 4; i < whole.size(); ++i) {
      Trace trace = whole;
      trace.erase(trace.begin() + i);
      EXPECT_EQ(IsAccepted(trace), whole[i].opcode == Opcode::kHeader) << i;
    }
    for (size_t i = 1; i < run->size() && (*run)[i].opcode != kTableJump; ++i) {
      Trace trace = *run;
      trace.insert(trace.begin() + i, kEntrance);
      EXPECT_FALSE(IsAccepted(InFrame(trace))) << i;
    }
  }
}

TEST(ConfinementCheckTest, ABoundMustBeUnsignedWholeAndTheTablesOwn) {
  const std::function<void(Trace&)> weakenings[] = {
      [](Trace& run) { ++run[0].immediate; }, [](Trace& run) { run[0].size = 4; },
      [](Trace& run) { run[0].regs[0] = kRdx; },
      [](Trace& run) { run[1].condition = Condition::kGreaterOrEqual; }};
  for (const auto& weaken : weakenings) {
    for (Trace run : {CheckedCall(), CheckedJump()}) {
      weaken(run);
      EXPECT_FALSE(IsAccepted(InFrame(run)));
    }
  }
}

TEST(ConfinementCheckTest, ControlMayNotRunOffTheEnd) {
  EXPECT_TRUE(IsAccepted({kEntrance, kTrap}));
  EXPECT_FALSE(IsAccepted({kEntrance, BranchIf(Condition::kEqual)}));
}

TEST(ConfinementCheckTest, TheseAreAllTheEffectsThatAreAllowed) {
  std::set<std::string_view> allowed;
  for (uint16_t number = 0; number < kNumOpcodes; ++number) {
    if (Has(Opcode{number}, FormTrait::kHarmlessEffect)) allowed.insert(NameOf(Opcode{number}));
  }
  const std::set<std::string_view> expected = {
      "Ud2",         "Mfence",      "Lfence",       "Sfence",     "Pause",  "Prefetcht0M",
      "Prefetcht1M", "Prefetcht2M", "PrefetchntaM", "Vzeroupper", "FldsM",  "FldlM",
      "FldtM",       "FildlM",      "FildllM",      "FstpsM",     "FstplM", "FstptM",
      "FistpllM",    "FisttpllM",   "FldcwM",       "FnstcwM",    "Fldz",   "Fchs",
      "Fabs",        "Fsqrt",       "Frndint",      "Fpatan",     "Faddp",  "Fmulp",
      "Fsubp",       "Fdivp",       "Fucomip",      "Fpop"};
  EXPECT_EQ(allowed, expected);
}

}  // namespace
}  // namespace floe::x86_64
