#include "tests/lower/legalize/equivalence.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "llvm/ADT/StringExtras.h"
#include "src/analysis/verifier.h"
#include "src/ir/text/text.h"
#include "src/lower/legalize/checks.h"
#include "src/lower/legalize/legalizer.h"
#include "src/target/x86_64/select/legality.h"
#include "tests/support/interpreter.h"
#include "tests/support/semantics.h"

namespace floe {
namespace {

using llvm::APInt;
using enum Op;

constexpr uint32_t kInputStride = 512;
constexpr uint32_t kOutput = 2048;
constexpr int kRunsWithVariables = 12;
constexpr int kConstantsTried = 2;
constexpr int kRunsWithEachConstant = 3;
constexpr uint32_t kStepsAfterWhichToStop = 20000;  // Long divisions get fewer runs.

constexpr RuntimeHelper kHelpers32[] = {
    {kUDiv, kI32, kI32, "udiv32"},    {kSDiv, kI64, kI64, "sdiv64"},
    {kURem, kI64, kI64, "urem64"},    {kSiToFp, kF32, kI64, "s64_f32"},
    {kSiToFp, kF64, kI64, "s64_f64"}, {kUiToFp, kF32, kI64, "u64_f32"},
    {kUiToFp, kF64, kI64, "u64_f64"}, {kFpToSi, kI64, kF64, "f64_s64"},
};

Legality Table32(bool has_vectors) {
  constexpr TypeSet kIntegers = {kI1, kI8, kI16, kI32}, kFloats = {kF32, kF64};
  constexpr TypeSet kIntegerVectors = {kI8x16, kI16x8, kI32x4, kI64x2};
  const TypeSet vectors = has_vectors ? kIntegerVectors | TypeSet{kF32x4} : TypeSet();
  Legality table(kI32, kIntegers | kFloats | vectors);
  table.Allow({kAnd, kOr, kXor, kICmp, kTrunc, kZExt, kSExt}, kIntegers);
  table.Allow({kAdd, kSub, kMul, kShl, kLShr, kAShr, kUMulWide, kSwitch}, {kI32});
  table.Allow({kCmpXchg}, kIntegers);
  table.Allow({kFAdd, kFSub, kFMul, kFDiv, kFCmp, kFNeg, kFAbs, kSqrt, kFpExt, kFpTrunc}, kFloats);
  table.Allow({kFpToSi}, kFloats, {kI32});
  table.Allow({kSiToFp}, {kI32}, kFloats);
  table.Allow({kBitcast}, vectors | TypeSet{kI32, kF32});
  if (has_vectors) {
    table.Allow({kSplat, kBuild, kExtractLane, kInsertLane, kShuffle}, vectors);
    table.Allow({kAnd, kOr, kXor, kAdd, kSub, kShl, kLShr, kAShr}, kIntegerVectors);
    table.Allow({kZExtHalf, kSExtHalf, kNarrow}, kIntegerVectors);
    table.Allow({kMul, kICmp}, kIntegerVectors - TypeSet{kI64x2});
  }
  table.helpers = kHelpers32;
  table.vector_abi.max_bits = has_vectors ? 128 : 0;
  table.max_inline_copy_bytes = 64;
  return table;
}

APInt EdgeInteger(std::mt19937_64& random, uint32_t bits) {
  const APInt noise = RandomBits(random, bits);
  const APInt power = APInt::getOneBitSet(bits, random() % bits);
  const uint64_t small = random() % 3;
  const APInt choices[] = {APInt(bits, 0) + small - 1,
                           APInt::getSignedMinValue(bits) + small - 1,
                           power + small - 1,
                           -power,
                           (power | power.lshr(std::min(bits, small == 0 ? 24u : 53u))) + small % 2,
                           noise.ashr(random() % bits),
                           noise.shl(random() % bits),
                           noise};
  return choices[random() % std::size(choices)];
}

APInt EdgeFloat(std::mt19937_64& random, uint32_t bits) {
  using llvm::APFloat;
  const llvm::fltSemantics& format = FloatSemantics(bits);
  APFloat integer(format);
  integer.convertFromAPInt(EdgeInteger(random, 1 << random() % 9), false, APFloat::rmTowardZero);
  const APFloat half(format, "0.5");
  const APFloat choices[] = {APFloat::getZero(format),
                             APFloat::getInf(format),
                             APFloat::getQNaN(format),
                             APFloat::getSNaN(format),
                             APFloat::getSmallest(format),
                             APFloat::getSmallestNormalized(format),
                             APFloat::getLargest(format),
                             APFloat(format, RandomBits(random, bits)),
                             integer,
                             integer,
                             integer + half,
                             integer * half};
  const APFloat choice = choices[random() % std::size(choices)];
  return (random() % 2 == 0 ? choice : neg(choice)).bitcastToAPInt();
}

// Some vectors are uniform, since those take paths of their own.
std::vector<APInt> MakeLanes(std::mt19937_64& random, const Input& input, bool is_uniform) {
  std::vector<APInt> lanes(input.type.lanes());
  for (uint32_t i = 0; i < input.type.lanes(); ++i) {
    lanes[i] = is_uniform && i > 0 ? lanes[0] : input.make_lane(random, input.type.lane());
  }
  return lanes;
}

std::string Literal(Type type, const std::vector<APInt>& lanes) {
  std::string text;
  for (const APInt& lane : lanes)
    absl::StrAppend(&text, text.empty() ? "0x" : ", 0x", toString(lane, 16, false));
  return absl::StrCat(PrintType(type), type.is_vector() ? " [" : " ", text,
                      type.is_vector() ? "]" : "");
}

std::vector<uint8_t> MakeMemory(std::mt19937_64& random, const std::vector<Input>& inputs) {
  std::vector<uint8_t> memory(kMemoryBytes);
  std::memcpy(memory.data(), RandomBits(random, 8 * memory.size()).getRawData(), memory.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    APInt bits = APInt::getZeroWidth();
    for (const APInt& lane : MakeLanes(random, inputs[i], false)) bits = lane.concat(bits);
    std::memcpy(&memory[i * kInputStride], bits.getRawData(), inputs[i].type.bytes());
  }
  return memory;
}

testing::AssertionResult Legalize(TextModule& module, const Legality& legality) {
  for (Cfg& cfg : module.functions) {
    absl::Status status = Verify(cfg);
    if (status.ok()) status = Legalizer().Run(cfg, legality);
    if (status.ok()) status = Verify(cfg);
    for (const NodeId node : cfg.nodes()) {
      for (const Value value : cfg.body(node)) {
        if (!legalize::IsLegal(cfg, legality, cfg[value]))
          status.Update(absl::InternalError("still illegal"));
      }
    }
    if (!status.ok())
      return testing::AssertionFailure() << status.message() << "\n" << PrintCfg(cfg);
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult Matches(const Outcome& actual, const Outcome& expected) {
  if (actual.trapped) return testing::AssertionFailure() << "it traps";
  if ((actual.touched & ~expected.touched).any())
    return testing::AssertionFailure() << "it touches other bytes";
  if (actual.memory == expected.memory) return testing::AssertionSuccess();
  const auto [wrong, right] = std::ranges::mismatch(actual.memory, expected.memory);
  return testing::AssertionFailure()
         << "byte " << wrong - actual.memory.begin() << " is " << +*wrong << ", not " << +*right;
}

// Counts the runs that could be compared.
void Compare(const Legality& legality, const std::string& text, const std::vector<Input>& inputs,
             uint32_t runs, std::mt19937_64& random, int& compared) {
  const auto before = ParseModule(text), after = ParseModule(text);
  ASSERT_TRUE(before.ok()) << before.status() << "\n" << text;
  ASSERT_TRUE(Legalize(**after, legality)) << text;
  for (uint32_t run = 0, steps = 0; run < runs && steps < kStepsAfterWhichToStop; ++run) {
    const std::vector<uint8_t> memory = MakeMemory(random, inputs);
    const Outcome expected = Interpret(**before, memory, legality.helpers);
    if (expected.made_poison) continue;
    ASSERT_FALSE(expected.trapped) << text;
    const Outcome actual = Interpret(**after, memory, legality.helpers);
    steps += actual.steps;
    ASSERT_TRUE(Matches(actual, expected)) << text << PrintModule(**after);
    ++compared;
  }
}

}  // namespace

Legality TableOf(Target target) {
  return target == Target::kX86 ? x86_64::LegalityFor({}) : Table32(target == Target::kVector32);
}

APInt EdgeLane(std::mt19937_64& random, Type lane) {
  return lane.is_int() ? EdgeInteger(random, lane.bits()) : EdgeFloat(random, lane.bits());
}

LaneMaker LanesBelow(uint64_t limit) {
  return
      [limit](std::mt19937_64& random, Type lane) { return APInt(lane.bits(), random() % limit); };
}

void ExpectEquivalent(const std::vector<Input>& inputs, const std::string& body,
                      const std::string& prelude) {
  std::string head = absl::StrCat("function @test(%p: ptr) {\n  %out = offset %p, ", kOutput, "\n");
  std::string last;
  for (size_t i = 0; i < inputs.size(); ++i) {
    last = {'%', static_cast<char>('a' + i)};
    absl::StrAppend(&head, "  %at", i, " = offset %p, ", i * kInputStride, "\n  ", last, ": ",
                    PrintType(inputs[i].type), " = load %at", i, "\n");
  }

  std::mt19937_64 random(std::hash<std::string>()(head + body));
  for (const Target target : {Target::kX86, Target::kScalar32, Target::kVector32}) {
    SCOPED_TRACE(absl::StrCat("table ", static_cast<int>(target)));
    const Legality legality = TableOf(target);
    const auto module_with = [&](const std::string& code) {
      return absl::StrCat(target == Target::kX86 ? "" : "abi armv7\n", prelude, "\n", head, code,
                          "\n  return\n}\n");
    };
    int compared = 0;
    Compare(legality, module_with(body), inputs, kRunsWithVariables, random, compared);
    for (int i = 0; i < kConstantsTried && !inputs.empty(); ++i) {
      const std::string literal =
          Literal(inputs.back().type, MakeLanes(random, inputs.back(), i == 0));
      Compare(legality, module_with(absl::StrReplaceAll(body, {{last, literal}})), inputs,
              kRunsWithEachConstant, random, compared);
    }
    EXPECT_GT(compared, 0) << head << body;
  }
}

}  // namespace floe
