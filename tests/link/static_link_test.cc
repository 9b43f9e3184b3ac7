// What the JIT and the sandbox take from src/link must be what GNU ld makes of the same modules.

#include <algorithm>
#include <cstdint>
#include <forward_list>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "src/code/compiled_module.h"
#include "src/input/module_file.h"
#include "src/link/elf/elf_writer.h"
#include "src/link/fixups.h"
#include "src/link/layout.h"
#include "src/link/structors.h"
#include "src/support/strings.h"
#include "src/target/x86_64/elf.h"
#include "tests/support/shell.h"

namespace floe {
namespace {

class StaticLinkTest : public testing::Test {
 protected:
  // The module may define no function. Its bitcode and its reader are gone before it is used.
  const CompiledModule& Add(const std::string& ir) {
    Save("t.ll", ir);
    CompiledModule& module = storage_.emplace_front();
    std::string bitcode = Shell("llvm-as-19 t.ll -o -");
    module.CopySymbols(OpenModule(bitcode).value()->module());
    std::ranges::fill(bitcode, '?');
    modules_.push_back(&module);
    return module;
  }

  // Links the modules with a C program, and returns what that prints.
  std::string RunWith(const std::string& program) {
    std::string objects;
    for (const ModuleSymbols* symbols : modules_) {
      const auto& module = static_cast<const CompiledModule&>(*symbols);
      ObjectPlan plan(module, x86_64::kElfTarget);
      EXPECT_EQ(plan.Compute(), absl::OkStatus());
      std::string object;
      EXPECT_EQ(WriteObject(module, plan, [&](std::string_view bytes) { object += bytes; }),
                absl::OkStatus());
      const std::string name = Concat("t", objects.size(), ".o");
      Save(name, object);
      AppendTo(objects, " ", name);
    }
    Save("main.c", "int printf(const char*, ...);\n" + program);
    return Shell("gcc -fuse-ld=bfd main.c" + objects + " -o main && ./main");
  }

  unsigned Below(unsigned limit) { return random_() % limit; }

  std::forward_list<CompiledModule> storage_;
  std::vector<const ModuleSymbols*> modules_;
  std::mt19937 random_{1};
};

TEST_F(StaticLinkTest, ConstructorsAndDestructorsRunInTheLinkersOrder) {
  constexpr std::string_view kSections[] = {
      ".preinit_array", ".init_array",  ".init_array.00200", ".init_array.200", ".init_array.65535",
      ".ctors",         ".ctors.65335", ".ctors.65000",      ".fini_array",     ".fini_array.00200",
      ".dtors",         ".dtors.65335"};
  constexpr int kPriorities[] = {101, 200, 65535, 70000};
  for (int round = 0; round < 4; ++round) {
    modules_.clear();
    std::string program = "int main(void) {}\n";
    for (int m = 0; m < 3; ++m) {
      std::string ir;
      std::string declarations;
      const auto new_function = [&] {
        const std::string name = Concat("f", program.size());
        AppendTo(program, "void ", name, "(void) { printf(\"", name, " \"); }\n");
        AppendTo(declarations, "declare void @", name, "()\n");
        return Concat("ptr @", name);
      };
      for (int i = 0; i < 16; ++i) {
        AppendTo(ir, "@v", i, " = internal global [2 x ptr] [", new_function());
        AppendTo(ir, ", ", new_function(), "], align 8, section \"",
                 kSections[Below(std::size(kSections))], "\"\n");
      }
      for (const char* list : {"ctors", "dtors"}) {
        AppendTo(ir, "@llvm.global_", list, " = appending global [6 x {i32, ptr, ptr}] [");
        for (int i = 0; i < 6; ++i) {
          AppendTo(ir, "{i32, ptr, ptr} {i32 ", kPriorities[Below(std::size(kPriorities))], ", ",
                   new_function(), ", ptr null}", i < 5 ? ", " : "]\n");
        }
      }
      Add(ir + declarations);
    }

    StructorArrays arrays = GatherStructors(modules_, [](uint32_t, GlobalId) { return true; });
    std::ranges::reverse(arrays.fini);
    std::string order;
    for (const auto* array : {&arrays.preinit, &arrays.init, &arrays.fini}) {
      for (const StructorArrays::Entry& entry : *array) {
        AppendTo(order, modules_[entry.module]->globals[entry.function].name, " ");
      }
    }
    EXPECT_EQ(order, RunWith(program)) << round;
  }
}

TEST_F(StaticLinkTest, ASectionsMembersLieWhereTheLinkerPutsThem) {
  std::string program = "extern char __start_set[];\nint main(void) {\n";
  for (int m = 0; m < 6; ++m) {
    std::string ir = Concat("@before", m, " = global i8 1, section \"before\"\n");
    for (int i = 0; i < 3; ++i) {
      const std::string name = Concat("v", m, i);
      const unsigned size = 1 + Below(20);
      AppendTo(ir, "@", name, " = global [", size,
               " x i8] zeroinitializer, section \"set\", align ", 1 << Below(1 + m), "\n");
      AppendTo(program, "extern char ", name, "[]; printf(\"%ld \", ", name, " - __start_set);\n");
    }
    Add(ir);
  }

  const VariableLayout layout(modules_, {});
  std::vector<uint64_t> offsets;
  for (size_t m = 0; m < modules_.size(); ++m) {
    for (const VariableLayout::Place& place : layout.places(m)) {
      if (place.section == "set") offsets.push_back(place.offset);
    }
  }
  std::string text;
  for (const uint64_t offset : offsets) AppendTo(text, offset - offsets[0], " ");
  EXPECT_EQ(text, RunWith(program + "}"));
}

TEST_F(StaticLinkTest, VariablesThatShareAnInitialiserShareItsCopy) {
  const std::string text(1000, 'x');
  const std::string value = Concat(" = global [1000 x i8] c\"", text, "\"\n");
  const CompiledModule& module = Add(Concat("@a", value, "@b", value));
  EXPECT_EQ(AsText(module.globals[GlobalId{1}].contents), text);
  EXPECT_EQ(module.globals[GlobalId{0}].contents.data(),
            module.globals[GlobalId{1}].contents.data());
}

TEST_F(StaticLinkTest, AFixupMustFitItsFieldAfterAddressesHaveWrappedRound) {
  const std::string ir = R"(
    @field = global i32 trunc (i64 sub (i64 ptrtoint (ptr @far to i64), i64 ptrtoint (ptr @field to i64)) to i32)
    @far = external global i8)";
  CompiledModule module;
  module.CopySymbols(Add(ir));
  const auto value_at_distance = [&](int64_t distance) {
    uint64_t stored = 0;
    const absl::Status status = ApplyFixups(
        module, module.globals[GlobalId{0}],
        [&](GlobalId id) { return std::optional<uint64_t>(IndexOf(id) * distance); },
        [&](const DataFixup&, uint64_t value) { stored = value; });
    return status.ok() ? Concat(static_cast<int64_t>(stored)) : std::string(status.message());
  };
  constexpr int64_t kLimit = int64_t{1} << 31;
  EXPECT_EQ(value_at_distance(-kLimit), "-2147483648");
  EXPECT_EQ(value_at_distance(kLimit),
            "in global 'field': a field of 4 bytes can't refer to 'far'");
  module.abi = FindAbi("arm");
  EXPECT_EQ(value_at_distance(kLimit), "-2147483648");
}

}  // namespace
}  // namespace floe
