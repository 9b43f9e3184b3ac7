// The maths functions that take pointers, in terms of the host's, which take only values; and the
// arithmetic of <stdlib.h>.

#include "src/sandbox/libc/libc.h"

// Where a long double is wider than a double, it can cross to the host only in memory. It also
// holds every integer exactly.
#if __LDBL_MANT_DIG__ > __DBL_MANT_DIG__

enum {
#define FLOE_MATHS(name, shape) kRowOf_##name,
#include "src/sandbox/libc/maths.def"
};

static NOINLINE long double Apply(int row, long double x, long double y, long double z) {
  long double operands[] = {x, y, z};
  __floe_long_maths(row, operands);
  return operands[0];
}

typedef long double Real;
#define Unary(name, row) \
  Real name(Real x) { return Apply(row, x, x, x); }
#define Binary(name, row) \
  Real name(Real x, Real y) { return Apply(row, x, y, y); }
#define Ternary(name, row) \
  Real name(Real x, Real y, Real z) { return Apply(row, x, y, z); }
#define Scale(name, row) \
  Real name(Real x, int y) { return Apply(row, x, y, x); }
#define ToInt(name, row) \
  int name(Real x) { return Apply(row, x, x, x); }
#define ToLong(name, row) \
  long name(Real x) { return Apply(row, x, x, x); }
#define ToLongLong(name, row) \
  long long name(Real x) { return Apply(row, x, x, x); }
#define FLOE_MATHS(name, shape) shape(name##l, kRowOf_##name)
#include "src/sandbox/libc/maths.def"

#endif

#define DEFINE_FLOAT_FUNCTIONS(type, suffix)                            \
  type frexp##suffix(type x, int* exponent) {                           \
    const bool is_scaled = x != 0 && __builtin_isfinite(x);             \
    *exponent = is_scaled ? __builtin_ilogb##suffix(x) + 1 : 0;         \
    return __builtin_scalbn##suffix(x, -*exponent);                     \
  }                                                                     \
  type modf##suffix(type x, type* whole) {                              \
    *whole = __builtin_trunc##suffix(x);                                \
    return __builtin_copysign##suffix(x == *whole ? 0 : x - *whole, x); \
  }                                                                     \
  void sincos##suffix(type x, type* sine, type* cosine) {               \
    *sine = __builtin_sin##suffix(x);                                   \
    *cosine = __builtin_cos##suffix(x);                                 \
  }                                                                     \
  type nan##suffix(const char* payload) { return __builtin_nan##suffix(""); }

DEFINE_FLOAT_FUNCTIONS(float, f)
DEFINE_FLOAT_FUNCTIONS(double, )
DEFINE_FLOAT_FUNCTIONS(long double, l)

#define DEFINE_INTEGER_FUNCTIONS(type, prefix)        \
  typedef struct {                                    \
    type quotient, remainder;                         \
  } prefix##div_t;                                    \
  type prefix##abs(type x) { return x < 0 ? -x : x; } \
  prefix##div_t prefix##div(type x, type y) { return (prefix##div_t){x / y, x % y}; }

DEFINE_INTEGER_FUNCTIONS(int, )
DEFINE_INTEGER_FUNCTIONS(long, l)
DEFINE_INTEGER_FUNCTIONS(long long, ll)
