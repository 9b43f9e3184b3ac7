#include <array>
#include <cstdint>
#include <string>
#include <utility>

#include "src/api/builder.h"
#include "src/jit/runtime/debugger.h"
#include "tests/jit/jit_fixture.h"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): GDB's names.
extern "C" struct JitDescriptor {
  uint32_t version, action;
  floe::DebuggerEntry::Link *subject, *first;
} __jit_debug_descriptor;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace floe {
namespace {

using enum ValueType;
using testing::HasSubstr;

// What a debugger makes of an address, from the last symbol file that the JIT has offered.
std::string Symbolized(const void* address) {
  const DebuggerEntry::Link& entry = *__jit_debug_descriptor.first;
  const std::string file = Concat("symbols-", getpid());
  Save(file, {entry.file, static_cast<size_t>(entry.file_size)});
  return Shell(Concat("llvm-symbolizer-19 --obj=", file, " 0x", absl::Hex(AddressOf(address))));
}

// Each of the three is inlined into the next, and only those that `has_lines` says have locations.
std::string SourceOfTheFirstInstruction(std::array<bool, 3> has_lines) {
  ModuleBuilder module;
  SymbolRef callee;
  for (int i = 0; i < 3; ++i) {
    FunctionBuilder f = module.AddFunction(Concat("f", i), {kI32, {kPtr}});
    if (has_lines[i]) f.SetLocation(Concat("/f", i, ".calc"), 10 + i, 20 + i);
    f.Return(i == 0 ? f.Load(kI32, f.Param(0)) : f.Call(callee, {f.Param(0)}));
    callee = f.symbol();
  }
  Jit jit = Jit::Create({.compile = {.flags = {"--verify"}}, .gdb = true}).value();
  EXPECT_EQ(jit.Add(std::move(module)).status(), absl::OkStatus());
  auto* const outer = jit.Function<int(const int*)>("f2").value();
  const int seven = 7;
  EXPECT_EQ(outer(&seven), 7);
  return Symbolized(reinterpret_cast<const void*>(outer));
}

TEST(BuiltLinesTest, ReachTheDebuggerThroughInlining) {
  EXPECT_EQ(SourceOfTheFirstInstruction({true, true, true}),
            "f0\n/f0.calc:10:20\nf1\n/f1.calc:11:21\nf2\n/f2.calc:12:22\n\n");
}

TEST(BuiltLinesTest, MayBeGivenForOnlySomeFunctions) {
  EXPECT_THAT(SourceOfTheFirstInstruction({false, false, true}), HasSubstr("f2\n/f2.calc:12:22"));
  EXPECT_THAT(SourceOfTheFirstInstruction({true, false, false}), HasSubstr("f2\n??:0"));
}

}  // namespace
}  // namespace floe
