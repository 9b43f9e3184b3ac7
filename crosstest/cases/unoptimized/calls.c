// Checks the folded calls of the C library, and that no call is thought to touch less than it does.
#define _GNU_SOURCE
#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define NI __attribute__((noinline))
#define CHECK(condition) \
  if (!(condition)) return __LINE__

static volatile int zero;
static int global, *kept;

// A parameter hides the literal from the front end.
static inline const char *text(const char *literal) { return literal; }
static const char padded[8] = "ab";

// It builds only if the condition folds, to true.
__attribute__((error("a call has not been folded"))) void refuse(void);
#define FOLDS(condition) \
  if (!(condition)) refuse()

NI static int literals(const char *empty, const char *word) {
  FOLDS(strlen(text("four") + 1) == 3 && strlen(text(padded)) == 2 && strlen(padded + 5) == 0);
  FOLDS(strcmp(text("a\xff"), "ab") > 0 && strcmp(text("ab"), "abc") < 0);
  FOLDS(strncmp(text("abc"), "abd", 2) == 0 && strncmp(text("ab"), "abd", 9) < 0);
  FOLDS(memcmp(text("a\0b"), "a\0c", 3) < 0);
  CHECK(memcmp(text(padded), "ab\0\0", 5) == 0);
  CHECK(strcmp(empty, text("")) == 0 && strcmp(text(""), word) < 0 && memcmp(word, "x", 1) < 0);
  const char *path = text("a/b/c");
  FOLDS(strchr(path, '/') == path + 1 && strrchr(path, '/' + 256) == path + 3);
  FOLDS(strchr(path, 0) == path + 5 && !strchr(path, 'z') && !memchr(path, 'c', 4));
  char buffer[8] = "-------";
  CHECK(stpcpy(buffer, text("abc")) == buffer + 3 && buffer[3] == 0 && buffer[4] == '-');
  CHECK(abs(zero - 3) == 3 && llabs(zero - (1LL << 40)) == 1LL << 40 && pow(zero + 3, 2) == 9);
  return 0;
}

NI static int compared_before_a_write(char *a, const char *b) {
  const int order = memcmp(a, b, 7);
  a[6] = '!';
  return (order == 0) + 2 * (memcmp(a, b, 7) == 0);
}

NI static int errors(void) {
  errno = 0;
  kept = malloc(SIZE_MAX - 64 - zero);
  CHECK(kept == NULL && errno == ENOMEM);
  errno = 0;
  const double root = sqrt(zero - 1);
  CHECK(errno == EDOM && root != root);
  return 0;
}

// ----- What bodies tell their callers -----

NI static int get(const int *p) { return *p; }
NI static int get_global(void) { return global; }
NI static void keep(int *p) { kept = p; }
NI static void bump(void) { ++*kept; }
NI static int *same(int *p) { return p; }
NI static void set_either(int *p, int *q, int which) { *(which ? p : q) = 7; }
NI static void set_inner(int **p) { **p = 8; }
NI static void set_by_number(uintptr_t p) { *(int *)(p + zero) = 9; }
NI static void rotate(int *p, int *q, int *r, int turns) {
  for (int *first; turns-- > 0; r = first) first = p, p = q, q = r;
  *p = 10;
}

NI static int bodies(void) {
  int unseen = 0;
  FOLDS(get(&unseen) == get(&unseen) && unseen == 0);
  int a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, *inner = &d;
  CHECK(get(&a) == 1);
  a = 2;
  CHECK(get(&a) == 2);
  set_either(&a, &b, zero);
  CHECK(a == 2 && b == 7);
  rotate(&a, &a, &b, 2 + zero);
  CHECK(a == 2 && b == 10);
  keep(&c);
  bump();
  set_inner(&inner);
  *same(&e) = 0;
  set_by_number((uintptr_t)&f);
  CHECK(c == 4 && d == 8 && e == 0 && f == 9);
  global = 1;
  const int before = get_global();
  global = 2;
  CHECK(before == 1 && get_global() == 2);
  return 0;
}

// Another definition may replace it, so only its attribute speaks for it.
__attribute__((weak, const)) int square(int x) { return x * x; }
NI static void declared_constant(int x) {
  const int before = square(x);
  global = before;
  FOLDS(square(x) == before);
}

struct row {
  int cells[20];
};
NI static void number(struct row *row, int first) {
  for (int i = 0; i < 20; ++i) row->cells[i] = first + i;
}

// Each copy is still needed when the next turn writes its original.
NI static int copies(int turns) {
  struct row now, before, moved;
  int sum = 0;
  number(&before, 0);
  for (int i = 1; i <= turns; ++i) {
    number(&now, i);
    sum += get(&before.cells[1]);
    moved = now;
    before = moved;
  }
  return sum;
}

NI static int shortens(char *word) {
  int turns = 0;
  for (size_t i = 0; i < strlen(word); ++i, ++turns) word[6 - i] = 0;
  return turns;
}

NI static int restricted_and_kept(int *restrict p) {
  keep(p);
  *p = 1;
  bump();
  return *p;
}

int main(void) {
  char a[] = "letters", b[] = "letters";
  int line = literals(a + 7, b);
  if (line == 0) line = errors();
  if (line == 0) line = bodies();
  declared_constant(zero);
  CHECK(compared_before_a_write(a, b) == 1 && restricted_and_kept(&global) == 2);
  CHECK(copies(3 + zero) == 6 && shortens(b) == 4);
  return line;
}
