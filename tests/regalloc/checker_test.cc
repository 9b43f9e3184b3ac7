// Each test shows the checker a right allocation, and then wrong ones that are close to it.

#include "src/regalloc/checker.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "src/target/x86_64/isa/forms.h"
#include "src/target/x86_64/isa/registers.h"
#include "tests/support/machine_function.h"

namespace floe::x86_64 {
namespace {

using testing::HasSubstr;

// The parameters kX and kY arrive in rdi and rsi. All values have 8 bytes, but for kF's 4.
constexpr VReg kX{0}, kY{1}, kA{2}, kB{3}, kConstant{4}, kF{5};
constexpr SlotId kSlot{0}, kOtherSlot{1};
constexpr Reg kInMemory = kNo<Reg>;
constexpr Address kPool = {.anchor = Anchor::kPool, .space = MemorySpace::kPool};

constexpr Address At(SlotId slot) { return {.id = IndexOf(slot), .anchor = Anchor::kSlot}; }
constexpr Operand In(VReg vreg, Reg reg) { return {vreg, {}, reg}; }
constexpr Operand Out(VReg vreg, Reg reg, Role role = Role::kDef) {
  return {vreg, {.role = role, .tied = 1}, reg};
}

TestInst Do(Opcode opcode, const std::vector<Operand>& operands, Address address = {}) {
  return {{.opcode = opcode, .size = 8, .address = address}, operands};
}
TestInst Use(VReg vreg, Reg reg) { return Do(kPushR, {In(vreg, reg)}); }
TestInst Define(VReg vreg, Reg reg) { return Do(kPopR, {Out(vreg, reg)}); }
TestInst Move(Reg to, Reg from) { return Do(Opcode::kMove, {In(kX, to), In(kX, from)}); }
TestInst Spill(SlotId to, Reg from) { return Do(Opcode::kSpill, {In(kX, from)}, At(to)); }
TestInst Reload(Reg to, SlotId from) { return Do(Opcode::kReload, {In(kX, to)}, At(from)); }
TestInst Narrowed(TestInst inst) {
  inst.inst.size = 4;
  return inst;
}

class Allocation : public MachineFunction {
 public:
  explicit Allocation(const TestGraph& graph = {{}}) : MachineFunction(graph) {
    while (code().vregs().size() < IndexOf(kF)) code().NewVReg(kGpr, 8);
    code().NewVReg(kXmm, 4);
    code()[kConstant].definition = Make(Do(kMovRM, {In(kConstant, kNo<Reg>)}, kPool));
    code().slots().Assign(2, {8, 3});
    code().frame().written = ~Units{0};
  }

  void SetArgs(EdgeId edge, const std::vector<VReg>& args) { code().SetArgs(edge, args); }
  // Empty if the allocation is right.
  std::string Fault(const std::vector<TestInst>& entry = {}) {
    SetBody(NodeId::kEntry, {{kX, {.fixed = kRdi}, kRdi}, {kY, {.fixed = kRsi}, kRsi}}, entry);
    return std::string(CheckAllocation(code(), order()).message());
  }
};

std::string Fault(const std::vector<TestInst>& insts) { return Allocation().Fault(insts); }

TEST(CheckerTest, AUseMustFindItsValue) {
  EXPECT_EQ(Fault({Use(kX, kRdi)}), "");
  EXPECT_THAT(Fault({Use(kX, kRsi)}), HasSubstr("v0 is needed in rsi, but is never put there"));
  EXPECT_THAT(Fault({Define(kA, kRdi), Use(kX, kRdi)}), HasSubstr("overwritten"));
  EXPECT_THAT(Fault({Use(kX, kInMemory)}), HasSubstr("no register"));
}

TEST(CheckerTest, MovesSpillsAndReloadsCarryValues) {
  EXPECT_EQ(Fault({Move(kRax, kRdi), Spill(kSlot, kRax), Reload(kRcx, kSlot), Use(kX, kRcx)}), "");
  EXPECT_THAT(Fault({Spill(kSlot, kRdi), Reload(kRcx, kOtherSlot), Use(kX, kRcx)}),
              HasSubstr("needed in slot1"));
  EXPECT_THAT(Fault({Spill(kSlot, kRdi), Spill(kSlot, kRsi), Reload(kRcx, kSlot), Use(kX, kRcx)}),
              HasSubstr("needed in rsi"));
  EXPECT_THAT(Fault({Narrowed(Move(kRax, kRdi)), Use(kX, kRax)}), HasSubstr("only in part"));
}

TEST(CheckerTest, AStoreOfTheProgramClobbersASlot) {
  EXPECT_THAT(
      Fault({Spill(kSlot, kRdi), Do(kMovMI, {}, At(kSlot)), Reload(kRcx, kSlot), Use(kX, kRcx)}),
      HasSubstr("clobbered"));
}

TEST(CheckerTest, ACallKeepsOnlyCalleeSavedRegisters) {
  const TestInst call = Do(kCallR, {Out(kA, kRax), In(kY, kRsi)});
  EXPECT_EQ(Fault({Move(kRbx, kRdi), call, Use(kX, kRbx), Use(kA, kRax)}), "");
  EXPECT_THAT(Fault({call, Use(kX, kRdi)}), HasSubstr("clobbered"));
}

TEST(CheckerTest, TiesHoldUnlessTheFormMayUntie) {
  EXPECT_EQ(Fault({Do(kSubRR, {In(kA, kRdi), In(kX, kRdi), In(kY, kRsi)})}), "");
  EXPECT_EQ(Fault({Do(kAddRR, {In(kA, kRax), In(kX, kRdi), In(kY, kRsi)})}), "");
  EXPECT_THAT(Fault({Do(kSubRR, {In(kA, kRax), In(kX, kRdi), In(kY, kRsi)})}), HasSubstr("tied"));
}

TEST(CheckerTest, ResultsKeepClearOfEachOtherAndEarlyOnesOfTheUses) {
  EXPECT_EQ(Fault({Do(kMovRR, {Out(kA, kRdi), In(kX, kRdi)})}), "");
  EXPECT_THAT(Fault({Do(kMovRR, {Out(kA, kRdi, Role::kEarlyDef), In(kX, kRdi)})}),
              HasSubstr("early"));
  EXPECT_THAT(Fault({Do(kCallR, {Out(kA, kRax), Out(kB, kRax)})}), HasSubstr("two results"));
}

TEST(CheckerTest, RegistersAreFixedOrOfTheirClass) {
  EXPECT_EQ(Fault({Move(kRcx, kRsi), Do(kShlRC, {In(kA, kRdi), In(kX, kRdi), In(kY, kRcx)})}), "");
  EXPECT_THAT(Fault({Do(kShlRC, {In(kA, kRdi), In(kX, kRdi), In(kY, kRsi)})}), HasSubstr("fixed"));
  EXPECT_THAT(Fault({Define(kA, kXmm0)}), HasSubstr("class"));
  EXPECT_THAT(Fault({Define(kA, kRsp)}), HasSubstr("class"));
}

TEST(CheckerTest, TheFrameReservesRegistersAndKnowsThoseThatAreWritten) {
  Allocation allocation;
  allocation.code().frame().reserved = UnitsOf(kRbp);
  allocation.code().frame().written = UnitsOf(kRbx, kRbp);
  EXPECT_EQ(allocation.Fault({Define(kA, kRbx)}), "");
  EXPECT_THAT(allocation.Fault({Define(kA, kRbp)}), HasSubstr("reserved"));
  EXPECT_THAT(allocation.Fault({Define(kA, kR12)}), HasSubstr("written"));
}

TEST(CheckerTest, AMemoryFormReadsASlotOrAConstant) {
  const auto compare = [](VReg vreg, Address address) {
    return Do(kCmpRM, {In(kY, kRsi), In(vreg, kInMemory)}, address);
  };
  EXPECT_EQ(Fault({Spill(kSlot, kRdi), compare(kX, At(kSlot)), compare(kConstant, kPool)}), "");
  EXPECT_THAT(Fault({compare(kX, At(kSlot))}), HasSubstr("never put"));
  EXPECT_THAT(Fault({compare(kX, kPool)}), HasSubstr("not that of a slot"));
}

TEST(CheckerTest, APackedMemoryFormNeedsSixteenAlignedBytes) {
  const std::vector<TestInst> insts = {Define(kF, kXmm0),
                                       Do(Opcode::kSpill, {In(kF, kXmm0)}, At(kSlot)),
                                       Do(kPtestRM, {In(kF, kXmm0), In(kF, kInMemory)}, At(kSlot))};
  Allocation allocation;
  EXPECT_THAT(allocation.Fault(insts), HasSubstr("too small"));
  allocation.code().slots()[kSlot] = {16, 3};
  EXPECT_THAT(allocation.Fault(insts), HasSubstr("not aligned"));
  allocation.code().slots()[kSlot] = {16, 4};
  EXPECT_EQ(allocation.Fault(insts), "");
}

TEST(CheckerTest, AnRmwFormReplacesItsSlotsValue) {
  const TestInst negate =
      Do(kNegM, {Out(kA, kInMemory, Role::kTiedDef), In(kX, kInMemory)}, At(kSlot));
  EXPECT_EQ(Fault({Spill(kSlot, kRdi), negate, Reload(kRax, kSlot), Use(kA, kRax)}), "");
  EXPECT_THAT(Fault({Spill(kSlot, kRdi), negate, Reload(kRax, kSlot), Use(kX, kRax)}),
              HasSubstr("overwritten"));
  EXPECT_THAT(Fault({Spill(kSlot, kRdi), Narrowed(negate)}), HasSubstr("only in part"));
}

TEST(CheckerTest, AValueMustBeThereOnEveryPath) {
  Allocation allocation({{{1}, {2}}, {{2}}, {}});
  allocation.SetBody(NodeId{1}, {}, {Move(kRax, kRdi)});
  allocation.SetBody(NodeId{2}, {}, {Use(kX, kRax)});
  EXPECT_THAT(allocation.Fault(), HasSubstr("never put"));
  allocation.SetBody(allocation.code().SplitEdge(allocation.edge(0, 1)), {}, {Move(kRax, kRdi)});
  EXPECT_EQ(allocation.Fault(), "");
}

TEST(CheckerTest, ThePhisOfAnEdgeActAtOnce) {
  Allocation allocation({{{1}}, {{1}}});
  allocation.SetArgs(allocation.edge(0), {kX, kY});
  allocation.SetArgs(allocation.edge(1), {kB, kA});
  const std::vector<Operand> phis = {In(kA, kRdi), In(kB, kRsi)};
  allocation.SetBody(NodeId{1}, phis,
                     {Use(kA, kRdi), Move(kRax, kRdi), Move(kRdi, kRsi), Move(kRsi, kRax)});
  EXPECT_EQ(allocation.Fault(), "");
  allocation.SetBody(NodeId{1}, phis, {Use(kA, kRdi), Move(kRdi, kRsi), Move(kRsi, kRdi)});
  EXPECT_THAT(allocation.Fault(), HasSubstr("is needed in"));
}

TEST(CheckerTest, ACopyOfAPhiIsStaleInTheNextIteration) {
  Allocation allocation({{{1}}, {{1}}});
  allocation.SetArgs(allocation.edge(0), {kX});
  allocation.SetArgs(allocation.edge(1), {kB});
  const std::vector<Operand> phis = {In(kA, kRdi)};
  allocation.SetBody(NodeId{1}, phis, {Use(kA, kRax), Define(kB, kRdi), Move(kRax, kRdi)});
  EXPECT_EQ(allocation.Fault({Move(kRax, kRdi)}), "");
  allocation.SetBody(NodeId{1}, phis, {Use(kA, kRax), Move(kRax, kRdi), Define(kB, kRdi)});
  EXPECT_THAT(allocation.Fault({Move(kRax, kRdi)}), HasSubstr("is needed in"));
}

TEST(CheckerTest, AnUndefinedPhiIsInItsOwnRegisterAndSlot) {
  Allocation allocation({{{1}}, {}});
  allocation.SetArgs(allocation.edge(0), {kNo<VReg>});
  allocation.code()[kA].slot = kSlot;
  allocation.SetBody(NodeId{1}, {In(kA, kRax)},
                     {Use(kA, kRax), Reload(kRcx, kSlot), Use(kA, kRcx)});
  EXPECT_EQ(allocation.Fault(), "");
  allocation.SetBody(NodeId{1}, {In(kA, kRax)}, {Use(kA, kRcx)});
  EXPECT_THAT(allocation.Fault(), HasSubstr("never put"));
}

TEST(CheckerTest, AnUnwindEdgeLeavesFromTheCall) {
  const auto fault = [](const std::vector<TestInst>& entry, uint32_t call, Reg reg) {
    Allocation allocation({{{1}, {2}}, {}, {}});
    allocation.SetBody(NodeId{2}, {}, {Use(kX, reg)});
    allocation.Fault(entry);
    MachineCfg& code = allocation.code();
    code.SetInvokedCall(NodeId::kEntry, code.body(NodeId::kEntry)[1 + call]);
    return std::string(CheckAllocation(code, allocation.order()).message());
  };
  const TestInst call = Do(kCallSymbol, {});
  EXPECT_EQ(fault({Move(kRbx, kRdi), call, Define(kA, kRbx)}, 1, kRbx), "");
  EXPECT_THAT(fault({Spill(kSlot, kRdi), call, Reload(kRbx, kSlot)}, 1, kRbx),
              HasSubstr("never put"));
  EXPECT_THAT(fault({call}, 0, kRdi), HasSubstr("clobbered"));
}

}  // namespace
}  // namespace floe::x86_64
