// The memory and string functions, at every alignment and across the ends of pages.
#include "check.h"

enum { kPage = 4096, kRounds = 4000, kWindow = 1400 };

static _Alignas(kPage) char pages[4 * kPage];
static char *a, *b;
static size_t n;
static int c;

static char Letter(void) {
  return "aab\x80\xff"
         "A,"[Below(Below(4) ? 2 : 7)];
}

// Two strings that mostly agree, each near the end of a page.
static void Shuffle(void) {
  const size_t longest = Below(8) ? 70 : 600;
  a = pages + kPage - Below(longest);
  b = pages + 3 * kPage - Below(longest);
  const size_t length = Below(longest);
  for (size_t i = 0; i < longest; ++i) a[i] = b[i] = Letter();
  a[length] = b[Below(2) ? length : Below(longest)] = '\0';
  if (Below(2) && *b) b[Below(strlen(b))] = Letter();
  n = Below(longest);
  c = Below(8) ? Letter() : Below(2) * 0x100;
}

static long Offset(const void* at) { return at ? (const char*)at - pages : -1; }
static long Sign(int order) { return (order > 0) - (order < 0); }
static const char* Tail(void) { return b + strlen(b) - strnlen(b, n % 6); }

static long Tokens(void) {
  long sum = 0;
  for (char* token = strtok(a, Tail()); token; token = strtok(NULL, ",b")) sum += Offset(token);
  return sum;
}

static long Duplicate(char* copy) {
  strcpy(a, copy);
  free(copy);
  return 0;
}

#define TRY(expression)                                      \
  do {                                                       \
    uint32_t hash = 0;                                       \
    for (int round = 0; round < kRounds; ++round) {          \
      Shuffle();                                             \
      hash = Mix(hash, &(long){expression}, sizeof(long));   \
      if (round % 8 == 0) hash = Mix(hash, a - 40, kWindow); \
    }                                                        \
    printf("%s: %08x\n", #expression, hash);                 \
  } while (0)

static void MoveMegabytes(void) {
  enum { kSize = 3 << 20 };
  char* const data = malloc(kSize);
  for (int i = 0; i < kSize; ++i) data[i] = i % 251;
  memmove(data + 1001, data, kSize - 2000);
  memmove(data + 3, data + 77, kSize - 100);
  memset(data + 9, 5, kSize / 2);
  printf("megabytes: %08x\n", Mix(0, data, kSize));
  free(data);
}

int main(void) {
  TRY(Offset(memcpy(a, b, n)));
  TRY(Offset(mempcpy(a, b, n)));
  TRY(Offset(memmove(a, a + Below(80) - 40, n)));
  TRY(Offset(memset(a, c, n)));
  TRY(Sign(memcmp(a, b, n)));
  TRY(bcmp(a, b, n) != 0);
  TRY(Offset(memchr(a, c, n)));
  TRY(Offset(memrchr(a, c, n)));
  TRY(Offset(memmem(a, n, Tail(), strlen(Tail()))));
  TRY(strlen(a));
  TRY(strnlen(a, n));
  TRY(Sign(strcmp(a, b)));
  TRY(Sign(strcoll(a, b)));
  TRY(Sign(strncmp(a, b, n)));
  TRY(Sign(strcasecmp(a, b)));
  TRY(Sign(strncasecmp(a, b, n)));
  TRY(Offset(strchr(a, c)));
  TRY(Offset(strchrnul(a, c)));
  TRY(Offset(strrchr(a, c)));
  TRY(Offset(strstr(a, Tail())));
  TRY(strspn(a, Tail()));
  TRY(strcspn(a, Tail()));
  TRY(Offset(strpbrk(a, Tail())));
  TRY(Offset(strcpy(a, b)));
  TRY(Offset(stpcpy(a, b)));
  TRY(Offset(strncpy(a, b, n)));
  TRY(Offset(strcat(a, b)));
  TRY(Offset(strncat(a, b, n)));
  TRY(Duplicate(strdup(b)));
  TRY(Duplicate(strndup(b, n)));
  TRY(Tokens());
  TRY(Offset(strsep(&b, ",")) + Offset(b));
  MoveMegabytes();
  return 0;
}
