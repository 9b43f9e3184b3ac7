#include "src/machine/ir/printer.h"

#include <gtest/gtest.h>

#include "src/target/x86_64/isa/forms.h"
#include "src/target/x86_64/isa/registers.h"
#include "tests/support/machine_function.h"

namespace floe::x86_64 {
namespace {

TEST(MachinePrinterTest, ShowsOperandsAddressesConstantsAndEdges) {
  MachineFunction function({{{1}}, {}});
  MachineCfg& code = function.code();
  const VReg base = code.NewVReg(kGpr, 8), seven = code.NewVReg(kGpr, 4);
  const VReg loaded = code.NewVReg(kGpr, 4), phi = code.NewVReg(kGpr, 4);
  code[seven].definition =
      function.Make({{.opcode = kMovRI, .size = 4, .immediate = 7}, {{seven}}});
  const Address address = {.displacement = 8, .scale = 4, .has_base = true};
  function.SetBody(NodeId{0}, {{base, {.fixed = kRdi}}},
                   {{{.opcode = kMovRM, .size = 4, .address = address},
                     {{loaded, {Role::kDef}, kRax}, {base}, {seven}}}});
  function.SetBody(NodeId{1}, {{phi}}, {});
  code.SetArgs(function.edge(0), {&loaded, 1});
  EXPECT_EQ(PrintMachineCfg(code),
            "function @f {\n"
            "  frame align 1\n"
            "  class 0 size 4: v1, v2, v3\n"
            "  constant v1 = MovRI.4 7\n"
            "n0(v0!rdi):\n"
            "  v2:rax = MovRM.4 [v0 + v1*4 + 8]\n"
            "  jump -> n1(v2)\n"
            "n1(v3):\n"
            "  Ret\n"
            "}\n");
}

}  // namespace
}  // namespace floe::x86_64
