// Prints and parses the machine code of real bitcode, at each stage of the pipeline.

#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "src/code/assembly_names.h"
#include "src/code/bytes.h"
#include "src/input/module_file.h"
#include "src/machine/ir/parser.h"
#include "src/machine/ir/printer.h"
#include "src/pipeline/targets.h"
#include "src/pipeline/workspace.h"
#include "tests/support/shell.h"

namespace floe {
namespace {

// What the passes can see of a function, gathered without the printer.
class Facts {
 public:
  explicit Facts(const MachineCfg& code) : code_(code) {
    const FrameNeeds& frame = code.frame();
    Add(frame.outgoing_bytes, frame.incoming_room, frame.align_log2, frame.makes_calls,
        frame.calls_returns_twice, frame.moves_stack_pointer, frame.needs_frame_pointer,
        frame.reserved, frame.written);
    for (const Slot& slot : code.slots()) Add(slot.size, slot.align_log2, slot.rank);
    for (const NodeId node : code.nodes()) {
      if (!code.body(node).empty()) AddNode(node);
    }
  }

  const std::vector<uint64_t>& numbers() const { return numbers_; }

 private:
  template <typename... Numbers>
  void Add(Numbers... numbers) {
    numbers_.insert(numbers_.end(), {static_cast<uint64_t>(numbers)...});
  }

  void AddNode(NodeId node) {
    for (const MachineInstId id : code_.body(node)) {
      if (code_[id].opcode == Opcode::kNop) continue;
      Add(node, id == code_.invoked_call(node));
      AddInst(code_[id]);
      for (const Operand& operand : code_.operands(code_[id])) AddValue(operand.vreg);
    }
    for (const EdgeId edge : code_.edges(node)) {
      Add(code_.edge(edge).to, code_.edge(edge).weight);
      if (code_.IsUnwindEdge(edge)) continue;
      for (const VReg arg : code_.args(edge)) AddValue(arg);
    }
  }

  void AddInst(const MachineInst& inst) {
    const Address& address = inst.address;
    Add(inst.opcode, inst.size, inst.condition, inst.is_predicated, inst.immediate,
        address.displacement, address.id, address.anchor, address.scale, address.space,
        address.has_base, address.is_ordered);
    for (const Operand& operand : code_.operands(inst)) {
      Add(operand.rule.role, operand.rule.fixed, operand.rule.tied, operand.reg);
    }
  }

  void AddValue(VReg vreg) {
    Add(vreg);
    if (vreg == kNo<VReg>) return;
    Add(code_[vreg].reg_class, code_[vreg].size, code_[vreg].slot);
    if (code_[vreg].is_constant()) AddInst(code_[code_[vreg].definition]);
  }

  const MachineCfg& code_;
  std::vector<uint64_t> numbers_;
};

std::string AssemblyOf(MachineCfg& code, Workspace& w) {
  AssemblyText text;
  text.Reset(*w.assembly_names, code.cfg());
  EXPECT_TRUE(w.backend->Emit(code, CodeOutput(text)).ok());
  const FunctionText result = text.Finish(*w.results);
  return Concat(result.code, result.data);
}

void CheckRoundTrip(Workspace& w, bool is_finished) {
  const std::string text = PrintMachineCfg(w.machine);
  Cfg cfg;
  MachineCfg code;
  cfg.Reset(w.cfg.module(), w.function);
  code.Reset(cfg, w.machine.registers(), w.machine.forms());
  ASSERT_EQ(ParseMachineCfg(text, cfg, code), absl::OkStatus()) << text;
  ASSERT_EQ(PrintMachineCfg(code), text);
  ASSERT_TRUE(Facts(code).numbers() == Facts(w.machine).numbers()) << text;
  if (!is_finished) return;
  // The text leaves out unreachable nodes, but each takes a label's number in the assembly.
  while (code.nodes().size() < w.machine.nodes().size()) code.AddNode();
  ASSERT_EQ(AssemblyOf(code, w), AssemblyOf(w.machine, w));
}

void CheckFunction(Workspace& w) {
  const FunctionAttributes& attributes = *w.cfg.module().globals[w.function].function;
  ASSERT_TRUE(w.backend
                  ->SetSubtarget({attributes.cpu, attributes.features},
                                 {attributes.cpu, attributes.features})
                  .ok());
  const PassSet passes = w.options.EnabledPasses();
  for (size_t i = 0; i < w.options.passes.size(); ++i) {
    const Pass& pass = w.options.passes[i];
    if (!passes[i] || pass.has(Pass::kStages)) continue;
    if (pass.applies != nullptr && !pass.applies(w)) continue;
    SCOPED_TRACE(Concat("before ", pass.name));
    if (pass.name == "intervals" || pass.name == "merge-blocks" || pass.name == "emit") {
      ASSERT_NO_FATAL_FAILURE(CheckRoundTrip(w, /*is_finished=*/pass.name == "emit"));
    }
    ASSERT_EQ(w.Run(pass), absl::OkStatus());
  }
}

void CheckModule(const std::string& bitcode, bool optimize) {
  const auto file = OpenModule(bitcode);
  ASSERT_EQ(file.status(), absl::OkStatus());
  const Module& module = (*file)->module();
  Vector<GlobalId> functions;
  for (const GlobalId id : module.globals.ids()) {
    if (module.globals[id].function != nullptr) functions.push_back(id);
  }
  ASSERT_FALSE(functions.empty());
  const AssemblyNames names(module, (*FindTarget(module.triple))->elf);
  const std::unique_ptr<FunctionReader> reader = (*file)->NewReader();
  Arena results;
  CompileOptions options;
  options.optimize = optimize;
  Workspace w = {.options = options,
                 .assembly_names = &names,
                 .reader = reader.get(),
                 .results = &results,
                 .backend = (*FindTarget(module.triple))->new_backend({.optimize = optimize})};
  for (const GlobalId function : functions) {
    w.StartFunction(function);
    w.cfg.Reset(module, function);
    ASSERT_NO_FATAL_FAILURE(CheckFunction(w));
  }
}

class RoundTripTest : public testing::TestWithParam<std::string> {};

TEST_P(RoundTripTest, ParsedCodeIsTheSameAndEmitsTheSame) {
  const std::string bitcode =
      Shell(Concat("clang-19 -O2 -fPIC -fstack-protector-strong -w -c -emit-llvm -o - ", GetParam(),
                   " ", std::filesystem::absolute("tests/machine/sample.cpp").string()));
  CheckModule(bitcode, /*optimize=*/false);
  CheckModule(bitcode, /*optimize=*/true);
}

INSTANTIATE_TEST_SUITE_P(Targets, RoundTripTest,
                         testing::Values("--target=x86_64-linux-gnu -march=x86-64-v3",
                                         "--target=arm-linux-gnueabihf -mcpu=cortex-r52 -marm"));

}  // namespace
}  // namespace floe
