// The strto and ato functions. The host converts floats, once the guest has found their end.

#include "src/sandbox/libc/numbers.h"

#include "src/sandbox/libc/libc.h"

static NOINLINE size_t CountSpaces(const char* text) {
  size_t count = 0;
  while (IsSpace(text[count])) ++count;
  return count;
}

size_t __floe_read_integer(const char* text, size_t limit, int base, uint64_t max,
                           uint64_t* value) {
  const bool is_negative = *text == '-';
  size_t at = is_negative || *text == '+';
  if ((base == 0 || base == 16) && at + 2 < limit && text[at] == '0' &&
      ToLower(text[at + 1]) == 'x' && DigitValue(text[at + 2]) < 16) {
    at += 2;
    base = 16;
  }
  if (base == 0) base = at < limit && text[at] == '0' ? 8 : 10;

  const size_t first_digit = at;
  uint64_t sum = 0;
  bool overflows = false;
  for (unsigned digit; at < limit && (digit = DigitValue(text[at])) < (unsigned)base; ++at) {
    overflows |= __builtin_mul_overflow(sum, (uint64_t)base, &sum);
    overflows |= __builtin_add_overflow(sum, digit, &sum);
  }
  const bool is_signed = max == INT64_MAX || max == INT32_MAX;
  const uint64_t bound = max + (is_signed && is_negative);
  *value = is_negative ? -sum : sum;
  if (overflows || sum > bound) {
    errno = kRangeError;
    *value = bound;
  }
  return at > first_digit ? at : 0;
}

size_t __floe_read_float(const char* text, size_t limit, void* value, size_t value_size) {
  size_t size = 0;
  for (int before = 'e'; size < limit; before = ToLower(text[size++])) {
    if (size == kMaxFloatText) return __floe_read_long_float(text, limit, value, value_size);
    const char c = text[size];
    const bool is_sign = (c == '+' || c == '-') && (before == 'e' || before == 'p');
    const bool is_in_nan = c == '(' || c == ')' || c == '_';
    if (DigitValue(c) == kMaxBase && c != '.' && !is_sign && !is_in_nan) break;
  }
  return __floe_parse_float(text, size, value, value_size);
}

static NOINLINE uint64_t ToInteger(const char* text, char** end, int base, uint64_t max) {
  if (base < 0 || base == 1 || base > kMaxBase) {
    errno = EINVAL;
    return 0;
  }
  uint64_t value;
  const char* const start = text + CountSpaces(text);
  const size_t size = __floe_read_integer(start, SIZE_MAX, base, max, &value);
  if (end) *end = (char*)(size ? start + size : text);
  return value;
}

static NOINLINE void ToFloat(const char* text, char** end, void* value, size_t value_size) {
  const char* const start = text + CountSpaces(text);
  const size_t size = __floe_read_float(start, SIZE_MAX, value, value_size);
  if (end) *end = (char*)(size ? start + size : text);
}

#define DEFINE_TO_INTEGER(type, name, max)                                                      \
  type name(const char* text, char** end, int base) { return ToInteger(text, end, base, max); } \
  ALIAS(__isoc23_##name, name)

DEFINE_TO_INTEGER(long, strtol, LONG_MAX);
DEFINE_TO_INTEGER(unsigned long, strtoul, ULONG_MAX);
DEFINE_TO_INTEGER(long long, strtoll, LLONG_MAX);
DEFINE_TO_INTEGER(unsigned long long, strtoull, ULLONG_MAX);
ALIAS(strtoimax, strtoll);
ALIAS(strtoumax, strtoull);

#define DEFINE_TO_FLOAT(type, name)           \
  type name(const char* text, char** end) {   \
    type value;                               \
    ToFloat(text, end, &value, sizeof value); \
    return value;                             \
  }

DEFINE_TO_FLOAT(float, strtof)
DEFINE_TO_FLOAT(double, strtod)
DEFINE_TO_FLOAT(long double, strtold)

int atoi(const char* text) { return strtol(text, NULL, 10); }
long atol(const char* text) { return strtol(text, NULL, 10); }
long long atoll(const char* text) { return strtoll(text, NULL, 10); }
double atof(const char* text) { return strtod(text, NULL); }
