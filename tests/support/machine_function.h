// x86-64 machine code for a test to work on, over a graph that is given as lists of edges.

#ifndef FLOE_TESTS_SUPPORT_MACHINE_FUNCTION_H_
#define FLOE_TESTS_SUPPORT_MACHINE_FUNCTION_H_

#include <cstdint>
#include <vector>

#include "src/analysis/block_order.h"
#include "src/machine/ir/machine_cfg.h"
#include "tests/support/test_function.h"

namespace floe {

struct TestEdge {
  uint32_t to;
  uint32_t weight = 0;
};
// The edges of each node. A node with more than two ends in a jump table.
using TestGraph = std::vector<std::vector<TestEdge>>;

struct TestInst {
  MachineInst inst;
  std::vector<Operand> operands = {};
};

class MachineFunction {
 public:
  // Each node starts out with only a header and a terminator.
  explicit MachineFunction(const TestGraph& graph);

  MachineCfg& code() { return code_; }
  Cfg& cfg() { return function_.cfg(); }
  const BlockOrder& order() const { return order_; }
  EdgeId edge(uint32_t node, uint32_t index = 0) { return code_.edges(NodeId{node})[index]; }

  // Puts a header before the instructions, and a terminator after. An operand that has the default
  // rule takes its descriptor's, if that lists as many operands.
  void SetBody(NodeId node, const std::vector<Operand>& phis, const std::vector<TestInst>& insts);
  MachineInstId Make(const TestInst& inst);

 private:
  TestFunction function_{"function @f() {\n  return\n}\n"};
  BlockOrder order_;
  MachineCfg code_;
};

}  // namespace floe

#endif  // FLOE_TESTS_SUPPORT_MACHINE_FUNCTION_H_
