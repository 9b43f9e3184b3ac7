// A rewritten loop must touch nothing that the original leaves alone. Each array here ends at a page
// that can't be read, or lies in one that can't be written.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define LOOP __attribute__((noinline)) static
#define CHECK(condition) \
  if (!(condition)) return __LINE__

LOOP void Clamp(int *a, int n) {
  for (int i = 0; i < n; ++i) {
    if (a[i] > 100) a[i] = 100;
  }
}

LOOP int SumChosen(const int *chosen, const int *values, int n) {
  int sum = 0;
  for (int i = 0; i < n; ++i) {
    if (chosen[i]) sum += values[i];
  }
  return sum;
}

LOOP int SumEvens(const int *a, int n) {
  int sum = 0;
  for (int i = 0; i < n; ++i) sum += (a[2 * i] << 1 | 1) - (a[2 * i] >> 4);
  return sum;
}

LOOP int SumChecked(const int *a, size_t size, const int *factor, size_t n) {
  int sum = 0;
  for (size_t i = 0; i < n; ++i) {
    if (i >= size) return ~sum;
    sum += a[i] + *factor;
  }
  return sum;
}

// A store lowers the bound, so the turn after the last whole one doesn't reach its load.
LOOP int SumEvensUntilCut(const int *a, int *marks, const int *bound, int n) {
  int sum = 0;
  for (int i = 0; i < n; ++i) {
    marks[i] = i;
    if (i >= *bound) break;
    sum += (a[2 * i] << 1 | 1) - (a[2 * i] >> 4);
  }
  return sum;
}

LOOP void CountLarge(int *count, const short *a, int n) {
  for (int i = 0; i < n; ++i) {
    if (a[i] > 100) ++*count;
  }
}

LOOP void Highest(int *highest, const short *a, int n) {
  for (int i = 0; i < n; ++i) {
    if (a[i] > *highest) *highest = a[i];
  }
}

LOOP void AddUntilZero(int *total, const short *a) {
  for (; *a != 0; ++a) *total += *a;
}

// The last store gives the memory its type, and its value.
LOOP void StoreTwoTypes(int *one, float *each, int n) {
  for (int i = 0; i < n; ++i) {
    *one = i;
    each[i] = 1;
  }
}

// The length changes as the loop runs.
LOOP size_t CutAtSpace(char *text) {
  size_t i = 0;
  for (; i < strlen(text); ++i) {
    if (text[i + 1] == ' ') text[i + 1] = 0;
  }
  return i;
}

LOOP size_t SumLengths(const char *text, const int *chosen, int n) {
  size_t sum = 0;
  for (int i = 0; i < n; ++i) {
    if (chosen[i]) sum += strlen(text);
  }
  return sum;
}

LOOP float Dot(const float *a, const float *b, int n) {
#pragma clang fp reassociate(on)
  float sum = 2;
  for (int i = 0; i < n; ++i) sum += a[i] * b[i];
  return sum;
}

LOOP float SumInOrder(const float *a, int n) {
  float sum = 0x1p24F;
  for (int i = 0; i < n; ++i) sum += a[i];
  return sum;
}

int main(void) {
  const size_t page = sysconf(_SC_PAGESIZE);
  char *pages = mmap(NULL, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(pages != MAP_FAILED);
  int *volatile read_only = (int *)pages, *volatile end = (int *)(pages + 2 * page);
  for (int i = 1; i <= 200; ++i) end[-i] = 1;
  *read_only = 50;
  CHECK(mprotect(read_only, page, PROT_READ) == 0 && mprotect(end, page, PROT_NONE) == 0);

  static int chosen[100];
  static short small[100];
  static float ones[100];
  float *volatile retyped = malloc(100 * sizeof(float));
  for (int n = 1; n < 80; ++n) {
    chosen[n - 1] = small[n - 1] = ones[n - 1] = 1;
    Clamp(read_only, n);
    CHECK(SumChosen(chosen, end - n, 100) == n);
    CHECK(SumEvens(end - (2 * n - 1), n) == 3 * n);
    int marks[100];
    marks[n] = 100;
    CHECK(SumEvensUntilCut(end - (2 * n - 1), marks, marks + n, n + 1) == 3 * n);
    CHECK(SumChecked(end - n, n, chosen, 100) == ~(2 * n));
    CHECK(SumChecked(end, 0, end, n) == ~0);
    CHECK(SumLengths((const char *)end, chosen + n, 100 - n) == 0);
    CountLarge(end, small, n);
    Highest(read_only, small, n);
    AddUntilZero(end, small + n);
    int total = 3;
    AddUntilZero(&total, small);
    CHECK(total == 3 + n);
    StoreTwoTypes((int *)retyped + n - 1, retyped, n);
    CHECK(retyped[n - 1] == 1);
    CHECK(Dot(ones, ones, n) == 2 + n);
    CHECK(SumInOrder(ones, n) == 0x1p24F);
  }
  free(retyped);
  char words[] = "two words";
  CHECK(CutAtSpace(words) == 3);
  return 0;
}
