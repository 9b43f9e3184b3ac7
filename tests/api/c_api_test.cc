#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdint>
#include <string>

#include "src/api/floe.h"
#include "tests/api/c_errors.h"
#include "tests/support/shell.h"

namespace {

using testing::HasSubstr;
using testing::StartsWith;

void Append(void* context, const char* text, size_t size) {
  static_cast<std::string*>(context)->append(text, size);
}

std::string Bitcode(const std::string& text) {
  floe::Save("c_api.ll", text);
  return floe::Shell("llvm-as-19 c_api.ll -o -");
}

class CApiTest : public testing::Test {
 protected:
  ~CApiTest() override {
    floe_module_free(module);
    floe_options_free(options);
    floe_jit_free(jit);
  }

  void Start() { ASSERT_EQ(MessageOf(floe_jit_new(options, &jit)), ""); }

  template <typename F>
  F* Function(const char* name) {
    floe_code code = nullptr;
    EXPECT_EQ(MessageOf(floe_jit_function(jit, name, &code)), "");
    return reinterpret_cast<F*>(code);
  }

  floe_options* options = floe_options_new();
  floe_module* module = floe_module_new();
  floe_jit* jit = nullptr;
};

int Twice(int x) { return 2 * x; }

TEST_F(CApiTest, AFunctionBranchesCallsAndGoesAway) {
  const floe_type one_int[] = {FLOE_I32};
  const floe_symbol twice =
      floe_module_declare_function(module, "twice", FLOE_I32, one_int, 1, false);
  floe_function* f = floe_module_add_function(module, "f", FLOE_I32, one_int, 1);
  const floe_value x = floe_param(f, 0);
  const floe_block entry = floe_current_block(f), call = floe_new_block(f, "call");
  const floe_block join = floe_new_block(f, nullptr), never = floe_new_block(f, "never");
  const floe_value negated = floe_unary(f, FLOE_NEG, x);
  const int64_t cases[] = {5, 99};
  const floe_block targets[] = {call, never};
  floe_switch(f, x, cases, targets, 2, join);
  floe_set_block(f, never);
  floe_trap(f);
  floe_set_block(f, call);
  const floe_value doubled = floe_call(f, twice, &x, 1);
  const floe_value again =
      floe_call_indirect(f, FLOE_I32, one_int, 1, false, floe_address(f, twice), &doubled, 1);
  floe_jump(f, join);
  floe_set_block(f, join);
  const floe_value result = floe_phi(f, FLOE_I32);
  floe_add_incoming(f, result, entry, negated);
  floe_add_incoming(f, result, call, again);
  floe_return(f, result);
  EXPECT_EQ(floe_type_of(f, result), FLOE_I32);

  Start();
  floe_handle handle = 0;
  ASSERT_EQ(MessageOf(floe_jit_define_function(jit, "twice", reinterpret_cast<floe_code>(Twice))),
            "");
  ASSERT_EQ(MessageOf(floe_jit_add_module(jit, module, &handle)), "");
  EXPECT_EQ(Function<int(int)>("f")(5), 20);
  EXPECT_EQ(Function<int(int)>("f")(6), -6);

  EXPECT_EQ(MessageOf(floe_jit_remove(jit, handle)), "");
  void* address = nullptr;
  floe_error* error = floe_jit_lookup(jit, "f", &address);
  EXPECT_EQ(floe_error_code(error), FLOE_NOT_FOUND);
  EXPECT_THAT(MessageOf(error), HasSubstr("'f'"));
}

TEST_F(CApiTest, AFunctionReachesDataTheHostAndItsFrame) {
  const int32_t numbers[] = {10, 20, 30};
  const size_t offset = 0;
  const floe_symbol array =
      floe_module_add_data(module, "", numbers, sizeof numbers, 4, false, nullptr, nullptr, 0);
  const floe_symbol cell =
      floe_module_add_data(module, "", nullptr, sizeof(void*), 8, false, &offset, &array, 1);
  floe_function* f = floe_module_add_function(module, "f", FLOE_VOID, nullptr, 0);
  const floe_value first = floe_load(f, FLOE_PTR, floe_address(f, cell), 0);
  const floe_value last = floe_offset(f, floe_index(f, first, floe_int(f, FLOE_U8, 1), 4), 4);
  const floe_value slot = floe_stack_slot(f, 4, 4);
  floe_store(f, slot, floe_convert(f, FLOE_F32, floe_load(f, FLOE_I32, last, 0)), 0);
  const floe_value real = floe_bitcast(f, FLOE_F32, floe_load(f, FLOE_U32, slot, 0));
  const floe_value limit = floe_float(f, FLOE_F32, 25);
  float named = 0, direct = 0;
  floe_store(f, floe_address(f, floe_module_declare_data(module, "named")), real, 0);
  floe_store(f, floe_pointer(f, &direct),
             floe_select(f, floe_binary(f, FLOE_GT, real, limit), limit, real), 0);
  floe_return_void(f);

  Start();
  ASSERT_EQ(MessageOf(floe_jit_define(jit, "named", &named)), "");
  ASSERT_EQ(MessageOf(floe_jit_add_module(jit, module, nullptr)), "");
  Function<void()>("f")();
  EXPECT_EQ(named, 30);
  EXPECT_EQ(direct, 25);
}

TEST_F(CApiTest, MisuseIsReportedWhenTheModuleIsAddedAndLeavesItEmpty) {
  floe_function* f = floe_module_add_function(module, "f", FLOE_I32, nullptr, 0);
  floe_int(f, 256 + FLOE_I32, 1);
  Start();
  const std::string message = MessageOf(floe_module_status(module));
  EXPECT_THAT(message, StartsWith("in function 'f', at instruction 1"));
  EXPECT_EQ(MessageOf(floe_jit_add_module(jit, module, nullptr)), message);
  EXPECT_EQ(floe_int(f, FLOE_I32, 1), 0);
  EXPECT_THAT(MessageOf(floe_jit_add_module(jit, module, nullptr)),
              HasSubstr("already been added"));
}

TEST_F(CApiTest, WithoutTheProcessOnlyDefinedSymbolsAreFound) {
  floe_options_set_search_process(options, false);
  Start();
  const std::string bitcode = Bitcode(R"(declare i32 @abs(i32)
                                         @table = global ptr @abs)");
  EXPECT_THAT(MessageOf(floe_jit_add_bitcode(jit, bitcode.data(), bitcode.size(), nullptr)),
              HasSubstr("'abs'"));
}

TEST_F(CApiTest, AFunctionFindsItsOwnAddressAndPerfIsToldItsName) {
  floe_function* f = floe_module_add_function(module, "own_address", FLOE_PTR, nullptr, 0);
  floe_set_location(f, "own.calc", 1, 0);
  floe_return(f, floe_address(f, floe_function_symbol(f)));
  floe_options_set_threads(options, 2);
  floe_options_set_gdb(options, true);
  floe_options_set_perf(options, true);
  Start();
  ASSERT_EQ(MessageOf(floe_jit_add_module(jit, module, nullptr)), "");
  auto* const own_address = Function<void*()>("own_address");
  EXPECT_EQ(own_address(), reinterpret_cast<void*>(own_address));
  const std::string map = "/tmp/perf-" + std::to_string(getpid()) + ".map";
  EXPECT_THAT(floe::Shell("cat " + map + " && rm " + map), HasSubstr(" own_address\n"));
  const std::string dump = "/tmp/floe-perf-*/jit-" + std::to_string(getpid()) + ".dump";
  EXPECT_THAT(floe::Shell("cat " + dump + " && rm -r $(dirname " + dump + ")"),
              HasSubstr("own.calc"));
}

TEST_F(CApiTest, TheVersionHasThreeNumbers) {
  EXPECT_THAT(floe_version(), testing::MatchesRegex("[0-9]+\\.[0-9]+\\.[0-9]+"));
}

TEST_F(CApiTest, NullIsHarmless) {
  EXPECT_EQ(floe_error_code(nullptr), FLOE_OK);
  EXPECT_EQ(MessageOf(floe_jit_new(nullptr, nullptr)), "floe_jit_new: 'jit' is NULL");
  EXPECT_EQ(MessageOf(floe_jit_load(nullptr, "")), "floe_jit_load: 'jit' is NULL");
  EXPECT_EQ(MessageOf(floe_module_status(nullptr)), "floe_module_status: 'module' is NULL");
  EXPECT_EQ(floe_param(floe_module_add_function(nullptr, "f", FLOE_VOID, nullptr, 0), 0), 0);
  floe_options_set_lazy(nullptr, true);
  ASSERT_EQ(MessageOf(floe_jit_new(nullptr, &jit)), "");
  EXPECT_EQ(MessageOf(floe_jit_lookup(jit, "f", nullptr)), "floe_jit_lookup: 'result' is NULL");
  EXPECT_NE(MessageOf(floe_jit_add_bitcode(jit, nullptr, 100, nullptr)), "");
  floe_module_add_function(module, nullptr, FLOE_VOID, nullptr, 2);
  EXPECT_THAT(MessageOf(floe_module_status(module)), HasSubstr("a parameter's type is void"));
}

TEST_F(CApiTest, TranslatingFollowsTheFormatAndTheOptions) {
  const std::string bitcode = Bitcode("define i32 @seven() { ret i32 7 }");
  std::string file, log;
  const auto translate = [&](floe_format format) {
    file.clear();
    return MessageOf(
        floe_translate(bitcode.data(), bitcode.size(), format, options, Append, &file));
  };
  floe_options_set_log(options, Append, &log);
  floe_options_add_flag(options, "--print-after=all");
  floe_options_set_optimize(options, false);
  EXPECT_EQ(translate(FLOE_OBJECT), "");
  EXPECT_THAT(file, StartsWith("\177ELF"));
  EXPECT_THAT(log, testing::AllOf(HasSubstr("after read"), Not(HasSubstr("after fold"))));
  EXPECT_EQ(translate(FLOE_ASSEMBLY), "");
  EXPECT_THAT(file, HasSubstr("seven:"));
  EXPECT_EQ(translate(2), "there is no format 2");
  floe_options_add_flag(options, "--limit=integer-bits=16");
  EXPECT_THAT(translate(FLOE_OBJECT), HasSubstr("integer of more than 16 bits"));
  floe_options_add_flag(options, "--nonsense");
  EXPECT_THAT(translate(FLOE_OBJECT), HasSubstr("nonsense"));
  EXPECT_EQ(file, "");
}

TEST_F(CApiTest, AGroupOfModulesLinksTogetherAndIsBlamedByName) {
  const std::string user =
      Bitcode("declare i32 @g() define i32 @f() { %x = call i32 @g() ret i32 %x }");
  const std::string giver = Bitcode("define i32 @g() { ret i32 7 }");
  const char* names[] = {"user.bc", "giver.bc"};
  const void* bitcodes[] = {user.data(), giver.data()};
  const size_t sizes[] = {user.size(), giver.size()};
  Start();
  EXPECT_THAT(MessageOf(floe_jit_add_bitcode_group(jit, names, bitcodes, sizes, 1, nullptr)),
              StartsWith("user.bc: "));
  ASSERT_EQ(MessageOf(floe_jit_add_bitcode_group(jit, nullptr, bitcodes, sizes, 2, nullptr)), "");
  EXPECT_EQ(Function<int()>("f")(), 7);
}

TEST_F(CApiTest, ALazyFailureGoesToTheHandler) {
  const std::string bitcode = Bitcode(R"(define i32 @f(i32 %x) {
    call void asm sideeffect "nonsense", ""()
    ret i32 0
  })");
  std::string seen;
  const auto handler = [](void* context, const char* function, const floe_error* error) {
    *static_cast<std::string*>(context) = std::string(function) + ": " + floe_error_message(error);
    return reinterpret_cast<void*>(Twice);
  };
  floe_options_set_lazy(options, true);
  floe_options_set_lazy_failure_handler(options, handler, &seen);
  Start();
  ASSERT_EQ(MessageOf(floe_jit_add_bitcode(jit, bitcode.data(), bitcode.size(), nullptr)), "");
  EXPECT_EQ(Function<int(int)>("f")(4), 8);
  EXPECT_THAT(seen, testing::AllOf(StartsWith("f: "), HasSubstr("nonsense")));
}

}  // namespace
