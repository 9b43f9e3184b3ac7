// Floe on stacks that are far too small for its own work.

#include <pthread.h>
#include <ucontext.h>

#include <algorithm>
#include <string>

#include "src/api/builder.h"
#include "src/api/sandbox.h"
#include "src/api/translate.h"
#include "src/ir/limits.h"
#include "tests/jit/jit_fixture.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak]] void __sanitizer_print_stack_trace();

namespace floe {
namespace {

constexpr char kUntouched = 0x5a;

// How many bytes of its stack `job` takes, as a coroutine. The stack lies within this thread's.
size_t StackTakenBy(void (*job)()) {
  alignas(16) char stack[256 << 10];
  std::ranges::fill(stack, kUntouched);
  ucontext_t caller;
  ucontext_t coroutine;
  getcontext(&coroutine);
  coroutine.uc_stack = {.ss_sp = stack, .ss_flags = 0, .ss_size = sizeof(stack)};
  coroutine.uc_link = &caller;
  makecontext(&coroutine, job, 0);
  swapcontext(&caller, &coroutine);
  return std::end(stack) - std::ranges::find_if(stack, [](char it) { return it != kUntouched; });
}

TEST(SmallStackTest, AFirstCallFitsOnACoroutinesFourKibibytes) {
  Jit jit = Jit::Create({.lazy = true}).value();
  ASSERT_TRUE(jit.AddBitcode(C(R"(
    int result; static __thread int own = 5;
    static int chosen(int x) { return x / 7 + own++; }
    static void *choose(void) { return chosen; }
    int indirect(int) __attribute__((ifunc("choose")));
    void job(void) { result = indirect(70); })"))
                  .ok());
  const size_t taken = StackTakenBy(jit.Function<void()>("job").value());
  EXPECT_EQ(*static_cast<int*>(*jit.Lookup("result")), 15);
  // A sanitizer's own functions take more than that.
  EXPECT_LT(taken, __sanitizer_print_stack_trace == nullptr ? 4 << 10 : 16 << 10);
}

void OnSmallThread(std::function<void()> job) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  ASSERT_EQ(pthread_attr_setstacksize(&attributes, 64 << 10), 0);
  // The job has only what is left of it.
  const auto start = [](void* pointer) -> void* {
    volatile char taken[32 << 10];
    taken[0] = 0;
    (*static_cast<std::function<void()>*>(pointer))();
    return taken[0] == 0 ? nullptr : pointer;
  };
  pthread_t thread;
  ASSERT_EQ(pthread_create(&thread, &attributes, start, &job), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

// `f` gives 42, by way of a type, an aggregate and an expression that each nest this deep.
const std::string& DeepModule(unsigned depth) {
  std::string types = "%t0 = type { i32 }\n";
  std::string aggregate = "%t0 { i32 2 }";
  std::string path = ", 0";
  std::string address = "ptr @bytes";
  for (unsigned i = 1; i < depth; ++i) {
    AppendTo(types, "%t", i, " = type { %t", i - 1, " }\n");
    aggregate = Concat("%t", i, " { ", aggregate, " }");
    path += ", 0";
    address =
        Concat("ptr getelementptr ([1 x i8], ", address, ", i32 0, i32 ", i % 2 ? 1 : -1, ")");
  }
  const std::string type = Concat("%t", depth - 1);
  return Ir(Concat(types, "@deep = global ", aggregate, "\n",
                   "@bytes = global [2 x i8] c\"\\26\\26\"\n", "@pointer = global ", address, "\n",
                   "declare void @absent()\n", "define internal ", type, " @pass(", type,
                   " %x) { ret ", type, " %x }\n", "define i32 @f() {\n", "  %loaded = load ", type,
                   ", ptr @deep\n", "  %a = extractvalue ", type, " %loaded", path, "\n",
                   "  %passed = call ", type, " @pass(", aggregate, ")\n", "  %b = extractvalue ",
                   type, " %passed", path, "\n", "  %byte = load i8, ", address, "\n",
                   "  %c = zext i8 %byte to i32\n  %ab = add i32 %a, %b\n",
                   "  %sum = add i32 %ab, %c\n  ret i32 %sum\n}"));
}

TEST_P(JitTest, TheDeepestNestingWorksOnASmallThreadAndMoreIsRefused) {
  const std::string& deepest = DeepModule(kMaxNesting - 2);
  const std::string& too_deep = DeepModule(kMaxNesting + 2);
  OnSmallThread([&] {
    EXPECT_THAT(ErrorOf(jit_.AddBitcode(too_deep)), testing::HasSubstr("nesting"));
    Add(deepest);
    EXPECT_EQ(Get<int()>("f")(), 42);
  });
}

TEST(SmallStackTest, TheDeepestNestingIsTranslatedOnASmallThread) {
  const std::string& bitcode = DeepModule(kMaxNesting - 2);
  for (const FileFormat format : {FileFormat::kObject, FileFormat::kAssembly}) {
    const Options options = {.threads = 2, .flags = {"--verify"}};
    const std::string expected = Translate(bitcode, format, options).value();
    OnSmallThread([&] { EXPECT_EQ(Translate(bitcode, format, options).value(), expected); });
  }
}

TEST(SmallStackTest, TheDeepestNestingIsCompiledForTheSandboxOnASmallThread) {
  const std::string& bitcode = DeepModule(kMaxNesting - 2);
  absl::StatusOr<SandboxModule> module;
  OnSmallThread([&] { module = SandboxModule::Compile(bitcode); });
  ASSERT_EQ(ErrorOf(module), "");
  EXPECT_EQ(module->Instantiate()->Call("f")->i32(), 42);
}

TEST_P(JitTest, ALongChainOfValuesIsBuiltAndCompiledOnASmallThread) {
  OnSmallThread([&] {
    ModuleBuilder module;
    FunctionBuilder f = module.AddFunction("f", {ValueType::kI32, {ValueType::kI32}});
    auto sum = f.Param(0);
    for (int i = 0; i < 2000; ++i) sum = f.Add(sum, f.Param(0));
    f.Return(sum);
    ASSERT_TRUE(jit_.Add(std::move(module)).ok());
    EXPECT_EQ(Get<int(int)>("f")(2), 4002);
  });
}

}  // namespace
}  // namespace floe
