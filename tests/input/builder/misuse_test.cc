#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>

#include "src/api/builder.h"
#include "tests/input/builder/finished.h"

namespace floe::builder_test {
namespace {

using enum ValueType;
using testing::EndsWith;

std::string Refusal(ModuleBuilder module) {
  return std::string(Finished(std::move(module)).status().message());
}

class MisuseTest : public testing::Test {
 public:
  std::string Refusal() { return builder_test::Refusal(std::move(module)); }

  ModuleBuilder module;
  FunctionBuilder f = module.AddFunction("f", {kI32, {kI32, kF64, kPtr, kBool}});
  const BlockRef entry = f.CurrentBlock();
  const ValueRef number = f.Param(0), real = f.Param(1), pointer = f.Param(2), flag = f.Param(3);
};

TEST_F(MisuseTest, AMessageNamesTheFunctionTheBlockAndTheInstruction) {
  const BlockRef loop = f.NewBlock("loop");
  f.Jump(loop);
  f.SetBlock(loop);
  f.Mul(f.Add(number, f.Int(kI32, 1)), real);
  EXPECT_EQ(Refusal(),
            "in function 'f', at instruction 2 of block 'loop' (Mul): "
            "the second operand is f64, not i32");
}

TEST_F(MisuseTest, OnlyTheFirstIsKeptAndItShowsAtOnce) {
  EXPECT_TRUE(module.status().ok());
  f.Param(4);
  f.Return();
  EXPECT_EQ(module.status().code(), absl::StatusCode::kInvalidArgument);
  EXPECT_EQ(f.status(), module.status());
  EXPECT_THAT(Refusal(), EndsWith("(Param): there is no parameter 4"));
}

struct Case {
  const char* message;
  void (*misuse)(MisuseTest&);
};

class Fixture final : public MisuseTest {
  void TestBody() override {}
};

// Leaves the join as the current block. Returns the arms.
std::pair<BlockRef, BlockRef> Diamond(MisuseTest& t, ValueRef* from_left = nullptr) {
  const BlockRef left = t.f.NewBlock("left"), right = t.f.NewBlock("right");
  const BlockRef join = t.f.NewBlock("join");
  t.f.Branch(t.flag, left, right);
  t.f.SetBlock(left);
  if (from_left != nullptr) *from_left = t.f.Add(t.number, t.number);
  t.f.Jump(join);
  t.f.SetBlock(right);
  t.f.Jump(join);
  t.f.SetBlock(join);
  return {left, right};
}

void ExpectRefusals(std::initializer_list<Case> cases) {
  for (const Case& item : cases) {
    Fixture fixture;
    item.misuse(fixture);
    EXPECT_THAT(fixture.Refusal(), EndsWith(item.message));
  }
}

TEST(RefusalTest, WrongTypes) {
  using T = MisuseTest&;
  ExpectRefusals({
      {"(Add): it doesn't apply to ptr", [](T t) { t.f.Add(t.pointer, t.pointer); }},
      {"(Sqrt): it doesn't apply to i32", [](T t) { t.f.Unary(UnaryOp::kSqrt, t.number); }},
      {"(Lt): the second operand is u32, not i32", [](T t) { t.f.Lt(t.number, t.f.Int(kU32, 1)); }},
      {"the count is f64, not an integer",
       [](T t) { t.f.Binary(BinaryOp::kShl, t.number, t.real); }},
      {"(an unknown operation): it doesn't apply to i32",
       [](T t) { t.f.Binary(BinaryOp{99}, t.number, t.number); }},
      {"(Select): the condition is i32, not bool",
       [](T t) { t.f.Select(t.number, t.real, t.real); }},
      {"(Convert): ptr doesn't convert to f64", [](T t) { t.f.Convert(kF64, t.pointer); }},
      {"(Bitcast): f64 and i32 differ in width", [](T t) { t.f.Bitcast(kI32, t.real); }},
      {"(Load): the address is i32, not ptr", [](T t) { t.f.Load(kI8, t.number); }},
      {"(Load): no value has the type void", [](T t) { t.f.Load(kVoid, t.pointer); }},
      {"the index is f64, not an integer", [](T t) { t.f.Index(t.pointer, t.real, 4); }},
      {"(Int): 256 doesn't fit u8", [](T t) { t.f.Int(kU8, 256); }},
      {"(Int): -1 doesn't fit bool", [](T t) { t.f.Int(kBool, -1); }},
      {"(Int): a constant of f32 needs Float", [](T t) { t.f.Int(kF32, 1); }},
      {"(Float): i32 is not a float type", [](T t) { t.f.Float(kI32, 1); }},
      {"a power of two, up to 4096", [](T t) { t.f.StackSlot(8, 3); }},
      {"(Set): the value is f64, not u8", [](T t) { t.f.Set(t.f.NewVariable(kU8), t.real); }},
      {"(Return): the result is f64, not i32", [](T t) { t.f.Return(t.real); }},
      {"(Return): the function must return i32", [](T t) { t.f.Return(); }},
  });
}

TEST(RefusalTest, WrongCalls) {
  using T = MisuseTest&;
  ExpectRefusals({
      {"the number of arguments is 1, not 4", [](T t) { t.f.Call(t.f.symbol(), {t.number}); }},
      {"the number of arguments is 0, not at least 1",
       [](T t) { t.f.CallIndirect({kVoid, {kPtr}, true}, t.pointer, {}); }},
      {"argument 0 is f64, not i8",
       [](T t) { t.f.CallIndirect({kI8, {kI8}}, t.pointer, {t.real}); }},
      {"data 'd' is not a function", [](T t) { t.f.Call(t.module.DeclareData("d"), {}); }},
      {"the result is a call that gives nothing",
       [](T t) { t.f.Return(t.f.CallIndirect({}, t.pointer, {})); }},
  });
}

TEST(RefusalTest, StrayHandles) {
  using T = MisuseTest&;
  ExpectRefusals({
      {"the result is an empty handle", [](T t) { t.f.Return({}); }},
      {"the target is an empty handle", [](T t) { t.f.Jump({}); }},
      {"the result is not a value of this function",
       [](T t) { t.f.Return(t.module.AddFunction("g", {kVoid, {kI32}}).Param(0)); }},
      {"the result is not a value of this function", [](T t) { t.f.Return({t.entry.id}); }},
      {"the result is not a value of this function", [](T t) { t.f.Return({t.flag.id + 1}); }},
      {"the block is not a block of this function",
       [](T t) { t.f.SetBlock(t.module.AddFunction("g", {}).CurrentBlock()); }},
      {"the variable is not one of this function's",
       [](T t) { t.f.Get(t.module.AddFunction("g", {}).NewVariable(kI32)); }},
      {"the symbol is not one of this module's",
       [](T t) { t.f.Address(ModuleBuilder().DeclareData("d")); }},
  });
}

TEST(RefusalTest, BrokenGraphs) {
  using T = MisuseTest&;
  ExpectRefusals({
      {"instruction 1 of the entry block (its end): the block has no terminator", [](T) {}},
      {"of block #1 (its end): the block has no terminator", [](T t) { t.f.Jump(t.f.NewBlock()); }},
      {"(Trap): the block already has its terminator", [](T t) { t.f.Trap(), t.f.Trap(); }},
      {"the entry block, to which nothing may lead", [](T t) { t.f.Jump(t.entry); }},
      {"(Switch): two cases have the value 255",
       [](T t) {
         const BlockRef next = t.f.NewBlock();
         t.f.Switch(t.f.Int(kU8, 0), {{255, next}, {-1, next}}, next);
       }},
      {"(Return): the result comes from block 'left', which doesn't dominate block 'join'",
       [](T t) {
         ValueRef sum;
         Diamond(t, &sum);
         t.f.Return(sum);
       }},
  });
}

TEST(RefusalTest, BrokenPhis) {
  using T = MisuseTest&;
  ExpectRefusals({
      {"(Phi): the entry block can have no phi", [](T t) { t.f.Phi(kI32); }},
      {"the phi is not a phi of this function",
       [](T t) { t.f.AddIncoming(t.number, t.entry, t.number); }},
      {"(Phi): the incoming value is f64, not i32",
       [](T t) {
         const BlockRef left = Diamond(t).first;
         t.f.AddIncoming(t.f.Phi(kI32), left, t.real);
       }},
      {"instruction 1 of block 'join' (Phi): it has no value from block 'right'",
       [](T t) {
         const BlockRef left = Diamond(t).first;
         t.f.AddIncoming(t.f.Phi(kI32), left, t.number);
         t.f.Trap();
       }},
      {"it has a value from the entry block, which doesn't lead here",
       [](T t) {
         Diamond(t);
         t.f.AddIncoming(t.f.Phi(kI32), t.entry, t.number);
         t.f.Trap();
       }},
      {"it has two values from block 'left'",
       [](T t) {
         const BlockRef left = Diamond(t).first;
         const ValueRef phi = t.f.Phi(kI32);
         t.f.AddIncoming(phi, left, t.number);
         t.f.AddIncoming(phi, left, t.number);
         t.f.Trap();
       }},
      {"the incoming value comes from block 'left', which doesn't dominate block 'right'",
       [](T t) {
         ValueRef sum;
         const auto [left, right] = Diamond(t, &sum);
         const ValueRef phi = t.f.Phi(kI32);
         t.f.AddIncoming(phi, left, sum);
         t.f.AddIncoming(phi, right, sum);
         t.f.Return(phi);
       }},
  });
}

TEST(RefusalTest, BadGlobals) {
  using T = MisuseTest&;
  ExpectRefusals({
      {"in function 'f': the module already has that name",
       [](T t) { t.module.AddFunction("f", {}); }},
      {"in data 'f': the module already has that name", [](T t) { t.module.DeclareData("f"); }},
      {"declared again with another type", [](T t) { t.module.DeclareFunction("f", {}); }},
      {"in function #1: a declaration needs a name", [](T t) { t.module.DeclareFunction("", {}); }},
      {"'a\\x00z': the name has a zero byte", [](T t) { t.module.DeclareData({"a\0z", 3}); }},
      {"reserved for bitcode's intrinsics", [](T t) { t.module.DeclareFunction("llvm.trap", {}); }},
      {"a definition can't be variadic", [](T t) { t.module.AddFunction("g", {kI32, {}, true}); }},
      {"type is void or unknown", [](T t) { t.module.AddFunction("g", {kI32, {kVoid}}); }},
      {"the size is past the limit", [](T t) { t.module.AddData("d", {.size = SIZE_MAX}); }},
      {"the pointer at offset 6 lies outside the data",
       [](T t) { t.module.AddData("d", {.size = 8, .pointers = {{6, t.f.symbol()}}}); }},
      {"the pointer at offset 2 overlaps another",
       [](T t) {
         t.module.AddData("d", {.size = 16, .pointers = {{2, t.f.symbol()}, {0, t.f.symbol()}}});
       }},
      {"names no symbol of this module",
       [](T t) { t.module.AddData("d", {.size = 8, .pointers = {{0, {}}}}); }},
  });
}

TEST(StaleTest, AHandleOfADeadModuleIsRefusedByOneThatTookItsPlace) {
  const auto start = [](ModuleBuilder& module) { return module.AddFunction("f", {kI32, {kI32}}); };
  for (int i = 0; i < 100; ++i) {
    ValueRef stale;
    {
      ModuleBuilder dead;
      stale = start(dead).Param(0);
    }
    ModuleBuilder module;
    FunctionBuilder f = start(module);
    f.Param(0);
    f.Return(stale);
    ASSERT_THAT(Refusal(std::move(module)), EndsWith("not a value of this function"));
  }
}

TEST_F(MisuseTest, BuildersThatOutliveTheirModuleDoNothing) {
  f.Return(number);
  EXPECT_EQ(Refusal(), "");
  EXPECT_EQ(f.Add(number, number).id, 0);
  EXPECT_EQ(f.status().message(), "the module has already been added");
  EXPECT_EQ(module.AddFunction("g", {}).Int(kI32, 1).id, 0);
  EXPECT_EQ(Refusal(), "the module has already been added, or moved from");
  EXPECT_EQ(FunctionBuilder().status().message(), "the builder belongs to no function");
}

}  // namespace
}  // namespace floe::builder_test
