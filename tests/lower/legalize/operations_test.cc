// Each operation on each kind of type, against the interpreter.

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "src/ir/text/syntax.h"
#include "src/ir/text/text.h"
#include "tests/lower/legalize/equivalence.h"
#include "tests/support/semantics.h"

namespace floe {
namespace {

using absl::StrCat;
using llvm::APInt;

constexpr Type Ints(uint32_t lanes, uint32_t bits) {
  return Type::VectorOf(Type::Int(bits), lanes);
}
constexpr Type Floats(uint32_t lanes, uint32_t bits) {
  return Type::VectorOf(Type::Float(bits), lanes);
}

constexpr Type kIntegerTypes[] = {kI1,
                                  Type::Int(3),
                                  kI8,
                                  kI16,
                                  Type::Int(24),
                                  kI32,
                                  Type::Int(48),
                                  kI64,
                                  Type::Int(65),
                                  Type::Int(96),
                                  kI128,
                                  Type::Int(208),
                                  Type::Int(320),
                                  Ints(1, 64),
                                  Ints(4, 1),
                                  Ints(19, 1),
                                  Ints(3, 8),
                                  Ints(16, 8),
                                  Ints(8, 16),
                                  Ints(2, 32),
                                  Ints(7, 32),
                                  Ints(2, 64),
                                  Ints(4, 5),
                                  Ints(2, 128)};
constexpr Type kFloatTypes[] = {kF32,          kF64,          Floats(2, 32), Floats(4, 32),
                                Floats(7, 32), Floats(1, 64), Floats(2, 64), Floats(3, 64)};

void ExpectResult(const std::vector<Input>& inputs, Type type, const std::string& expression) {
  ExpectEquivalent(inputs,
                   StrCat("  %r: ", PrintType(type), " = ", expression, "\n  store %out, %r"));
}

std::string Name(std::string_view name) { return std::string(name); }

class IntegerTest : public testing::TestWithParam<Type> {
 protected:
  const Type type_ = GetParam();
  const Type mask_ = type_.WithLane(kI1);
  const uint32_t bits_ = type_.lane_bits();
};

TEST_P(IntegerTest, BinaryOperationsKeepTheirMeaning) {
  for (const char* op : {"add", "sub", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax",
                         "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"})
    ExpectResult({{type_}, {type_}}, type_, StrCat(op, " %a, %b"));
}

TEST_P(IntegerTest, DivisionsKeepTheirMeaning) {
  const auto not_zero = [](std::mt19937_64& random, Type lane) {
    const APInt number = EdgeLane(random, lane);
    return number.isZero() ? number + 1 : number;
  };
  const auto not_least = [](std::mt19937_64& random, Type lane) {
    const APInt number = EdgeLane(random, lane);
    return number.isMinSignedValue() ? number + 1 : number;
  };
  for (const char* op : {"udiv", "sdiv", "urem", "srem"})
    ExpectResult({{type_, not_least}, {type_, not_zero}}, type_, StrCat(op, " %a, %b"));
}

TEST_P(IntegerTest, ShiftsKeepTheirMeaning) {
  for (const char* op : {"shl", "lshr", "ashr", "sshl.sat", "ushl.sat"}) {
    ExpectResult({{type_}, {type_, LanesBelow(bits_)}}, type_, StrCat(op, " %a, %b"));
    if (!type_.is_vector()) continue;
    ExpectEquivalent({{type_}, {type_.lane(), LanesBelow(bits_)}},
                     absl::Substitute("  %s: $0 = splat %b\n  %r = $1 %a, %s\n  store %out, %r",
                                      PrintType(type_), op));
  }
  for (const char* op : {"fshl", "fshr"}) {
    ExpectResult({{type_}, {type_}, {type_}}, type_, StrCat(op, " %a, %b, %c"));
    ExpectResult({{type_}, {type_}}, type_, StrCat(op, " %a, %a, %b"));
  }
}

TEST_P(IntegerTest, UnaryOperationsKeepTheirMeaning) {
  for (const char* expression :
       {"abs %a", "ctlz %a, 0", "cttz %a, 0", "ctpop %a", "bitreverse %a", "freeze %a"})
    ExpectResult({{type_}}, type_, expression);
  if (bits_ % 16 == 0) ExpectResult({{type_}}, type_, "bswap %a");
}

TEST_P(IntegerTest, ComparisonsAndSelectsKeepTheirMeaning) {
  for (const std::string_view predicate : syntax::kIntPredicates)
    ExpectResult({{type_}, {type_}}, mask_, StrCat("icmp ", Name(predicate), " %a, %b"));
  for (const char* op : {"scmp", "ucmp"})
    ExpectResult({{type_}, {type_}}, type_.WithLane(kI8), StrCat(op, " %a, %b"));
  for (const Type condition : {kI1, mask_})
    ExpectResult({{condition}, {type_}, {type_}}, type_, "select %a, %b, %c");
}

TEST_P(IntegerTest, OverflowTuplesKeepTheirMeaning) {
  for (const char* op : {"sadd", "uadd", "ssub", "usub", "smul", "umul"}) {
    ExpectEquivalent({{type_}, {type_}}, absl::Substitute(R"(
      %t = $0.overflow %a, %b
      %r: $1 = result %t, 0
      %o: $2 = result %t, 1
      store %out, %r
      store %at0, %o)",
                                                          op, PrintType(type_), PrintType(mask_)));
  }
}

TEST_P(IntegerTest, CastsBetweenWidthsKeepTheirMeaning) {
  for (const uint32_t bits : {1, 7, 8, 16, 32, 33, 64, 100, 128}) {
    const Type to = type_.WithLane(Type::Int(bits));
    if (bits < bits_) ExpectResult({{type_}}, to, "trunc %a");
    if (bits <= bits_) continue;
    // The sum leaves rubbish above a narrow value.
    for (const char* op : {"zext", "sext"}) {
      ExpectEquivalent({{type_}, {type_}},
                       absl::Substitute("  %s = add %a, %b\n  %r: $0 = $1 %s\n  store %out, %r",
                                        PrintType(to), op));
    }
  }
}

TEST_P(IntegerTest, ConversionsToAndFromFloatsKeepTheirMeaning) {
  for (const Type lane : {kF32, kF64}) {
    const Type real = type_.WithLane(lane);
    for (const bool is_signed : {false, true}) {
      const auto in_range = [&](std::mt19937_64& random, Type) {
        llvm::APFloat number(FloatSemantics(lane.bits()));
        number.convertFromAPInt(EdgeLane(random, type_.lane()), is_signed,
                                llvm::APFloat::rmTowardZero);
        if (random() % 2 == 0) number = number * llvm::APFloat(number.getSemantics(), "0.3");
        return number.bitcastToAPInt();
      };
      const char* kind = is_signed ? "si" : "ui";
      ExpectResult({{type_}}, real, StrCat(kind, "tofp %a"));
      ExpectResult({{real, in_range}}, type_, StrCat("fpto", kind, " %a"));
      ExpectResult({{real}}, type_, StrCat("fpto", kind, ".sat %a"));
    }
  }
}

std::string NameOfType(const testing::TestParamInfo<Type>& info) {
  const std::string lane = PrintType(info.param.lane());
  return info.param.is_vector() ? StrCat(lane, "x", info.param.lanes()) : lane;
}

INSTANTIATE_TEST_SUITE_P(Types, IntegerTest, testing::ValuesIn(kIntegerTypes), NameOfType);

using FloatTest = IntegerTest;

TEST_P(FloatTest, OperationsKeepTheirMeaning) {
  for (const char* op : {"fneg", "fabs", "sqrt", "floor", "ceil", "ftrunc", "rint", "nearbyint",
                         "round", "roundeven"})
    ExpectResult({{type_}}, type_, StrCat(op, " %a"));
  for (const char* op : {"fadd", "fsub", "fmul", "fdiv", "frem", "copysign", "minnum", "maxnum",
                         "minimum", "maximum"})
    ExpectResult({{type_}, {type_}}, type_, StrCat(op, " %a, %b"));
  for (const char* op : {"fma", "fmuladd"})
    ExpectResult({{type_}, {type_}, {type_}}, type_, StrCat(op, " %a, %b, %c"));
  ExpectResult({{type_}}, type_.WithLane(bits_ == 32 ? kF64 : kF32),
               bits_ == 32 ? "fpext %a" : "fptrunc %a");
  ExpectResult({{mask_}, {type_}, {type_}}, type_, "select %a, %b, %c");
}

TEST_P(FloatTest, ComparisonsAndClassesKeepTheirMeaning) {
  for (const std::string_view predicate : syntax::kFloatPredicates)
    ExpectResult({{type_}, {type_}}, mask_, StrCat("fcmp ", Name(predicate), " %a, %b"));
  for (const int classes :
       {0, 1, 2, 3, 4, 8, 16, 32, 64, 128, 256, 512, 96, 264, 504, 516, 519, 682, 1023})
    ExpectResult({{type_}}, mask_, StrCat("is.fpclass %a, ", classes));
}

INSTANTIATE_TEST_SUITE_P(Types, FloatTest, testing::ValuesIn(kFloatTypes), NameOfType);

using VectorTest = IntegerTest;

TEST_P(VectorTest, LanesAreReachedByConstantAndVariableIndices) {
  for (const Type index : {kI8, kI64}) {
    const Input position = {index, LanesBelow(type_.lanes())};
    ExpectResult({{type_}, position}, type_.lane(), "extractlane %a, %b");
    ExpectResult({{type_}, {type_.lane()}, position}, type_, "insertlane %a, %b, %c");
  }
  ExpectResult({{type_.lane()}}, type_, "splat %a");
  std::vector<const char*> lanes(type_.lanes(), "%a");
  lanes.back() = "%b";
  ExpectResult({{type_.lane()}, {type_.lane()}}, type_,
               StrCat("build ", absl::StrJoin(lanes, ", ")));
}

TEST_P(VectorTest, ShufflesOfAnyLengthKeepTheirMeaning) {
  std::mt19937_64 random(type_.raw());
  for (const uint32_t count : {1u, 2u, 5u, type_.lanes(), 2 * type_.lanes()}) {
    std::vector<uint32_t> lanes(count);
    for (uint32_t& lane : lanes) lane = random() % (2 * type_.lanes());
    ExpectResult({{type_}, {type_}}, Type::VectorOf(type_.lane(), count),
                 StrCat("shuffle %a, %b, [", absl::StrJoin(lanes, ", "), "]"));
  }
}

TEST(IdiomTest, UpperHalvesAndAveragesKeepTheirMeaningWithOrWithoutAnInstruction) {
  for (const Type type : {kI8x16, kI16x8, kI32x4, Type::VectorOf(kI16, 11)}) {
    for (const char* op : {"smul.high", "umul.high", "uaverage"})
      ExpectResult({{type}, {type}}, type, StrCat(op, " %a, %b"));
  }
}

TEST_P(VectorTest, ReductionsJoinExactlyTheirLanes) {
  const Type integers = type_.WithLane(Type::Int(bits_));
  for (const char* op : {"add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"})
    ExpectResult({{integers}}, integers.lane(), StrCat("reduce ", op, " %a"));
}

TEST_P(VectorTest, BitcastsKeepTheBits) {
  for (const Type lane : {kI1, Type::Int(4), kI8, kI16, Type::Int(24), kI32, kF32, kI64, kF64,
                          Type::Int(type_.bits())}) {
    if (type_.bits() % lane.bits() != 0) continue;
    const Type other =
        lane.bits() == type_.bits() ? lane : Type::VectorOf(lane, type_.bits() / lane.bits());
    ExpectResult({{type_}}, other, "bitcast %a");
    ExpectResult({{other}}, type_, "bitcast %a");
  }
}

TEST_P(VectorTest, MaskedAccessesTouchOnlyTheChosenLanes) {
  const Type bytes = type_.WithLane(bits_ % 8 == 0 ? type_.lane() : kI8);
  ExpectResult({{mask_}, {bytes}}, bytes, "masked.load %out, %a, %b");
  ExpectEquivalent({{mask_}, {bytes}}, "  masked.store %out, %a, %b");

  const std::string addresses = absl::Substitute(R"(
    %base: <$0 x ptr> = splat %out
    %wide: <$0 x ptr> = zext %a
    %each = add %base, %wide
  )",
                                                 type_.lanes());
  const std::vector<Input> inputs = {{type_.WithLane(kI8)}, {mask_}, {bytes}};
  ExpectEquivalent(inputs, StrCat(addresses, "scatter %each, %b, %c"));
  ExpectEquivalent(inputs, StrCat(addresses, "%r: ", PrintType(bytes),
                                  " = gather %each, %b, %c\n  store %out, %r"));
}

INSTANTIATE_TEST_SUITE_P(Types, VectorTest,
                         testing::Values(Ints(1, 32), Ints(2, 1), Ints(8, 1), Ints(13, 1),
                                         Ints(32, 1), Ints(64, 1), Ints(2, 8), Ints(15, 8),
                                         Ints(48, 8), Ints(4, 16), Ints(4, 32), Ints(6, 32),
                                         Ints(3, 64), Ints(4, 6), Ints(2, 24), Ints(2, 128),
                                         Floats(2, 32), Floats(4, 64)),
                         NameOfType);

}  // namespace
}  // namespace floe
