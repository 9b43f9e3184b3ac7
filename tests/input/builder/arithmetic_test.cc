// Every operation on every type that has it, against C++, over values at the types' edges.

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>
#include <vector>

#include "tests/input/builder/verifying_jit.h"

namespace floe::builder_test {
namespace {

using enum ValueType;

template <typename T>
concept Real = std::is_floating_point_v<T>;
template <typename T>
concept Integer = std::is_integral_v<T> && !std::is_same_v<T, bool>;

// Calls `visit` with a zero of each C++ type, and the builder's name for that type.
template <typename Visitor>
void ForEachType(Visitor visit) {
  visit(bool{}, kBool);
  visit(int8_t{}, kI8), visit(int16_t{}, kI16), visit(int32_t{}, kI32), visit(int64_t{}, kI64);
  visit(uint8_t{}, kU8), visit(uint16_t{}, kU16), visit(uint32_t{}, kU32), visit(uint64_t{}, kU64);
  visit(float{}, kF32), visit(double{}, kF64);
}

template <typename T>
std::vector<T> EdgeValues() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values = {0, 1, Limits::lowest(), Limits::max()};
  if constexpr (Real<T>) {
    values.insert(values.end(), {-1, 2.5, -100.75, 200, 3e9, 1e19, Limits::quiet_NaN()});
  } else {
    for (const int64_t number : {-1LL, -7LL, 2LL, 37LL, 100LL, 0x123456789abcdef0LL}) {
      values.push_back(static_cast<T>(number));
    }
  }
  return values;
}

// Holds any of those exactly, but for a 64-bit integer's low bits, which are in `bits`.
struct Number {
  template <typename T>
  Number(T x) : real(x) {  // NOLINT(google-explicit-constructor)
    if constexpr (!Real<T>) bits = x;
  }
  bool operator==(const Number& other) const {
    return bits == other.bits &&
           (real == other.real || (std::isnan(real) && std::isnan(other.real)));
  }

  double real;
  uint64_t bits = 0;
};

// Nothing if the type lacks the operation.
template <typename T>
std::optional<T> Expected(UnaryOp op, T x) {
  using enum UnaryOp;
  if constexpr (Real<T>) {
    if (op == kNeg) return -x;
    if (op == kAbs) return std::abs(x);
    if (op == kSqrt) return std::sqrt(x);
    if (op == kFloor) return std::floor(x);
    if (op == kCeil) return std::ceil(x);
  } else if constexpr (Integer<T>) {
    const std::make_unsigned_t<T> bits = x;
    if (op == kNeg) return 0 - bits;
    if (op == kNot) return ~bits;
    if (op == kAbs && std::is_signed_v<T>) return x > 0 ? bits : 0 - bits;
    if (op == kLeadingZeros) return std::countl_zero(bits);
    if (op == kTrailingZeros) return std::countr_zero(bits);
    if (op == kPopCount) return std::popcount(bits);
    if (op == kByteSwap) return __builtin_bswap64(bits) >> (64 - 8 * sizeof x);
  } else {
    if (op == kNot) return !x;
  }
  return std::nullopt;
}

// A truth is given as a T.
template <typename T>
std::optional<T> Expected(BinaryOp op, T x, T y) {
  using enum BinaryOp;
  const bool truths[] = {x == y, x != y, (x < y), x <= y, (x > y), x >= y};
  if (op >= kEq && op <= kGe) return truths[static_cast<int>(op) - static_cast<int>(kEq)];
  if constexpr (Real<T>) {
    const T results[] = {x + y,           x - y,           x * y,          x / y,
                         std::fmod(x, y), std::fmin(x, y), std::fmax(x, y)};
    if (op <= kMax) return results[static_cast<int>(op)];
  } else {
    if (op == kAnd) return x & y;
    if (op == kOr) return x | y;
    if (op == kXor) return x ^ y;
  }
  if constexpr (Integer<T>) {
    const uint64_t a = x, b = y, count = b % (8 * sizeof x);
    T wrapped;
    switch (op) {
      case kAdd: return a + b;
      case kSub: return a - b;
      case kMul: return a * b;
      case kDiv: return x / y;
      case kRem: return x % y;
      case kMin: return std::min(x, y);
      case kMax: return std::max(x, y);
      case kShl: return a << count;
      case kShr: return x >> count;
      case kAddOverflows: return __builtin_add_overflow(x, y, &wrapped);
      case kSubOverflows: return __builtin_sub_overflow(x, y, &wrapped);
      default: return __builtin_mul_overflow(x, y, &wrapped);
    }
  }
  return std::nullopt;
}

template <typename T>
bool IsUndefined(BinaryOp op, T x, T y) {
  if (Real<T> || (op != BinaryOp::kDiv && op != BinaryOp::kRem)) return false;
  return y == 0 ||
         (std::is_signed_v<T> && x == std::numeric_limits<T>::min() && y == static_cast<T>(-1));
}

template <typename To, typename From>
bool Fits(From x) {
  if constexpr (Real<From> && Integer<To>) {
    return x >= std::numeric_limits<To>::min() &&
           x < std::ldexp(1, std::numeric_limits<To>::digits);
  }
  return true;
}

class ArithmeticTest : public RunningTest {};
INSTANTIATE_TEST_SUITE_P(Optimizing, ArithmeticTest, testing::Bool());

TEST_P(ArithmeticTest, UnaryOperationsMatchCxxOrAreRefused) {
  ForEachType([&]<typename T>(T, ValueType type) {
    for (int i = 0; i <= static_cast<int>(UnaryOp::kByteSwap); ++i) {
      SCOPED_TRACE(testing::Message() << "type " << static_cast<int>(type) << ", operation " << i);
      module = {};
      FunctionBuilder f = module.AddFunction("f", {type, {type}});
      f.Return(f.Unary(UnaryOp{i}, f.Param(0)));
      ASSERT_EQ(f.status().ok(), Expected<T>(UnaryOp{i}, 1).has_value());
      if (!f.status().ok()) continue;
      auto* compiled = Finish<T(T)>();
      for (const T x : EdgeValues<T>()) {
        ASSERT_TRUE(Number(compiled(x)) == *Expected(UnaryOp{i}, x)) << +x;
      }
    }
  });
}

TEST_P(ArithmeticTest, BinaryOperationsMatchCxxOrAreRefused) {
  ForEachType([&]<typename T>(T, ValueType type) {
    for (int i = 0; i <= static_cast<int>(BinaryOp::kMulOverflows); ++i) {
      SCOPED_TRACE(testing::Message() << "type " << static_cast<int>(type) << ", operation " << i);
      module = {};
      FunctionBuilder f = module.AddFunction("f", {type, {type, type}});
      f.Return(f.Convert(type, f.Binary(BinaryOp{i}, f.Param(0), f.Param(1))));
      ASSERT_EQ(f.status().ok(), Expected<T>(BinaryOp{i}, 1, 1).has_value());
      if (!f.status().ok()) continue;
      auto* compiled = Finish<T(T, T)>();
      for (const T x : EdgeValues<T>()) {
        for (const T y : EdgeValues<T>()) {
          if (IsUndefined(BinaryOp{i}, x, y)) continue;
          ASSERT_TRUE(Number(compiled(x, y)) == *Expected(BinaryOp{i}, x, y)) << +x << ", " << +y;
        }
      }
    }
  });
}

// The operand is loaded and the result stored, which tests those for each type as well.
TEST_P(ArithmeticTest, ConversionsMatchCasts) {
  const auto compile = [&](ValueType from, ValueType to) {
    FunctionBuilder f = module.AddFunction("f", {kVoid, {kPtr, kPtr}});
    f.Store(f.Param(1), f.Convert(to, f.Load(from, f.Param(0))));
    f.Return();
    return Finish<void(const void*, void*)>();
  };
  const auto expect_same = [](Number found, Number expected, ValueType from, ValueType to) {
    EXPECT_TRUE(found == expected) << "from type " << static_cast<int>(from) << " to "
                                   << static_cast<int>(to) << ", expecting " << expected.real;
  };
  ForEachType([&]<typename From>(From, ValueType from) {
    ForEachType([&]<typename To>(To result, ValueType to) {
      auto* compiled = compile(from, to);
      for (const From x : EdgeValues<From>()) {
        if (!Fits<To>(x)) continue;
        compiled(&x, &result);
        expect_same(result, static_cast<To>(x), from, to);
      }
    });
  });
}

TEST_P(ArithmeticTest, AShiftsCountMayBeAConstantOrOfAnotherType) {
  FunctionBuilder f = module.AddFunction("f", {kU64, {kU64, kI8}});
  const ValueRef doubled = f.Binary(BinaryOp::kShl, f.Param(0), f.Int(kI32, 65));
  f.Return(f.Binary(BinaryOp::kShr, doubled, f.Param(1)));
  EXPECT_EQ(Finish<uint64_t(uint64_t, int8_t)>()(uint64_t{3} << 61, -2), 3);
}

TEST_P(ArithmeticTest, ABitcastKeepsTheBitsAndSelectChooses) {
  FunctionBuilder f = module.AddFunction("f", {kU32, {kBool, kF32}});
  f.Return(f.Bitcast(kU32, f.Select(f.Param(0), f.Param(1), f.Float(kF32, 0.1))));
  auto* compiled = Finish<uint32_t(bool, float)>();
  EXPECT_EQ(compiled(true, -2.5f), std::bit_cast<uint32_t>(-2.5f));
  EXPECT_EQ(compiled(false, -2.5f), std::bit_cast<uint32_t>(0.1f));
}

}  // namespace
}  // namespace floe::builder_test
