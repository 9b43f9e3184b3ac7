// The allocator trusts the rows. These tests hold them against one another.

#include "src/target/x86_64/isa/forms.h"

#include <gtest/gtest.h>

#include <set>
#include <string_view>
#include <tuple>
#include <vector>

#include "src/target/x86_64/isa/registers.h"

namespace floe::x86_64 {
namespace {

constexpr unsigned kMemoryTraits =
    Descriptor::kHasAddress | Descriptor::kLoads | Descriptor::kStores;
// These speak of the operands, and so may differ between relatives.
constexpr unsigned kOperandTraits =
    Descriptor::kCommutes | Descriptor::kMayUntie | Descriptor::kPlainLoad;

// The roles and fixed registers of the operands whose bits are clear in `dropped`.
std::vector<std::tuple<Role, Reg>> Rules(const Descriptor& descriptor, unsigned dropped = 0) {
  std::vector<std::tuple<Role, Reg>> rules;
  for (unsigned i = 0; i < descriptor.num_operands; ++i) {
    const OperandRule& rule = descriptor.operands[i];
    if ((dropped >> i & 1) == 0) rules.emplace_back(rule.role, rule.fixed);
  }
  return rules;
}

std::string_view FormName(const Descriptor& form) {
  return NameOf(static_cast<Opcode>(&form - kDescriptors.data()));
}

void ExpectRelatives(const Descriptor& form, Opcode relative_opcode, unsigned dropped,
                     unsigned access) {
  SCOPED_TRACE(FormName(form));
  const Descriptor& relative = DescriptorOf(relative_opcode);
  EXPECT_FALSE(form.has(kMemoryTraits));
  EXPECT_EQ(Rules(form, dropped), Rules(relative));
  EXPECT_EQ((form.traits | access) & ~kOperandTraits, relative.traits & ~kOperandTraits);
  EXPECT_EQ(kRequiredFeatures[&form - kDescriptors.data()], RequiredFeature(relative_opcode));
}

TEST(FormsTest, AMemoryFormLacksOneFreeUseAndLoadsInstead) {
  for (const Descriptor& form : kDescriptors) {
    if (form.memory_form == Opcode::kNop) continue;
    EXPECT_EQ(form.operands[form.memory_operand].role, Role::kUse) << FormName(form);
    EXPECT_EQ(form.operands[form.memory_operand].fixed, kNo<Reg>) << FormName(form);
    EXPECT_FALSE(form.operands[0].role == Role::kTiedDef &&
                 form.operands[0].tied == form.memory_operand)
        << FormName(form);
    ExpectRelatives(form, form.memory_form, 1 << form.memory_operand,
                    Descriptor::kHasAddress | Descriptor::kLoads);
  }
}

TEST(FormsTest, AnRmwFormLacksTheTiedPairAndUpdatesMemoryInstead) {
  for (const Descriptor& form : kDescriptors) {
    if (form.rmw_form == Opcode::kNop) continue;
    EXPECT_EQ(form.operands[0].role, Role::kTiedDef) << FormName(form);
    ExpectRelatives(form, form.rmw_form, 1 | 1 << form.operands[0].tied, kMemoryTraits);
  }
}

TEST(FormsTest, DivisionHasItsResultsFirstAndItsDivisorLast) {
  const std::vector<std::tuple<Role, Reg>> expected = {{Role::kDef, kRax},
                                                       {Role::kDef, kRdx},
                                                       {Role::kUse, kRax},
                                                       {Role::kUse, kRdx},
                                                       {Role::kUse, kNo<Reg>}};
  EXPECT_EQ(Rules(DescriptorOf(kDivR)), expected);
}

TEST(FormsTest, OnlyAnAdditionWhoseFlagsAreNotNeededMayUntie) {
  std::set<std::string_view> names;
  for (unsigned i = IndexOf(Opcode::kFirstOfTarget); i < kNumOpcodes; ++i) {
    const bool may_untie = kDescriptors[i].has(Descriptor::kMayUntie);
    if (may_untie && !IsPseudo(static_cast<Opcode>(i)))
      names.insert(NameOf(static_cast<Opcode>(i)));
  }
  EXPECT_EQ(names, (std::set<std::string_view>{"AddRR", "AddRI"}));
}

TEST(ConditionTest, SwappingIsItsOwnInverseAndCommutesWithNegation) {
  for (uint8_t i = 0; i < 16; ++i) {
    const Condition condition{i};
    EXPECT_EQ(Swapped(Swapped(condition)), condition);
    EXPECT_EQ(Swapped(Negated(condition)), Negated(Swapped(condition)));
  }
  EXPECT_EQ(Swapped(Condition::kBelow), Condition::kAbove);
  EXPECT_EQ(Swapped(Condition::kLess), Condition::kGreater);
  EXPECT_EQ(Negated(Condition::kLess), Condition::kGreaterOrEqual);
}

}  // namespace
}  // namespace floe::x86_64
