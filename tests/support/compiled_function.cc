#include "tests/support/compiled_function.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>

#include "src/code/assembly_names.h"
#include "src/code/assembly_text.h"
#include "src/lower/legalize/legalizer.h"
#include "src/machine/ir/verifier.h"
#include "src/machine/passes/duplicate_tails.h"
#include "src/machine/passes/eliminate_compares.h"
#include "src/machine/passes/empty_blocks.h"
#include "src/machine/passes/frame_layout.h"
#include "src/machine/passes/liveness.h"
#include "src/machine/passes/merge_blocks.h"
#include "src/machine/passes/placement.h"
#include "src/regalloc/allocator.h"
#include "src/regalloc/checker.h"
#include "tests/support/test_function.h"

namespace floe {

CompiledFunction::CompiledFunction(const Target& target, std::string_view text,
                                   const Policy& policy, std::string_view features) {
  const auto expect_ok = [&](const absl::Status& status) {
    EXPECT_TRUE(status.ok()) << status << "\n" << text;
    return status.ok();
  };
  TestFunction function(text);
  Cfg& cfg = function.cfg();
  const std::unique_ptr<Backend> backend = target.new_backend(policy);
  expect_ok(backend->SetSubtarget({"", features}, {"", features}));

  if (!expect_ok(Legalizer().Run(cfg, backend->legality()))) return;
  BlockOrder order;
  order.Compute(cfg);
  Frequencies estimates;
  estimates.Compute(cfg, order);
  const Frequencies* frequencies = policy.optimize ? &estimates : nullptr;
  MachineCfg code;
  if (!expect_ok(backend->Select(cfg, order, code))) return;
  if (policy.optimize) {
    Liveness liveness;
    liveness.MarkLive(code, order);
    liveness.RemoveDead(code, order);
  }

  const uint32_t num_nodes = cfg.nodes().size();
  RegisterAllocator allocator;
  allocator.BuildIntervals(code, order, frequencies);
  if (policy.optimize) allocator.Plan();
  allocator.Assign();
  allocator.LowerPhis();
  num_split_edges = code.nodes().size() - num_nodes;
  backend->UseIdioms(code);
  EliminateCompares().Run(code, order, backend->subtarget().rules->flags);
  backend->BreakFalseDependences(code);
  if (!expect_ok(CheckAllocation(code, order))) return;

  MergeBlocks().Run(code, order);
  BlockPlacer placer;
  RemoveEmptyBlocks().Run(code, order);
  placer.PlaceBlocks(code, order, frequencies);
  if (backend->Has(Backend::kClearUpperLanes)) backend->ClearUpperLanes(code);
  const absl::StatusOr<uint32_t> local_bytes = SlotLayout().Run(code);
  if (!expect_ok(local_bytes.status()) || !expect_ok(backend->LayOutFrame(code, *local_bytes)))
    return;
  backend->MergeAccesses(code);
  if (policy.optimize) {
    backend->Predicate(code);
    DuplicateTails().Run(code, [&](NodeId tail) { return backend->IsWorthCopying(code, tail); });
  }
  expect_ok(VerifyMachineCfg(code));
  const AssemblyNames names(function.module(), target.elf);
  AssemblyText out;
  out.Reset(names, cfg);
  expect_ok(backend->Emit(code, CodeOutput(out)));

  Arena arena;
  std::istringstream lines{std::string(out.Finish(arena).code)};
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with('\t') || line.starts_with("\t.")) continue;
    std::ranges::replace(line, '\t', ' ');
    instructions.push_back(line.substr(1));
  }
}

std::string CompiledFunction::Mnemonics() const {
  std::string words;
  for (const std::string& line : instructions) {
    words += (words.empty() ? "" : " ") + line.substr(0, line.find(' '));
  }
  return words;
}

int CompiledFunction::Count(std::string_view text) const {
  return std::ranges::count_if(
      instructions, [&](const std::string& line) { return line.find(text) != std::string::npos; });
}

}  // namespace floe
