// The strto functions and scanf.
#include "check.h"

#include <inttypes.h>

static const char* const kTexts[] = {"",
                                     " ",
                                     "-",
                                     "+7",
                                     " \t\n-12x",
                                     "0",
                                     "0x",
                                     "0xg",
                                     "0X1f",
                                     "-0x10",
                                     "017",
                                     "08",
                                     "zz",
                                     "- 1",
                                     "2147483647",
                                     "2147483648",
                                     "-2147483648",
                                     "-2147483649",
                                     "4294967295",
                                     "4294967296",
                                     "-4294967296",
                                     "9223372036854775807",
                                     "9223372036854775808",
                                     "-9223372036854775808",
                                     "-9223372036854775809",
                                     "18446744073709551615",
                                     "18446744073709551616",
                                     "-18446744073709551616",
                                     "1.5",
                                     ".5e1",
                                     "5.e-1+3",
                                     "1e",
                                     "1e+",
                                     ".",
                                     "0x1.8p-1",
                                     "1e400",
                                     "-1e-400",
                                     "1e39",
                                     "4.9e-324",
                                     "inf",
                                     "-Infinity",
                                     "infinite",
                                     "nan",
                                     "NAN(abc_1)x",
                                     "0.1000000000000000055511151231257827",
                                     "1,5",
                                     "\xb1"};

#define SHOW(format, call)                                        \
  do {                                                            \
    char* end;                                                    \
    errno = 0;                                                    \
    const __auto_type value = call;                               \
    printf(" " format "/%d/%d", value, (int)(end - text), errno); \
  } while (0)

static void Convert(const char* text) {
  static const int kBases[] = {0, 2, 10, 16, 36};
  printf("'%s':", text);
  for (size_t i = 0; i < COUNT(kBases); ++i) {
    SHOW("%ld", strtol(text, &end, kBases[i]));
    SHOW("%lu", strtoul(text, &end, kBases[i]));
    SHOW("%lld", strtoll(text, &end, kBases[i]));
    SHOW("%ju", strtoumax(text, &end, kBases[i]));
  }
  SHOW("%a", strtof(text, &end));
  SHOW("%a", strtod(text, &end));
  SHOW("%La", strtold(text, &end));
  printf(" %d %lld %g\n", atoi(text), atoll(text), atof(text));
}

// Shows the bytes of up to four results, whatever their types.
static void Scan(const char* text, const char* format) {
  _Alignas(16) char results[4][32] = {0};
  const int count = sscanf(text, format, results[0], results[1], results[2], results[3]);
  printf("'%s' as '%s': %d, %08x\n", text, format, count, Mix(0, results, sizeof results));
}

int main(void) {
  for (size_t i = 0; i < COUNT(kTexts); ++i) Convert(kTexts[i]);
  Scan("12 -3 0x1f 017", "%d %hhd%i %i");
  Scan("123456", "%2d%3hd%lld%n");
  Scan("ff 77 -1 0x10", "%x %o %lu %p");
  Scan("1.5e3,2.25;-inf", "%f,%lg;%le");
  Scan("1.2345", "%4lf%d");
  Scan("  one two", "%s%c%2c");
  Scan("abcdef", "%3s%*c%s");
  Scan("key-1]=a b\nrest", "%[]a-z0-9-]=%[^\n]%n");
  Scan("5 % 6", "%d %% %d");
  Scan("5;6", "%d,%d");
  Scan("x", "%d");
  Scan("", "%d");
  Scan("  ", "%s");
  Scan("", "x%d");
  Scan("1", "%d %d");
  return 0;
}
