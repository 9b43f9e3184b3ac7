// Control flow, variables, calls and memory.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csetjmp>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

#include "tests/input/builder/verifying_jit.h"

namespace floe::builder_test {
namespace {

using enum ValueType;

class ProgramTest : public RunningTest {};
INSTANTIATE_TEST_SUITE_P(Optimizing, ProgramTest, testing::Bool());

// Counts the steps of the Collatz sequence. The blocks are filled out of order, and resumed.
void BuildCollatz(FunctionBuilder f) {
  const BlockRef entry = f.CurrentBlock(), test = f.NewBlock(), step = f.NewBlock();
  const BlockRef odd = f.NewBlock(), even = f.NewBlock(), done = f.NewBlock();
  f.NewBlock("never used");
  const VariableRef n = f.NewVariable(kU64);
  const ValueRef one = f.Int(kU64, 1);
  f.SetBlock(even);
  const ValueRef half = f.Div(f.Get(n), f.Int(kU64, 2));
  f.SetBlock(entry);
  f.Set(n, f.Param(0));
  f.Jump(test);
  const VariableRef steps = f.NewVariable(kI32);
  f.SetBlock(done);
  f.Return(f.Get(steps));
  f.SetBlock(odd);
  f.Set(n, f.Add(f.Mul(f.Get(n), f.Int(kU64, 3)), one));
  f.Jump(test);
  f.SetBlock(even);
  f.Set(n, half);
  f.Jump(test);
  f.SetBlock(step);
  f.Set(steps, f.Add(f.Get(steps), f.Int(kI32, 1)));
  f.Branch(f.Convert(kBool, f.Binary(BinaryOp::kAnd, f.Get(n), one)), odd, even);
  f.SetBlock(test);
  f.Branch(f.Eq(f.Get(n), one), done, step);
}

TEST_P(ProgramTest, VariablesStartAtZeroAndFlowThroughLoops) {
  BuildCollatz(module.AddFunction("f", {kI32, {kU64}}));
  auto* steps = Finish<int(uint64_t)>();
  EXPECT_EQ(steps(1), 0);
  EXPECT_EQ(steps(27), 111);
}

TEST(VariableTest, NoLoadOrStoreReachesSelectionAtEitherLevel) {
  for (const bool optimize : {false, true}) {
    ModuleBuilder module;
    BuildCollatz(module.AddFunction("f", {kI32, {kU64}}));
    std::string ir;
    auto jit = Jit::Create({.compile = {.optimize = optimize,
                                        .flags = {"--print-after=isolate-labels"},
                                        .log = [&](std::string_view text) { ir += text; }}});
    ASSERT_TRUE(jit->Add(std::move(module)).ok());
    EXPECT_THAT(ir, testing::Not(testing::ContainsRegex("load|store")));
    EXPECT_THAT(ir, testing::ContainsRegex(R"(n[0-9]+\(%[0-9]+: i[0-9]+, %[0-9]+: i[0-9]+\):)"));
  }
}

TEST_P(ProgramTest, PhisActAtOnceAndMixWithVariables) {
  FunctionBuilder f = module.AddFunction("f", {kI64, {kI32}});
  const BlockRef entry = f.CurrentBlock(), loop = f.NewBlock(), done = f.NewBlock();
  const VariableRef count = f.NewVariable(kI32);
  f.Jump(loop);
  f.SetBlock(loop);
  f.Set(count, f.Add(f.Get(count), f.Int(kI32, 1)));
  const ValueRef a = f.Phi(kI64), b = f.Phi(kI64), sum = f.Add(a, b);
  f.Branch(f.Lt(f.Get(count), f.Param(0)), loop, done);
  f.AddIncoming(a, loop, b);
  f.AddIncoming(b, loop, sum);
  f.AddIncoming(b, entry, f.Int(kI64, 1));
  f.AddIncoming(a, entry, f.Int(kI64, 0));
  f.SetBlock(done);
  f.Return(b);
  EXPECT_EQ(Finish<int64_t(int)>()(50), 12586269025);
}

TEST_P(ProgramTest, ASwitchsCasesMayShareATargetThatHasAPhi) {
  FunctionBuilder f = module.AddFunction("f", {kI32, {kI8}});
  const BlockRef entry = f.CurrentBlock(), other = f.NewBlock(), join = f.NewBlock();
  f.Switch(f.Param(0), {{-128, join}, {-1, join}, {2, join}, {3, other}, {4, join}}, other);
  f.SetBlock(other);
  f.Jump(join);
  f.SetBlock(join);
  const ValueRef result = f.Phi(kI32);
  f.AddIncoming(result, entry, f.Int(kI32, 1));
  f.AddIncoming(result, other, f.Int(kI32, 0));
  f.Return(result);
  auto* is_listed = Finish<int(int8_t)>();
  for (int x = -128; x < 128; ++x) {
    EXPECT_EQ(is_listed(x), x == -128 || x == -1 || x == 2 || x == 4) << x;
  }
}

TEST_P(ProgramTest, ALongChainOfBlocksNeedsNoDeepStack) {
  constexpr int kLinks = 20'000;
  FunctionBuilder f = module.AddFunction("f", {kI32, {kI32}});
  const VariableRef count = f.NewVariable(kI32);
  const BlockRef done = f.NewBlock();
  ValueRef next = f.Int(kI32, 0);
  for (int i = 0; i < kLinks; ++i) {
    next = f.Add(next, f.Param(0));
    f.Set(count, next);
    const BlockRef link = f.NewBlock();
    f.Branch(f.Lt(next, f.Int(kI32, 1'000'000)), link, done);
    f.SetBlock(link);
  }
  f.Jump(done);
  f.SetBlock(done);
  f.Return(f.Get(count));
  auto* compiled = Finish<int(int)>();
  EXPECT_EQ(compiled(3), 3 * kLinks);
  EXPECT_EQ(compiled(300'000), 1'200'000);
}

TEST_P(ProgramTest, FunctionsCallEachOtherLazilyToo) {
  jit = VerifyingJit(GetParam(), /*lazy=*/true);
  const FunctionType type = {kBool, {kU32}};
  FunctionBuilder parity[] = {module.AddFunction("is_even", type), module.AddFunction("", type)};
  for (const int i : {0, 1}) {
    FunctionBuilder& f = parity[i];
    const BlockRef zero = f.NewBlock(), more = f.NewBlock();
    f.Branch(f.Convert(kBool, f.Param(0)), more, zero);
    f.SetBlock(zero);
    f.Return(f.Int(kBool, i == 0));
    f.SetBlock(more);
    f.Return(f.Call(parity[1 - i].symbol(), {f.Sub(f.Param(0), f.Int(kU32, 1))}));
  }
  auto* is_even = Finish<bool(uint32_t)>("is_even");
  EXPECT_TRUE(is_even(10));
  EXPECT_FALSE(is_even(7));
}

// These see all 32 bits of each argument's register or stack slot.
void Record(std::vector<int32_t>* seen, int32_t a, int32_t b, int32_t c, int32_t d, int32_t e,
            int32_t f, int32_t g, int32_t h, int32_t i, int32_t j) {
  *seen = {a, b, c, d, e, f, g, h, i, j};
}
constexpr ValueType kNarrowTypes[] = {kI8, kU8, kI16, kU16, kBool};
constexpr int32_t kWide = 0x12348580;
constexpr int32_t kNarrowed[] = {-0x80, 0x80, -0x7a80, 0x8580, 1};

TEST_P(ProgramTest, NarrowArgumentsAreExtendedInRegistersAndOnTheStack) {
  FunctionBuilder f = module.AddFunction("f", {kVoid, {kPtr, kI32}});
  FunctionType type = {kVoid, {kPtr}};
  std::vector<ValueRef> args = {f.Param(0)};
  std::vector<int32_t> expected, seen;
  for (int i = 0; i < 10; ++i) {
    type.params.push_back(kNarrowTypes[i % 5]);
    args.push_back(f.Convert(kNarrowTypes[i % 5], f.Param(1)));
    expected.push_back(kNarrowed[i % 5]);
  }
  f.Call(module.DeclareFunction("record", type), args);
  f.Return();
  ASSERT_TRUE(jit.Define("record", Record).ok());
  Finish<void(void*, int32_t)>()(&seen, kWide);
  EXPECT_EQ(seen, expected);
}

TEST_P(ProgramTest, NarrowResultsAreExtended) {
  for (int i = 0; i < 5; ++i) {
    FunctionBuilder f = module.AddFunction("f", {kNarrowTypes[i], {kI32}});
    f.Return(f.Convert(kNarrowTypes[i], f.Param(0)));
    EXPECT_EQ(Finish<int32_t(int32_t)>()(kWide), kNarrowed[i]);
  }
}

TEST_P(ProgramTest, VariadicArgumentsArePromoted) {
  const std::string format = "%d %d %d %.2f %lld %.1f";
  const SymbolRef text = module.AddData("", {.bytes = format, .size = format.size() + 1});
  FunctionBuilder f = module.AddFunction("f", {kI32, {kPtr}});
  f.Return(f.Call(module.DeclareFunction("sprintf", {kI32, {kPtr, kPtr}, true}),
                  {f.Param(0), f.Address(text), f.Int(kI8, -5), f.Int(kU16, 65535), f.Int(kBool, 1),
                   f.Float(kF32, 0.25), f.Int(kI64, -(int64_t{1} << 40)), f.Float(kF64, 1.5)}));
  char buffer[100];
  EXPECT_EQ(Finish<int(char*)>()(buffer), 34);
  EXPECT_STREQ(buffer, "-5 65535 1 0.25 -1099511627776 1.5");
}

int Negate(int x) { return -x; }

TEST_P(ProgramTest, DataHoldsAddressesForIndirectCalls) {
  const FunctionType type = {kI32, {kI32}};
  FunctionBuilder twice = module.AddFunction("", type);
  twice.Return(twice.Add(twice.Param(0), twice.Param(0)));
  const SymbolRef table = module.AddData(
      "",
      {.size = 2 * sizeof(void*),
       .pointers = {{sizeof(void*), module.DeclareFunction("negate", type)}, {0, twice.symbol()}}});
  FunctionBuilder f = module.AddFunction("f", {kI32, {kU8, kI32}});
  const ValueRef callee = f.Load(kPtr, f.Index(f.Address(table), f.Param(0), sizeof(void*)));
  f.Return(f.CallIndirect(type, callee, {f.Param(1)}));
  ASSERT_TRUE(jit.Define("negate", Negate).ok());
  auto* dispatch = Finish<int(uint8_t, int)>();
  EXPECT_EQ(dispatch(0, 21), 42);
  EXPECT_EQ(dispatch(1, 21), -21);
}

TEST_P(ProgramTest, WritableDataIsAlignedAndSharedWithLaterModules) {
  ModuleBuilder first;
  first.AddData("counter", {.bytes = "\x07", .size = 4, .alignment = 256, .is_writable = true});
  ASSERT_TRUE(jit.Add(std::move(first)).ok());
  FunctionBuilder f = module.AddFunction("f", {});
  const ValueRef counter = f.Address(module.DeclareData("counter"));
  f.Store(counter, f.Add(f.Load(kI32, counter), f.Int(kI32, 1000)));
  f.Return();
  Finish<void()>()();
  const void* address = jit.Lookup("counter").value();
  EXPECT_EQ(reinterpret_cast<uintptr_t>(address) % 256, 0);
  EXPECT_EQ(*static_cast<const int32_t*>(address), 1007);
}

TEST_P(ProgramTest, AnIndexKeepsItsSignAndAnAccessNeedsNoAlignment) {
  alignas(8) char bytes[32] = {};
  FunctionBuilder f = module.AddFunction("f", {kVoid, {kI8, kF64}});
  const ValueRef middle = f.Offset(f.Pointer(bytes), 16);
  f.Store(f.Index(middle, f.Param(0), 3), f.Param(1), -1);
  f.Store(f.Index(middle, f.Param(0), -2), f.Bitcast(kI64, f.Param(1)), 1);
  f.Return();
  const double number = 1.1;
  Finish<void(int8_t, double)>()(-2, number);
  char expected[32] = {};
  std::memcpy(expected + 9, &number, 8);
  std::memcpy(expected + 21, &number, 8);
  EXPECT_EQ(std::string(bytes, 32), std::string(expected, 32));
}

TEST_P(ProgramTest, AStackSlotIsAlignedAndACalleeCanFillIt) {
  FunctionBuilder f = module.AddFunction("f", {kU32, {kPtr}});
  const ValueRef slot = f.StackSlot(8, 64);
  f.Call(module.DeclareFunction("strcpy", {kPtr, {kPtr, kPtr}}), {slot, f.Param(0)});
  const ValueRef misalignment = f.Binary(BinaryOp::kRem, f.Convert(kU32, slot), f.Int(kU32, 64));
  f.Return(f.Add(misalignment, f.Convert(kU32, f.Load(kU8, slot, 2))));
  EXPECT_EQ(Finish<uint32_t(const char*)>()("floe"), 'o');
}

TEST_P(ProgramTest, AVariableKeepsItsLastValueAcrossALongjmp) {
  FunctionBuilder f = module.AddFunction("f", {kI32});
  const BlockRef first = f.NewBlock(), second = f.NewBlock();
  const VariableRef progress = f.NewVariable(kI32);
  const ValueRef buffer = f.StackSlot(sizeof(std::jmp_buf));
  const ValueRef passed = f.Call(module.DeclareFunction("_setjmp", {kI32, {kPtr}}), {buffer});
  f.Branch(f.Convert(kBool, passed), second, first);
  f.SetBlock(first);
  f.Set(progress, f.Int(kI32, 40));
  f.Call(module.DeclareFunction("longjmp", {kVoid, {kPtr, kI32}}), {buffer, f.Int(kI32, 2)});
  f.Trap();
  f.SetBlock(second);
  f.Return(f.Add(f.Get(progress), passed));
  EXPECT_EQ(Finish<int()>()(), 42);
}

TEST_P(ProgramTest, ATrapStopsTheProcess) {
  module.AddFunction("f", {}).Trap();
  const auto by_signal = [](int status) { return WIFSIGNALED(status); };
  EXPECT_EXIT(Finish<void()>()(), by_signal, "");
}

}  // namespace
}  // namespace floe::builder_test
