// Whichever allocation fails, a call either does its work or says that memory has run out, and its
// object still works afterwards. The sanitized build also shows that nothing leaks.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <utility>

#include "src/api/builder.h"
#include "src/api/floe_sandbox.h"
#include "src/api/jit.h"
#include "src/api/sandbox.h"
#include "src/api/translate.h"
#include "tests/api/c_errors.h"
#include "tests/api/host_bitcode.h"
#include "tests/api/shortage.h"

namespace floe {
namespace {

using testing::HasSubstr;

constexpr char kProgram[] = R"(
  int ask(int);
  int total;
  int add_up_the_answers(int count) {
    while (count--) total += ask(count);
    return total;
  }
  int divide_a_hundred_by(int number) { return 100 / number; }
)";

const std::string& Program() {
  static const std::string& bitcode = *new std::string(HostBitcode(kProgram));
  return bitcode;
}

int Twice(int number) { return 2 * number; }

// Whether the call has failed. It may only for want of memory, and must say so.
bool RanOut(const Shortage& shortage, const absl::Status& status) {
  if (status.ok()) return false;
  EXPECT_TRUE(shortage.has_struck() && absl::IsResourceExhausted(status)) << status;
  EXPECT_THAT(std::string(status.message()), HasSubstr("memory"));
  return true;
}

bool RanOut(const Shortage& shortage, floe_error* error) {
  const auto code = static_cast<absl::StatusCode>(floe_error_code(error));
  return RanOut(shortage, absl::Status(code, MessageOf(error)));
}

// ----- The builder -----

// Makes choose(x), which is twice(x) + 5 for 1, and otherwise 5.
class Chooser {
 public:
  ModuleBuilder Build() const {
    using enum ValueType;
    ModuleBuilder module;
    FunctionBuilder f = module.AddFunction("choose", type_);
    const BlockRef entry = f.CurrentBlock(), call = f.NewBlock("call"), join = f.NewBlock("join");
    const VariableRef base = f.NewVariable(kI32);
    f.Set(base, f.Load(kI32, f.Address(module.AddData("five", five_))));
    const ValueRef zero = f.Int(kI32, 0);
    f.Switch(f.Param(0), {{1, call}}, join);
    f.SetBlock(call);
    const ValueRef doubled = f.Call(module.DeclareFunction("twice", type_), {f.Param(0)});
    f.Jump(join);
    f.SetBlock(join);
    const ValueRef chosen = f.Phi(kI32);
    f.AddIncoming(chosen, entry, zero);
    f.AddIncoming(chosen, call, doubled);
    f.Return(f.Add(chosen, f.Get(base)));
    return module;
  }

  static void Check(const Jit& jit) {
    auto* const choose = jit.Function<int(int)>("choose").value();
    EXPECT_EQ(choose(1), 7);
    EXPECT_EQ(choose(2), 5);
  }

 private:
  const FunctionType type_ = {ValueType::kI32, {ValueType::kI32}};
  const DataDefinition five_ = {.bytes = "\5", .size = 4};
};

Jit NewJit(JitOptions options = {}) {
  Jit jit = Jit::Create(std::move(options)).value();
  EXPECT_TRUE(jit.Define("twice", Twice).ok() && jit.Define("ask", Twice).ok());
  return jit;
}

TEST(BuilderOutOfMemoryTest, AModuleKeepsTheErrorUntilItIsAdded) {
  const Chooser chooser;
  Shortage::TryEach([&](Shortage& shortage) {
    ModuleBuilder module = shortage.During([&] { return chooser.Build(); });
    EXPECT_EQ(RanOut(shortage, module.status()), shortage.has_struck());
    Jit jit = NewJit();
    EXPECT_EQ(RanOut(shortage, jit.Add(std::move(module)).status()), shortage.has_struck());
    if (!shortage.has_struck()) Chooser::Check(jit);
  });
}

TEST(BuilderOutOfMemoryTest, AMisuseIsNotLost) {
  Shortage::TryEach([&](Shortage& shortage) {
    ModuleBuilder module;
    FunctionBuilder f = module.AddFunction("f", {});
    const absl::Status status = shortage.During([&] { return f.Param(0), f.status(); });
    EXPECT_TRUE(shortage.has_struck() ? RanOut(shortage, status) : absl::IsInvalidArgument(status));
    EXPECT_FALSE(module.status().ok());
  });
}

TEST(BuilderOutOfMemoryTest, CNeedsNoCheckBeforeTheEnd) {
  Shortage::TryEach([&](Shortage& shortage) {
    floe_module* module = shortage.During([] {
      const floe_type one_int = FLOE_I32;
      const int64_t one = 1;
      const size_t offset = 0;
      floe_module* made = floe_module_new();
      floe_function* f = floe_module_add_function(made, "f", FLOE_VOID, &one_int, 1);
      const floe_symbol symbol = floe_function_symbol(f);
      floe_module_add_data(made, "table", nullptr, 8, 8, false, &offset, &symbol, 1);
      const floe_block end = floe_new_block(f, "end");
      floe_switch(f, floe_param(f, 0), &one, &end, 1, end);
      floe_set_block(f, end);
      floe_return_void(f);
      return made;
    });
    EXPECT_EQ(RanOut(shortage, floe_module_status(module)), shortage.has_struck());
    floe_module_free(module);
  });
}

// ----- Translating -----

TEST(TranslateOutOfMemoryTest, AFileIsWholeOrThereIsNone) {
  const std::string bitcode = HostBitcode(R"(
    typedef float Lanes __attribute__((vector_size(32)));
    const char* const names[] = {"one", "two"};
    _Thread_local int calls;
    int ask(int);
    void scale(Lanes* lanes, long long by) { *lanes *= (float)(by / 7); }
    int classify(unsigned x) {
      __asm__("" : "+r"(x));
      switch (x) {
        case 0: return ask(1);
        case 1: return *names[ask(2)];
        case 2: return ++calls;
        case 4: return 9;
      }
      return ask(x % 3 == 0) * ask(x + 1) + ask(x - 1) * ask(x ^ 1);
    })");
  const Options options = {.flags = {"--verify"}};
  for (const FileFormat format : {FileFormat::kObject, FileFormat::kAssembly}) {
    const std::string expected = Translate(bitcode, format, options).value();
    Shortage::TryEach([&](Shortage& shortage) {
      const auto file = shortage.During([&] { return Translate(bitcode, format, options); });
      EXPECT_TRUE(RanOut(shortage, file.status()) || *file == expected);
    });
  }
}

TEST(TranslateOutOfMemoryTest, NoneOfCsOptionsIsDroppedSilently) {
  Shortage::TryEach([&](Shortage& shortage) {
    floe_options* options = shortage.During([] {
      floe_options* made = floe_options_new();
      floe_options_set_threads(made, 1);
      floe_options_add_flag(made, "--limit=integer-bits=16");
      return made;
    });
    const auto discard = [](void*, const char*, size_t) {};
    EXPECT_THAT(MessageOf(floe_translate(Program().data(), Program().size(), FLOE_OBJECT, options,
                                         discard, nullptr)),
                HasSubstr(shortage.has_struck() ? "out of memory" : "more than 16 bits"));
    floe_options_free(options);
  });
}

// ----- The JIT -----

TEST(JitOutOfMemoryTest, OneIsMadeWholeOrNotAtAll) {
  Shortage::TryEach([&](Shortage& shortage) {
    JitOptions options = {.compile = {.flags = {"--limit=integer-bits=16"}}};
    absl::StatusOr<Jit> jit = shortage.During([&] { return Jit::Create(std::move(options)); });
    if (RanOut(shortage, jit.status())) return;
    EXPECT_THAT(jit->AddBitcode(Program()).status().ToString(), HasSubstr("more than 16 bits"));
  });
}

TEST(JitOutOfMemoryTest, ABuiltModuleCanBeAddedAfterAFailure) {
  const Chooser chooser;
  Shortage::TryEach([&](Shortage& shortage) {
    Jit jit = NewJit();
    ModuleBuilder module = chooser.Build();
    if (RanOut(shortage, shortage.During([&] { return jit.Add(std::move(module)).status(); }))) {
      ASSERT_TRUE(absl::IsNotFound(jit.Lookup("choose").status()));
      ASSERT_EQ(jit.Add(chooser.Build()).status(), absl::OkStatus());
    }
    Chooser::Check(jit);
  });
}

TEST(JitOutOfMemoryTest, EachCallCanBeRepeated) {
  const NamedBitcode group[] = {{"program.bc", Program()}};
  Shortage::TryEach([&](Shortage& shortage) {
    Jit jit = Jit::Create().value();
    const auto insist = [&](auto call) {
      if (RanOut(shortage, shortage.During(call))) {
        EXPECT_EQ(call(), absl::OkStatus());
      }
    };
    absl::StatusOr<ModuleHandle> module;
    insist([&] { return jit.Define("ask", Twice); });
    insist([&] { return (module = jit.AddBitcode(group)).status(); });
    insist([&] { return jit.Lookup("total").status(); });
    EXPECT_EQ(jit.Function<int(int)>("add_up_the_answers").value()(4), 12);
    insist([&] { return jit.Remove(*module); });
    EXPECT_TRUE(absl::IsNotFound(jit.Lookup("total").status()));
  });
}

// ----- The sandbox -----

const SandboxOptions& SmallSandbox() {
  static const SandboxOptions& options = *new SandboxOptions{
      .compile = {.optimize = false}, .max_memory_bytes = 1 << 20, .library_exports = {}};
  return options;
}

InstanceOptions SmallInstance() {
  const auto ask = [](SandboxInstance&, std::span<const GuestValue> args) {
    return GuestValue::I32(Twice(args[0].i32()));
  };
  return {.memory_bytes = 1 << 20,
          .stack_bytes = 1 << 16,
          .imports = {{"ask", {GuestType::kI32, {GuestType::kI32}}, ask}}};
}

void CheckGuest(SandboxInstance& guest) {
  EXPECT_EQ(guest.Call("add_up_the_answers", {GuestValue::I32(4)}).value().i32(), 12);
}

TEST(SandboxOutOfMemoryTest, AModuleIsCompiledWholeOrNotAtAll) {
  const std::string& bitcode = Program();
  const SandboxOptions& options = SmallSandbox();
  Shortage::TryEach([&](Shortage& shortage) {
    const auto module = shortage.During([&] { return SandboxModule::Compile(bitcode, options); });
    if (RanOut(shortage, module.status())) return;
    SandboxInstance guest = module->Instantiate(SmallInstance()).value();
    CheckGuest(guest);
  });
}

TEST(SandboxOutOfMemoryTest, AModuleCanBeInstantiatedAfterAFailure) {
  const SandboxModule module = SandboxModule::Compile(Program(), SmallSandbox()).value();
  Shortage::TryEach([&](Shortage& shortage) {
    InstanceOptions options = SmallInstance();
    auto guest = shortage.During([&] { return module.Instantiate(std::move(options)); });
    if (RanOut(shortage, guest.status())) guest = module.Instantiate(SmallInstance());
    CheckGuest(guest.value());
  });
}

TEST(SandboxOutOfMemoryTest, AnInstanceOutlivesATrapThatCannotBeDescribed) {
  const SandboxModule module = SandboxModule::Compile(Program(), SmallSandbox()).value();
  Shortage::TryEach([&](Shortage& shortage) {
    SandboxInstance guest = module.Instantiate(SmallInstance()).value();
    const absl::Status status = shortage.During(
        [&] { return guest.Call("divide_a_hundred_by", {GuestValue::I32(0)}).status(); });
    if (const std::optional<Trap> trap = TrapOf(status)) {
      EXPECT_EQ(trap->function, "divide_a_hundred_by");
    } else {
      EXPECT_TRUE(RanOut(shortage, status));
    }
    CheckGuest(guest);
  });
}

TEST(SandboxOutOfMemoryTest, CsLimitsAreNotDroppedSilently) {
  floe_sandbox* sandbox = nullptr;
  ASSERT_EQ(floe_sandbox_new(Program().data(), Program().size(), nullptr, &sandbox), nullptr);
  Shortage::TryEach([&](Shortage& shortage) {
    floe_instance_options* options = shortage.During(floe_instance_options_new);
    floe_instance_options_set_memory(options, 1);
    floe_instance* instance = nullptr;
    EXPECT_THAT(MessageOf(floe_instance_new(sandbox, options, &instance)),
                HasSubstr(shortage.has_struck() ? "out of memory" : "the limit is 1"));
    floe_instance_options_free(options);
  });
  floe_sandbox_free(sandbox);
}

}  // namespace
}  // namespace floe
