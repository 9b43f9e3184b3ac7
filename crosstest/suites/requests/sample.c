// A little of all that clang's flags act on. It returns 0.
#include <stdarg.h>
#include <string.h>

typedef struct {
  long words[8];
} Block;
typedef struct __attribute__((packed)) {
  char tag;
  int value;
} Packed;
enum Colour { kRed, kGreen } colour;

Block from, to;
Packed packed;
char large[100000];
int tentative;
_Thread_local int own;
size_t (*volatile measure)(const char*) = strlen;

#define APART __attribute__((noinline))

APART void copy(Block* a, const Block* b) { *a = *b; }
APART int unpack(const Packed* p) { return p->value; }
APART size_t forward(const char* text) { return strlen(text); }
APART int load_then_test(const int* p) { return *p + (p ? 0 : 4321); }
APART void check(int holds) {
  if (!holds) __builtin_trap();
}

APART int sum(int count, ...) {
  va_list rest;
  va_start(rest, count);
  int total = 0;
  while (count-- > 0) total += va_arg(rest, int);
  va_end(rest);
  return total;
}

APART void choose(int key, volatile int* out) {
  switch (key) {
    case 0: *out = 3;
    case 1: *out += 5;
    case 2: *out *= 7;
    case 3: *out -= 11;
    case 4: *out ^= 13;
    case 5: *out += 1;
  }
}

APART int crowd(volatile int* v) {
  const int a = v[0], b = v[1], c = v[2], d = v[3], e = v[4], f = v[5], g = v[6], h = v[7];
  check(1 + *v);
  return (a * b + c * d) ^ (e * f + g * h);
}

#ifndef NO_FLOATS
APART double blend(double a, double b, double c) { return a * b + c / 3 + __builtin_sqrt(a); }
#endif

int main(void) {
  char text[5000] = "text";
  int cells[8] = {0};
  copy(&to, &from);
  choose(5, &own);
  large[own] = forward(text) + measure(text);
  return unpack(&packed) + sum(2, large[1], -8) + crowd(cells) + tentative + colour;
}
