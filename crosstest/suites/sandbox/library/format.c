// printf, with each conversion under every set of flags.
#include "check.h"

#include <float.h>
#include <limits.h>
#include <math.h>

static const long long kIntegers[] = {0, 1, -1, 8, 255, -129, 70000, INT_MIN, LLONG_MAX, LLONG_MIN};
static const double kFloats[] = {0, -0.0, 0.5, -2.5, 1e-5, 999999.5, 1e100, 5e-324, INFINITY, NAN};
static const char* const kShapes[] = {"", "1", "12", ".0", ".3", "12.5", "3.20"};

// Prints a hash of what `conversion` makes of each value, with each set of flags and each shape.
#define TRY(conversion, type, values)                                                      \
  do {                                                                                     \
    uint32_t hash = 0;                                                                     \
    for (size_t i = 0; i < 32 * COUNT(kShapes) * COUNT(values); ++i) {                     \
      char text[200];                                                                      \
      const int size = snprintf(text, sizeof text, Variant(i / COUNT(values), conversion), \
                                (type)values[i % COUNT(values)]);                          \
      hash = Mix(hash, text, size);                                                        \
    }                                                                                      \
    printf("%%%s: %08x\n", conversion, hash);                                              \
  } while (0)

static const char* Variant(size_t index, const char* conversion) {
  static char format[20] = "%";
  char* end = format + 1;
  for (int flag = 0; flag < 5; ++flag) {
    if (index >> flag & 1) *end++ = "-+ #0"[flag];
  }
  strcpy(stpcpy(end, kShapes[index / 32]), conversion);
  return format;
}

static void TryConversions(void) {
  static const char* const kOfInt[] = {"d", "i", "u", "o", "x", "X", "hd", "hhd", "hhu", "hx", "c"};
  static const char* const kOfLong[] = {"ld", "lx", "zu", "td"};
  static const char* const kOfLongLong[] = {"lld", "llu", "llo", "jd"};
  static const char* const kOfDouble[] = {"f", "F", "e", "E", "g", "G", "a", "A", "lf"};
  static const char* const kTexts[] = {"", "text", "a rather longer text", NULL};
  for (size_t k = 0; k < COUNT(kOfInt); ++k) TRY(kOfInt[k], int, kIntegers);
  for (size_t k = 0; k < COUNT(kOfLong); ++k) TRY(kOfLong[k], long, kIntegers);
  for (size_t k = 0; k < COUNT(kOfLongLong); ++k) TRY(kOfLongLong[k], long long, kIntegers);
  for (size_t k = 0; k < COUNT(kOfDouble); ++k) TRY(kOfDouble[k], double, kFloats);
  TRY("Lg", long double, kFloats);
  TRY("La", long double, kFloats);
  TRY("p", void*, kIntegers);
  TRY("s", const char*, kTexts);
}

int main(void) {
  TryConversions();
  int count;
  signed char small_count;
  printf("[%*d] [%*d] [%.*f] [%.*s] 100%%%n%hhn\n", 5, 1, -5, 2, -1, 0.25, 2, "abc", &count,
         &small_count);
  printf("%d %d\n", count, small_count);
  printf("%d %g %lld %Lg %s %g %d %d %d %d %g\n", 1, 2.0, 3LL, 4.0L, "5", 6.0, 7, 8, 9, 10, 11.0);
  printf("%d\n", printf("%2000d|%.1100f|%Lf\n", 1, DBL_TRUE_MIN, LDBL_MAX));

  char text[8], *allocated;
  for (size_t room = 0; room <= sizeof text; ++room) {
    memset(text, '#', sizeof text);
    printf("%d %.8s\n", snprintf(text, room, "%s%4d", "ab", 12), text);
  }
  printf("%d %s\n", sprintf(text, "%c%x", 'q', 0xbeef), text);
  printf("%d ", asprintf(&allocated, "%s, %40d", "allocated", 7));
  puts(allocated);
  errno = ERANGE;
  printf("%m\n");
  return 0;
}
