// ctype, the locale, sorting, rand and maths.
#include "check.h"

#include <ctype.h>
#include <locale.h>
#include <math.h>

// The parentheses call the function, and without them the header looks in a table.
#define CLASSIFY(name)                                                  \
  do {                                                                  \
    uint32_t hash = 0;                                                  \
    int (*volatile function)(int) = name;                               \
    for (int c = -128; c < 256; ++c) {                                  \
      hash = Mix(hash, (int[]){name(c), function(c)}, 2 * sizeof(int)); \
    }                                                                   \
    printf("%s: %08x\n", #name, hash);                                  \
  } while (0)

static void Classify(void) {
  CLASSIFY(isalnum);
  CLASSIFY(isalpha);
  CLASSIFY(isblank);
  CLASSIFY(iscntrl);
  CLASSIFY(isdigit);
  CLASSIFY(isgraph);
  CLASSIFY(islower);
  CLASSIFY(isprint);
  CLASSIFY(ispunct);
  CLASSIFY(isspace);
  CLASSIFY(isupper);
  CLASSIFY(isxdigit);
  CLASSIFY(tolower);
  CLASSIFY(toupper);
  const struct lconv* const locale = localeconv();
  printf("%s '%s' '%s' '%s' %d\n", setlocale(LC_ALL, "C"), locale->decimal_point,
         locale->thousands_sep, locale->negative_sign, locale->int_n_sign_posn);
}

static int ByFirstByte(const void* a, const void* b) { return *(uint8_t*)a - *(uint8_t*)b; }

static int Directed(const void* a, const void* b, void* direction) {
  return *(int*)direction * ByFirstByte(a, b);
}

// Many elements are equal, so the order of those counts too.
static void Sort(size_t size, size_t count) {
  uint8_t* const data = malloc(size * count + 1);
  for (size_t i = 0; i < size * count; ++i) data[i] = Below(40);
  qsort_r(data, count, size, Directed, &(int){-1});
  printf("%zu of %zu bytes: %08x", count, size, Mix(0, data, size * count));
  qsort(data, count, size, ByFirstByte);
  const uint8_t* const found = bsearch(&(uint8_t){7}, data, count, size, ByFirstByte);
  printf(" %08x %td\n", Mix(0, data, size * count), found ? found - data : -1);
  free(data);
}

// In the sandbox, this leaves too little memory for a merge sort.
static void SortWithoutMemory(void) {
  enum { kSize = 1 << 16, kCount = 380 };
  uint8_t* const data = calloc(kCount, kSize);
  for (size_t i = 0; i < kCount; ++i) data[i * kSize] = data[(i + 1) * kSize - 1] = Below(256);
  qsort(data, kCount, kSize, ByFirstByte);
  for (size_t i = 0; i < kCount; ++i) printf("%x%x", data[i * kSize], data[(i + 1) * kSize - 1]);
  printf("\n");
  free(data);
}

#define SHOW(call)                                          \
  do {                                                      \
    errno = 0;                                              \
    const long double result = call;                        \
    printf(" %La/%d", isnan(result) ? NAN : result, errno); \
  } while (0)

#define SHOW_ALL(name, ...)   \
  SHOW(name##f(__VA_ARGS__)); \
  SHOW(name(__VA_ARGS__));    \
  SHOW(name##l(__VA_ARGS__))

static void Calculate(double x) {
  int exponent;
  double whole, sine, cosine;
  printf("%g:", x);
  SHOW_ALL(sin, x);
  SHOW_ALL(acos, x);
  SHOW_ALL(exp, x);
  SHOW_ALL(log, x);
  SHOW_ALL(sqrt, x);
  SHOW_ALL(cbrt, x);
  SHOW_ALL(lgamma, x);
  SHOW_ALL(round, x);
  SHOW_ALL(pow, x, 2.5);
  SHOW_ALL(fmod, 7, x);
  SHOW_ALL(fmod, x, -3);
  SHOW_ALL(ldexp, x, -1022);
  SHOW_ALL(hypot, 3, x);
  SHOW_ALL(fma, x, x, 1);
  SHOW_ALL(ldexp, x, 1000);
  SHOW_ALL(frexp, x, &exponent);
  SHOW(exponent);
  SHOW(modf(x, &whole));
  SHOW(whole);
  if (fabs(x) < 1e6) SHOW(lround(x) + llrint(x));
  sincos(x, &sine, &cosine);
  SHOW(sine + cosine);
  printf("\n");
}

int main(void) {
  Classify();
  for (size_t size = 1; size <= 12; ++size) Sort(size, size * size * 3 - 3);
  SortWithoutMemory();
  for (unsigned seed = 0; seed < 5; ++seed) {
    for (int i = 0; i < 40; ++i) printf("%d ", rand() % 1000);
    printf("%ld\n", random());
    srand(seed * 1000000007);
  }
  static volatile double values[] = {0, -0.0, 0.75, -3, 1e3, -2.5e300, 5e-324, INFINITY, NAN};
  for (size_t i = 0; i < COUNT(values); ++i) Calculate(values[i]);
  printf("%d %d %ld %lld %lld\n", abs(-3), div(-7, 2).rem, ldiv(7, -2).quot, llabs(-(1LL << 40)),
         lldiv(1LL << 40, 1000).rem);
  return 0;
}
