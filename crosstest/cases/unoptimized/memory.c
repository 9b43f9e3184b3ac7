// Checks that the optimiser keeps what memory holds, however it is named, copied or shared.
#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define NI __attribute__((noinline))
#define AI static inline __attribute__((always_inline))
#define CHECK(condition) \
  if (!(condition)) return __LINE__

static volatile int zero;
static int global, *kept;
NI static void keep(int *p) { kept = p; }
NI static void bump(void) { ++*kept; }

// ----- Aliasing -----

NI static int two_pointers(int *p, int *q) {
  *p = 1;
  *q = 2;
  return *p;
}
NI static int pointer_and_global(int *p) {
  global = 1;
  *p = 2;
  return global;
}
NI static int based_on_restrict(int *restrict p, int which) {
  int other = 0;
  int *q = which ? p : &other;
  *p = 1;
  *q = 2;
  return *p;
}
NI static int variable_index(int i) {
  int items[4] = {1, 2, 3, 4};
  items[i] = 9;
  return items[2];
}
NI static int escapes_later(int turns) {
  int local = 1, sum = 0;
  keep(&global);
  for (int i = 0; i < turns; ++i) {
    local = 10;
    bump();
    sum += local;
    keep(&local);
  }
  return sum;
}
NI static int through_integer(void) {
  int local = 1;
  *(int *)((uintptr_t)&local + zero) = 2;
  return local;
}
NI static int written_on_one_path(int *p, int *q, int writes) {
  const int before = *p;
  if (writes) *q = 5;
  return before * 10 + *p;
}

// The last store leaves the same bytes, but of another type.
NI static long long retyped(long long *p, double *q) {
  *p = 1;
  *q = 2;
  long long bits;
  memcpy(&bits, p, sizeof bits);
  *p = bits;
  return *p;
}

// ----- Parts of values -----

union Word {
  uint64_t whole;
  uint32_t halves[2];
  uint16_t quarters[4];
  uint8_t bytes[8];
  float floats[2];
};
NI static uint64_t mixed_widths(uint64_t whole) {
  union Word word = {whole};
  word.bytes[1] = word.bytes[7];
  word.quarters[1] ^= 0xffff;
  word.floats[1] = 1.0f;
  return word.whole;
}
NI static unsigned narrow_from_wide(union Word *word) {
  word->whole = 0x8877665544332211;
  word->bytes[3] = 0;
  return word->quarters[1] + word->bytes[6];
}
NI static int partly_filled(unsigned char *bytes, size_t count) {
  memset(bytes, 0x81, 8);
  memset(bytes + 2, 3, count);
  return bytes[1] + bytes[2] + bytes[7];
}

struct Record {
  char tag;
  short count;
  float weight;
  char name[11];
  double total;
};
AI struct Record renamed(struct Record record) {
  record.name[10] = record.tag++;
  return record;
}
NI static void copy_records(struct Record *out, const struct Record *in) {
  struct Record first = *in, second;
  memset(&second, 1, sizeof second);
  second.weight = first.weight;
  first.count = second.count;
  out[0] = renamed(first);
  out[1] = second;
}

NI static uint64_t slide(uint64_t whole) {
  union Word word = {whole};
  memmove(word.bytes + 1, word.bytes, 6);
  memmove(word.bytes, word.bytes + 3, 4);
  return word.whole;
}
NI static void slide_in_place(char *text) {
  memmove(text + 1, text, 4);
  memmove(text, text + 2, 3);
}

// ----- Arguments by value -----

struct Large {
  int items[20];
};
static struct Large large;
AI int changes_both(struct Large copy) {
  large.items[3] = 50;
  copy.items[4] += 100;
  return copy.items[3] + copy.items[4 + zero];
}
NI static int by_value(void) {
  large.items[3] = 3;
  large.items[4] = 4;
  const int first = changes_both(large);
  return first * 1000 + changes_both(large);
}

// ----- Second returns -----

static jmp_buf there;
NI static void leave(void) { longjmp(there, 1); }
static void count_and_leave(volatile int *count) {
  if (++*count < 3) leave();
}
NI static int volatile_after_longjmp(void) {
  volatile int count = 0;
  const int unchanged = 40 + zero;
  setjmp(there);
  count_and_leave(&count);
  return unchanged + count;
}

// ----- Frames -----

NI static void fill(int *items, int first) {
  for (int i = 0; i < 8; ++i) items[i] = first + i;
}
NI static int last_of(const int *items) { return items[7]; }
AI int scoped(int first, const int *outer) {
  int items[8];
  fill(items, first);
  return last_of(items) + last_of(outer);
}
NI static int shared_slots(int turns) {
  int outer[8], sum = 0;
  fill(outer, 0);
  for (int i = 0; i < turns; ++i) {
    int inner[8];
    fill(inner, 100);
    if (i == 1) continue;
    sum += scoped(10, inner) + scoped(20, outer) + inner[0];
  }
  return sum + scoped(30, outer);
}
NI static int outlives_original(int which) {
  struct {
    int items[80];
  } copy;
  {
    __typeof__(copy) first, second, *both[] = {&first, &second};
    first.items[3] = 5;
    second.items[3] = 7;
    copy = *both[which];
  }
  return copy.items[3];
}
// The last call can't be a jump, since it reads this frame.
NI static int reads_kept(void) {
  int items[8];
  fill(items, 70);
  return last_of(kept) + last_of(items);
}
NI static int lends_frame(void) {
  int items[8];
  fill(items, 1);
  keep(items);
  return reads_kept();
}
AI void *own_return_address(void) { return __builtin_return_address(0); }
NI static int has_one_frame(void) { return own_return_address() == __builtin_return_address(0); }

int main(void) {
  int x = 1, y = 1;
  CHECK(two_pointers(&x, &x) == 2 && two_pointers(&x, &y) == 1);
  CHECK(pointer_and_global(&global) == 2 && pointer_and_global(&x) == 1);
  CHECK(based_on_restrict(&x, 1) == 2 && based_on_restrict(&x, 0) == 1);
  CHECK(variable_index(2) == 9 && variable_index(3) == 3);
  CHECK(escapes_later(3) == 32);
  CHECK(through_integer() == 2);
  CHECK(written_on_one_path(&x, &x, 0) == 11 && written_on_one_path(&x, &x, 1) == 15);
  void *untyped = malloc(8);
  CHECK(retyped(untyped, untyped) == 0x4000000000000000);

  union Word word;
  CHECK(mixed_widths(0x8877665544332211) == 0x3f800000bbcc8811);
  CHECK(narrow_from_wide(&word) == 0x33 + 0x77);
  CHECK(partly_filled(word.bytes, 0) == 3 * 0x81 && partly_filled(word.bytes, 6) == 0x81 + 6);

  const struct Record record = {'a', 2, 1.5f, "0123456789", 2.25};
  struct Record out[2];
  copy_records(out, &record);
  CHECK(out[0].tag == 'b' && out[0].count == 0x101 && out[0].total == 2.25);
  CHECK(memcmp(out[0].name, "0123456789a", 11) == 0);
  CHECK(out[1].tag == 1 && out[1].weight == 1.5f && out[1].name[10] == 1);

  char text[] = "abcdef";
  slide_in_place(text);
  CHECK(strcmp(text, "bcdcdf") == 0);
  CHECK(slide(0x8877665544332211) == 0x8866554466554433);
  CHECK(by_value() == 107154 && large.items[4] == 4);

  CHECK(volatile_after_longjmp() == 43);
  CHECK(shared_slots(3) == 2 * (124 + 34 + 100) + 44);
  CHECK(outlives_original(0) == 5 && outlives_original(1) == 7);
  CHECK(lends_frame() == 85);
  CHECK(has_one_frame());
  return 0;
}
