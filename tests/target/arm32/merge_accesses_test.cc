#include "src/target/arm32/passes/merge_accesses.h"

#include <gtest/gtest.h>

#include <initializer_list>
#include <vector>

#include "src/target/arm32/isa/forms.h"
#include "src/target/arm32/isa/registers.h"
#include "src/target/arm32/target.h"
#include "tests/support/compiled_function.h"
#include "tests/support/test_function.h"

namespace floe::arm32 {
namespace {

// What becomes of loads of consecutive words.
std::vector<Opcode> Loads(Reg base, int32_t offset, std::initializer_list<Reg> regs) {
  TestFunction function("function @f() {\n  return\n}\n");
  MachineCfg code;
  code.Reset(function.cfg(), kRegisterFile, kFormTable);
  code.layout().push_back({NodeId::kEntry});
  code.StartBody(NodeId::kEntry);
  for (const Reg reg : regs) {
    const Address address = {.displacement = offset, .has_base = true};
    code.Place(code.NewPhysical({.opcode = kLdr, .address = address, .immediate = 4}, {reg, base}));
    offset += 4;
  }
  code.EndBody(NodeId::kEntry);

  MergeAccesses(code, {});
  std::vector<Opcode> opcodes;
  for (const MachineInstId id : code.body(NodeId::kEntry)) {
    if (code[id].opcode != Opcode::kNop) opcodes.push_back(code[id].opcode);
  }
  return opcodes;
}

TEST(Arm32MergeAccessesTest, LoadsJoinOnlyWhereTheirRegistersAllow) {
  EXPECT_EQ(Loads(kR7, 8, {kR2, kR3}), std::vector{kLdrd});
  EXPECT_EQ(Loads(kR7, 0, {kR0, kR1, kR5, kLr}), std::vector{kLoadMultiple});
  EXPECT_EQ(Loads(kR7, 4, {kR1, kR3}), std::vector{kLoadMultiple});
  EXPECT_EQ(Loads(kR7, 8, {kR1, kR2}), (std::vector{kLdr, kLdr}));
  EXPECT_EQ(Loads(kR7, 0, {kR3, kR2}), (std::vector{kLdr, kLdr}));
  EXPECT_EQ(Loads(kR7, 256, {kR2, kR3}), (std::vector{kLdr, kLdr}));
  // The second load goes through the first one's result.
  EXPECT_EQ(Loads(kR2, 0, {kR2, kR3}), (std::vector{kLdr, kLdr}));
}

TEST(Arm32MergeAccessesTest, MergedWordsAreGuardedInASandbox) {
  constexpr char kText[] = R"(abi armv7
    function @f(%p: ptr, %x: i32, %y: i32) {
      %first = offset %p, 4
      %second = offset %p, 8
      store %first, %x align 4
      store %second, %y align 4
      return
    })";
  EXPECT_EQ(CompiledFunction(kTarget, kText).Count("stmib r0, {r1, r2}"), 1);
  const CompiledFunction guest(kTarget, kText, {.region_bits = 24, .table_size = 1});
  EXPECT_EQ(guest.Count("bfi r9, r0"), 1);
  EXPECT_EQ(guest.Count("stmib r9, {r1, r2}"), 1);
}

}  // namespace
}  // namespace floe::arm32
