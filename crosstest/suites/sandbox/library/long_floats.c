// strtod and its kin, on text of any length.
#include "check.h"

// Each text is `before`, many copies of `filler`, and `after`.
static const struct {
  const char* before;
  char filler;
  const char* after;
} kTexts[] = {
    {"", '0', "1.5"},
    {"-", '0', ""},
    {"+.", '0', "e5"},
    {"", '9', ""},
    {"1", '0', "e-%d"},
    {"0.", '0', "125E+%d"},
    {"0.", '0', "1"},
    {"0.", '3', "e"},
    {"1.", '7', "e+x"},
    {"12.5", '0', ".5"},
    {"1e", '0', "3"},
    {"1e", '9', ""},
    {"1e-", '9', ""},
    {"0e", '9', ""},
    // Midpoints between floats of each type, and then the least bit more.
    {"16777217.", '0', ""},
    {"16777217.", '0', "1"},
    {"9007199254740993.", '0', ""},
    {"9007199254740993.", '0', "1"},
    {"18446744073709551617.", '0', ""},
    {"18446744073709551617.", '0', "1"},
    {"9007199254740994.", '9', ""},
    {"0x", '0', "1.8p1"},
    {"-0X1.00000000000008", '0', "1P-3"},
    {"0x.", '0', "Ap%d"},
    {"0x", 'f', ""},
    {"0x", 'z', ""},
    {"0x.", '.', ""},
    {"1.5", 'z', ""},
    {"", '.', ""},
    {"-", 'e', ""},
    {"-INFINITY", 'y', ""},
    {"inf", 'i', ""},
    {"nan", 'n', ""},
    {"nan(", 'z', ""},
    {"-nan(", '_', ")"},
    {"NaN(", '0', "17)"},
    {"nan(0x", '0', "abc)1"},
};

static void Convert(const char* text) {
  char* end;
  errno = 0;
  const float single = strtof(text, &end);
  printf("%a/%td/%d ", single, end - text, errno);
  errno = 0;
  const double number = strtod(text, &end);
  printf("%a/%08x/%td/%d ", number, Mix(0, &number, sizeof number), end - text, errno);
  errno = 0;
  const long double extended = strtold(text, &end);
  printf("%La/%td/%d\n", extended, end - text, errno);
}

int main(void) {
  static char text[(1 << 20) + 200];
  static const int kCounts[] = {11990, 12000, 12010, (1 << 20) + 1};
  for (size_t i = 0; i < COUNT(kTexts); ++i) {
    for (size_t j = 0; j < COUNT(kCounts); ++j) {
      if (kCounts[j] > 1 << 20 && i >= 6) continue;
      char* const filler = text + strlen(strcpy(text, kTexts[i].before));
      memset(filler, kTexts[i].filler, kCounts[j]);
      sprintf(filler + kCounts[j], kTexts[i].after, kCounts[j]);
      printf("%s %c %d: ", kTexts[i].before, kTexts[i].filler, kCounts[j]);
      Convert(text);
    }
  }

  // A field's width ends the number.
  memset(text, '0', 20000);
  strcpy(text + 20000, "12345");
  double number = 0;
  int rest = 0;
  const int count = sscanf(text, "%20002lf%d", &number, &rest);
  printf("%d %g %d\n", count, number, rest);
  return 0;
}
