// Schedules random blocks. Each order must respect its DAG, and since a DAG could be wrong, the
// block must also compute what it did before.

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <random>
#include <vector>

#include "src/machine/ir/printer.h"
#include "src/regalloc/allocator.h"
#include "src/regalloc/checker.h"
#include "src/schedule/scheduler.h"
#include "src/target/x86_64/isa/forms.h"
#include "src/target/x86_64/isa/registers.h"
#include "src/target/x86_64/subtarget.h"
#include "tests/support/machine_function.h"

namespace floe::x86_64 {
namespace {

class RandomBlock : public MachineFunction {
 public:
  RandomBlock(uint32_t seed, size_t size) : MachineFunction(TestGraph(1)), random_(seed) {
    for (int i = 0; i < 2; ++i) code().slots().Add({32, 3});
    std::vector<Operand> parameters;
    for (const Reg reg : {kRdi, kRsi, kRdx})
      parameters.push_back({values_.emplace_back(code().NewVReg(kGpr, 8)), {Role::kDef, reg}});
    while (insts_.size() < size) AddSome();
    for (int i = 0; i < 4; ++i) Access(kMovMR, {Old()});
    SetBody(NodeId::kEntry, parameters, insts_);
  }

 private:
  uint32_t Below(size_t limit) { return random_() % limit; }
  VReg Old() { return values_[values_.size() - 1 - Below(std::min<size_t>(values_.size(), 9))]; }

  // Gives the instruction a new result if its form has one.
  TestInst& Add(Opcode opcode, const std::vector<VReg>& uses) {
    const Descriptor& descriptor = DescriptorOf(opcode);
    TestInst inst = {{.opcode = opcode, .size = 8}};
    if (descriptor.num_operands > uses.size())
      inst.operands.push_back(
          {values_.emplace_back(code().NewVReg(kGpr, 8)), descriptor.operands[0]});
    for (const VReg use : uses) inst.operands.push_back({use});
    return insts_.emplace_back(inst);
  }

  // The first two parameters are pointers into the same bytes.
  void Access(Opcode opcode, const std::vector<VReg>& uses) {
    TestInst& access = Add(opcode, uses);
    Address& address = access.inst.address;
    address.displacement = 4 * Below(6);
    address.is_ordered = Below(12) == 0;
    if (const uint32_t place = Below(4); place < 2) {
      address.has_base = true;
      access.operands.push_back({values_[place]});
    } else {
      address.anchor = Anchor::kSlot;
      address.id = place - 2;
    }
  }

  void ReadFlags() {
    for (uint32_t count = 1 + Below(2); count > 0; --count) {
      if (Below(2) == 0) Access(kMovMR, {Old()});
      Below(2) == 0 ? Add(kSetR, {}) : Add(kCmovRR, {Old(), Old()});
    }
  }

  void AddSome() {
    switch (Below(24)) {
      case 0: Add(kCmpRR, {Old(), Old()}); return ReadFlags();
      case 1: Access(kCmpRM, {Old()}); return ReadFlags();
      case 2: Add(kAddFlagsRR, {Old(), Old()}); return ReadFlags();
      case 3: Access(kSubRM, {Old()}); return ReadFlags();
      case 4:
        Add(kAddFlagsRR, {Old(), Old()});
        Add(kAdcRR, {Old(), Old()});
        return Below(4) == 0 ? ReadFlags() : void();
      case 5:
        Add(kMovMR, {Old()}).inst.address.anchor = Anchor::kOutgoing;
        Add(kImulRR, {Old(), Old()});
        Add(kCallR, {Old()});
        return;
      default: break;
    }
    switch (Below(5)) {
      case 0: return Access(kMovRM, {});
      case 1: return Access(Below(2) == 0 ? kMovMR : kAddMR, {Old()});
      case 2: Add(kNotR, {Old()}); return;
      default: Add(Below(2) == 0 ? kAddRR : kImulRR, {Old(), Old()});
    }
  }

  std::mt19937 random_;
  std::vector<VReg> values_;
  std::vector<TestInst> insts_;
};

// Runs a block with a hash of its inputs for each operation's result.
class Behaviour {
 public:
  explicit Behaviour(const MachineCfg& code) : code_(code) {
    for (const MachineInstId id : code.body(NodeId::kEntry).subspan(1)) Run(code[id]);
  }
  bool operator==(const Behaviour& other) const {
    return memory_ == other.memory_ && effects_ == other.effects_ && num_loads_ == other.num_loads_;
  }

 private:
  static uint64_t Mix(uint64_t a, uint64_t b) {
    return (std::rotl(a, 23) ^ b) * 0x9e3779b97f4a7c15 + 1;
  }

  uint64_t AddressOf(const MachineInst& inst) const {
    const Address& address = inst.address;
    const uint64_t base = address.has_base ? 4 * IndexOf(code_.operands(inst).back().vreg)
                                           : 1000 * IndexOf(address.anchor) + 100 * address.id;
    return base + address.displacement;
  }

  void Run(const MachineInst& inst) {
    // The allocator's checker follows values through registers and spill slots.
    if (inst.opcode < Opcode::kFirstOfTarget) return;
    const Descriptor& descriptor = code_.descriptor(inst);
    const Opcode operation = inst.opcode == kCmpRM   ? kCmpRR
                             : inst.opcode == kSubRM ? kSubRR
                                                     : inst.opcode;
    const auto own = code_.operands(inst).first(inst.num_operands - inst.address.num_registers());
    const bool is_spilled =
        std::ranges::count(own, kNo<Reg>, &Operand::reg) != 0 && inst.address.id >= 2;
    uint64_t result = IndexOf(operation);
    for (const Operand& operand : own) {
      if (operand.is_use())
        result = Mix(result, values_.emplace(operand.vreg, IndexOf(operand.vreg)).first->second);
    }
    if (descriptor.has(Descriptor::kReadsFlags)) result = Mix(result, flags_);
    if (descriptor.has(Descriptor::kLoads) && !is_spilled) {
      const uint64_t loaded = Mix(memory_[AddressOf(inst)], memory_[AddressOf(inst) + 4]);
      result = inst.opcode == kMovRM ? loaded : Mix(result, loaded);
      ++num_loads_;
    }
    if (descriptor.has(Descriptor::kStores) && !is_spilled)
      memory_[AddressOf(inst)] = memory_[AddressOf(inst) + 4] = result;
    if (descriptor.has(Descriptor::kWritesFlags)) flags_ = result;
    if (!own.empty() && !own.front().is_use()) values_[own.front().vreg] = result;

    // A call or a volatile access sees every load and store that came before it.
    if (!inst.address.is_ordered && !descriptor.has(Descriptor::kCalls)) return;
    for (const auto& [address, word] : memory_) result = Mix(result, word);
    effects_.push_back(Mix(result, num_loads_));
  }

  const MachineCfg& code_;
  std::map<VReg, uint64_t> values_;
  std::map<uint64_t, uint64_t> memory_;  // By words of 4 bytes.
  std::vector<uint64_t> effects_;
  uint64_t flags_ = 0;
  int num_loads_ = 0;
};

struct OrderChecker : ScheduleObserver {
  void Observe(const Dag& dag, std::span<const UnitId> order) override {
    ++(order.empty() ? num_kept : num_reordered);
    if (order.empty()) return;
    ASSERT_EQ(order.size(), dag.units().size());
    std::map<UnitId, size_t> places;
    UnitId flags = kNo<UnitId>;
    for (const UnitId unit : order) {
      dag.ForEachIn(unit, [&](const DagEdge& edge) { EXPECT_TRUE(places.contains(edge.from)); });
      EXPECT_TRUE(places.emplace(unit, places.size()).second);
      EXPECT_TRUE(dag[unit].flags_source == kNo<UnitId> || dag[unit].flags_source == flags);
      if (dag[unit].writes_flags) flags = unit;
      // The units that the scheduler added come after those of the input.
      if (dag[unit].first_inst >= dag.region().insts.size())
        ++(dag[unit].loads ? num_unfolded : num_cloned);
    }
  }

  int num_kept = 0;
  int num_reordered = 0;
  int num_cloned = 0;
  int num_unfolded = 0;
};

// Returns what it saw before allocation.
OrderChecker CheckRandomBlocks(bool is_random, std::string_view cpu, std::string_view features) {
  const Subtarget subtarget = MakeSubtarget(cpu, features);
  Scheduler scheduler;
  OrderChecker checkers[2];
  for (uint32_t seed = 0; seed < 150 && !testing::Test::HasFailure(); ++seed) {
    RandomBlock block(seed, seed % 50 == 0 ? 500 : 5 + seed % 40);
    MachineCfg& code = block.code();
    RandomStrategy random(seed);
    for (const Phase phase : {Phase::kBeforeAllocation, Phase::kAfterAllocation}) {
      RegisterAllocator allocator;
      if (phase == Phase::kAfterAllocation) {
        allocator.BuildIntervals(code, block.order(), nullptr);
        allocator.Assign();
        allocator.LowerPhis();
      }
      const Behaviour before(code);
      scheduler.Run(phase, code, block.order(), subtarget,
                    {is_random ? &random : nullptr, &checkers[IndexOf(phase)]});
      EXPECT_TRUE(Behaviour(code) == before) << "seed " << seed << "\n" << PrintMachineCfg(code);
    }
    EXPECT_EQ(CheckAllocation(code, block.order()), absl::OkStatus()) << "seed " << seed;
  }
  EXPECT_GT(checkers[1].num_reordered, 20);
  return checkers[0];
}

TEST(SchedulePropertyTest, AnyPickAmongTheReadyKeepsTheBlocksMeaning) {
  const OrderChecker seen = CheckRandomBlocks(true, "x86-64", "+rename-all,+cluster-accesses");
  EXPECT_GT(seen.num_reordered, 100);
  EXPECT_GT(seen.num_cloned, 10);
  EXPECT_GT(seen.num_unfolded, 10);
  EXPECT_GT(seen.num_kept, 0);  // A carry chain or a volatile load can't be cloned.
}

TEST(SchedulePropertyTest, TheBalancedStrategyKeepsTheBlocksMeaning) {
  const OrderChecker seen =
      CheckRandomBlocks(false, "znver3", "+schedule-everywhere,+schedule-after,+rename-critical");
  EXPECT_GT(seen.num_reordered, 50);
}

}  // namespace
}  // namespace floe::x86_64
