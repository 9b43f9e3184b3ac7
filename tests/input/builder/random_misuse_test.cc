// Builds functions by random calls, most of them sound. Whatever the builder accepts must satisfy
// the IR's verifier and compile, and whatever it refuses must be refused with its place.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "src/api/builder.h"
#include "src/support/id.h"
#include "tests/input/builder/verifying_jit.h"

namespace floe::builder_test {
namespace {

using enum ValueType;

class RandomUser {
 public:
  explicit RandomUser(uint32_t seed) : random_(seed) {}

  ModuleBuilder Build() {
    ModuleBuilder module;
    type_ = {AnyType(), {AnyType(), AnyType(), kPtr}};
    f_ = module.AddFunction("f", type_);
    blocks_.push_back({f_.CurrentBlock()});
    for (uint32_t i = Below(6); i > 0; --i) blocks_.push_back({f_.NewBlock()});
    for (size_t i = 0; i < 3; ++i) {
      Keep(f_.Param(i));
      const ValueType type = AnyType();
      variables_.emplace_back(f_.NewVariable(type), type);
    }
    for (uint32_t i = Below(30); i > 0; --i) {
      Enter(Below(blocks_.size()));
      AddInstruction();
    }
    for (size_t i = 0; i < blocks_.size(); ++i) {
      Enter(i);
      if (!Slips()) Terminate();
    }
    for (size_t i = 0; i < blocks_.size(); ++i) GivePhisValues(i);
    return module;
  }

 private:
  struct Block {
    BlockRef ref;
    std::vector<ValueRef> values = {};
    std::vector<ValueRef> phis = {};
    std::vector<size_t> predecessors = {};
  };

  uint32_t Below(uint32_t limit) { return random_() % limit; }
  bool Slips() { return Below(400) == 0; }
  ValueType Among(ValueType first, ValueType last) {
    if (Slips()) return static_cast<ValueType>(Below(20) - 3);
    return static_cast<ValueType>(IndexOf(first) + Below(IndexOf(last) - IndexOf(first) + 1));
  }
  ValueType AnyType() { return Among(kBool, kPtr); }
  ValueType AnyInteger() { return Among(kI8, kU64); }

  template <typename Ref>
  Ref Damaged(Ref ref) {
    if (Slips()) ref.id = Below(2) == 0 ? 0 : ref.id ^ uint64_t { 1 } << Below(64);
    return ref;
  }

  void Enter(size_t block) {
    current_ = block;
    f_.SetBlock(Damaged(blocks_[block].ref));
  }
  void Keep(ValueRef value) { blocks_[current_].values.push_back(value); }

  // One from another block may or may not dominate the use.
  ValueRef ValueOf(ValueType type) {
    const size_t home = Below(6) == 0 ? Below(blocks_.size()) : Below(3) == 0 ? 0 : current_;
    std::vector<ValueRef> choices;
    for (const ValueRef value : blocks_[home].values) {
      if (f_.TypeOf(value) == type || Slips()) choices.push_back(value);
    }
    if (!choices.empty()) return Damaged(choices[Below(choices.size())]);
    return type == kF32 || type == kF64 ? f_.Float(type, Below(3)) : f_.Int(type, Below(2));
  }

  void AddInstruction() {
    const ValueType type = AnyType(), integer = AnyInteger(), number = Among(kI8, kF64);
    const auto [variable, held] = variables_[Below(variables_.size())];
    const ValueRef a = ValueOf(type), b = ValueOf(type), address = ValueOf(kPtr);
    const ValueRef i = ValueOf(integer), j = ValueOf(integer), x = ValueOf(number);
    switch (Below(14)) {
      case 0: return Keep(f_.Binary(static_cast<BinaryOp>(Below(Slips() ? 99 : 21)), i, j));
      case 1: return Keep(f_.Binary(static_cast<BinaryOp>(Below(7)), x, ValueOf(number)));
      case 2: return Keep(f_.Binary(static_cast<BinaryOp>(12 + Below(6)), a, b));
      case 3: return Keep(f_.Unary(static_cast<UnaryOp>(Slips() ? Below(99) : 6 + Below(4)), i));
      case 4: return Keep(f_.Convert(Among(kBool, kF64), x));
      case 5: return Keep(f_.Select(ValueOf(kBool), a, b));
      case 6: return Keep(f_.Index(address, i, static_cast<int64_t>(Below(9)) - 2));
      case 7: return Keep(f_.Load(type, address, Below(9)));
      case 8: return f_.Store(Below(2) == 0 ? address : f_.StackSlot(8, 8), a);
      case 9: return Keep(f_.Get(Damaged(variable)));
      case 10: return f_.Set(Damaged(variable), ValueOf(held));
      case 11: return Keep(f_.CallIndirect({number, {type}, true}, address, {a, i, x, b}));
      case 12:
        return Keep(f_.Call(Damaged(f_.symbol()),
                            {ValueOf(type_.params[0]), ValueOf(type_.params[1]), address}));
      default:
        if (current_ == 0 && !Slips()) return;
        Keep(blocks_[current_].phis.emplace_back(f_.Phi(type)));
    }
  }

  BlockRef Successor() {
    Block& target = blocks_[Slips() ? 0 : 1 + Below(blocks_.size() - 1)];
    if (std::ranges::count(target.predecessors, current_) == 0) {
      target.predecessors.push_back(current_);
    }
    return Damaged(target.ref);
  }

  void Terminate() {
    switch (blocks_.size() == 1 ? 0 : Below(5)) {
      case 0: return Below(8) == 0 ? f_.Trap() : f_.Return(ValueOf(type_.result));
      case 1: return f_.Jump(Successor());
      case 2: {
        std::vector<SwitchCase> cases(Below(7));
        for (size_t i = 0; i < cases.size(); ++i)
          cases[i] = {Slips() ? 0 : static_cast<int>(i), Successor()};
        const BlockRef otherwise = Successor();
        return f_.Switch(ValueOf(AnyInteger()), cases, otherwise);
      }
      default: {
        const BlockRef first = Successor(), second = Successor();
        return f_.Branch(ValueOf(kBool), first, second);
      }
    }
  }

  void GivePhisValues(size_t block) {
    for (const ValueRef phi : blocks_[block].phis) {
      for (const size_t predecessor : blocks_[block].predecessors) {
        if (Slips()) continue;
        current_ = Slips() ? Below(blocks_.size()) : predecessor;
        f_.AddIncoming(Damaged(phi), blocks_[current_].ref, ValueOf(f_.TypeOf(phi)));
      }
    }
  }

  std::mt19937 random_;
  FunctionType type_;
  FunctionBuilder f_;
  std::vector<Block> blocks_;
  std::vector<std::pair<VariableRef, ValueType>> variables_;
  size_t current_ = 0;
};

TEST(RandomMisuseTest, AFunctionIsEitherSoundOrRefusedWithItsPlace) {
  constexpr int kRuns = 3000;
  Jit jits[] = {VerifyingJit(/*optimize=*/false), VerifyingJit(/*optimize=*/true)};
  int num_accepted = 0;
  for (int seed = 0; seed < kRuns; ++seed) {
    SCOPED_TRACE(seed);
    Jit& jit = jits[seed % 2];
    const absl::StatusOr<ModuleHandle> added = jit.Add(RandomUser(seed).Build());
    if (added.ok()) {
      ++num_accepted;
      ASSERT_TRUE(jit.Remove(*added).ok());
    } else {
      ASSERT_EQ(added.status().code(), absl::StatusCode::kInvalidArgument) << added.status();
      ASSERT_THAT(std::string(added.status().message()), testing::StartsWith("in function 'f'"));
    }
  }
  EXPECT_GT(num_accepted, kRuns / 5);
  EXPECT_LT(num_accepted, kRuns * 4 / 5);
}

}  // namespace
}  // namespace floe::builder_test
