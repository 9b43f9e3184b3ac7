// The usual cases of the commonest maths functions, without the cost of a checked call of the host.
//
// A result that is a normal number can't have set errno. Any other is computed again by the import
// of the same name after __floe_, which does.

#include "src/sandbox/libc/libc.h"

enum { kFractionBits = 52, kBias = 1023 };

// The builtin becomes the legaliser's direct call of a routine in native_helpers.def.
#define DEFINE(type, name, parameters, arguments)                         \
  type __floe_##name parameters;                                          \
  type name parameters {                                                  \
    const type result = __builtin_##name arguments;                       \
    return __builtin_isnormal(result) ? result : __floe_##name arguments; \
  }
#define DEFINE_UNARY(name) \
  DEFINE(float, name##f, (float x), (x)) DEFINE(double, name, (double x), (x))

DEFINE_UNARY(sin)
DEFINE_UNARY(cos)
DEFINE_UNARY(exp)
DEFINE_UNARY(log)
DEFINE(float, powf, (float x, float y), (x, y))
DEFINE(double, pow, (double x, double y), (x, y))

double __floe_fmod(double x, double y);
double __floe_ldexp(double x, int exponent);

INLINE bool IsSmallInteger(double x) {
  return __builtin_fabs(x) < (double)LONG_MAX && x == (long)x;
}

// Interpreters whose numbers are all doubles use this for the remainders of integers.
double fmod(double x, double y) {
  if (!IsSmallInteger(x) || !IsSmallInteger(y) || y == 0) return __floe_fmod(x, y);
  return __builtin_copysign((long)x % (long)y, x);
}

double ldexp(double x, int exponent) {
  const union {
    uint64_t bits;
    double value;
  } power = {((uint64_t)exponent + kBias) << kFractionBits};
  const double result = x * power.value;
  const bool is_exact = exponent > -kBias && exponent <= kBias && __builtin_isnormal(result);
  return is_exact ? result : __floe_ldexp(x, exponent);
}
