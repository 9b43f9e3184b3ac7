// Shortens the text of a float that is too long for the host, without changing its value.
//
// Rounding depends only on how the number compares with the floats and the midpoints between them,
// each of which has fewer than kMaxDigits significant digits. So all the digits past those count
// as one, which says whether any of them is not zero.

#include "src/sandbox/libc/libc.h"
#include "src/sandbox/libc/numbers.h"

enum {
  // The rest is for the sign, the prefix, the point, the last digit and the exponent.
  kMaxDigits = kMaxFloatText - 32,
  kExponentDigits = 6,
  kMaxExponent = 999999,  // Far beyond any float.
  kPayloadDigits = 23,    // A zero, and then 64 bits in octal.
};

static NOINLINE char* PutDigits(char* to, uint64_t value, unsigned base, int count) {
  for (int i = count; i-- > 0; value /= base) to[i] = '0' + value % base;
  return to + count;
}

// The text that is still to be read, and the end of its short form so far.
typedef struct {
  const char* from;
  size_t left;
  char* to;
} Copier;

static NOINLINE int Peek(const Copier* c, size_t offset) {
  return offset < c->left ? ToLower(c->from[offset]) : 0;
}

static void Skip(Copier* c, size_t count) {
  c->from += count;
  c->left -= count;
}

static NOINLINE void Copy(Copier* c, size_t count) {
  memcpy(c->to, c->from, count);
  c->to += count;
  Skip(c, count);
}

static NOINLINE bool StartsDigits(const Copier* c, size_t offset, unsigned base) {
  return DigitValue(Peek(c, offset + (Peek(c, offset) == '.'))) < base;
}

// Writes the significant digits after a point, and returns how far to the right that point belongs.
static int64_t CopyDigits(Copier* c, unsigned base) {
  *c->to++ = '.';
  *c->to++ = '0';
  char* const first = c->to;
  int64_t shift = 1;
  bool is_fraction = false, drops_any = false;
  for (;; Skip(c, 1)) {
    const int digit = Peek(c, 0);
    if (digit == '.' && !is_fraction) {
      is_fraction = true;
    } else if (DigitValue(digit) >= base) {
      break;
    } else if (digit == '0' && c->to == first) {
      shift -= is_fraction;
    } else {
      shift += !is_fraction;
      if (c->to - first < kMaxDigits) {
        *c->to++ = digit;
      } else {
        drops_any |= digit != '0';
      }
    }
  }
  if (drops_any) *c->to++ = '1';
  return shift;
}

// Zero if there is none. It stops growing where no shift could bring it back into range.
static int64_t ReadExponent(Copier* c, int letter) {
  const int sign = Peek(c, 0) == letter ? Peek(c, 1) : 0;
  const size_t first_digit = 1 + (sign == '+' || sign == '-');
  if (!sign || !IsDigit(Peek(c, first_digit))) return 0;
  int64_t value = 0;
  for (Skip(c, first_digit); IsDigit(Peek(c, 0)); Skip(c, 1)) {
    if (value < INT64_MAX / 100) value = value * 10 + (Peek(c, 0) - '0');
  }
  return sign == '-' ? -value : value;
}

static void CopyNumber(Copier* c) {
  const bool is_hex = Peek(c, 0) == '0' && Peek(c, 1) == 'x' && StartsDigits(c, 2, 16);
  if (is_hex) Copy(c, 2);
  const char letter = is_hex ? 'p' : 'e';
  int64_t exponent = CopyDigits(c, is_hex ? 16 : 10) * (is_hex ? 4 : 1);
  exponent += ReadExponent(c, letter);
  *c->to++ = letter;
  *c->to++ = exponent < 0 ? '-' : '+';
  c->to = PutDigits(c->to, MIN(MAX(exponent, -exponent), kMaxExponent), 10, kExponentDigits);
}

// What a NaN has in parentheses is its payload if it is an integer, and is otherwise ignored.
static void CopyPayload(Copier* c) {
  if (Peek(c, 0) != '(') return;
  size_t size = 0;
  while (DigitValue(Peek(c, 1 + size)) < kMaxBase || Peek(c, 1 + size) == '_') ++size;
  if (Peek(c, 1 + size) != ')') return;
  Copy(c, 1);
  uint64_t payload;
  if (__floe_read_integer(c->from, size, 0, UINT64_MAX, &payload) == size) {
    c->to = PutDigits(c->to, payload, 8, kPayloadDigits);
  }
  Skip(c, size);
  Copy(c, 1);
}

size_t __floe_read_long_float(const char* text, size_t limit, void* value, size_t value_size) {
  char brief[kMaxFloatText];
  Copier c = {text, limit, brief};
  Copy(&c, *text == '+' || *text == '-');
  if (StartsDigits(&c, 0, 10)) {
    CopyNumber(&c);
  } else if (Peek(&c, 0) == 'n' && Peek(&c, 1) == 'a' && Peek(&c, 2) == 'n') {
    Copy(&c, 3);
    CopyPayload(&c);
  } else {
    return __floe_parse_float(text, sizeof "-infinity", value, value_size);
  }
  __floe_parse_float(brief, c.to - brief, value, value_size);
  return c.from - text;
}
