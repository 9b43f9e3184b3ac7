// What every generated program starts with. It is both C and C++.
#include <setjmp.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define NOINLINE __attribute__((noinline))
#define ALWAYS_INLINE inline __attribute__((always_inline))
// Its body says nothing of what it does, since the linker may replace it.
#define OPAQUE __attribute__((weak))

static uint64_t hash;

// Adds to what the case prints.
static NOINLINE void mix(uint64_t value) {
  hash = (hash ^ value) * 0x100000001b3;
  hash ^= hash >> 31;
}

// The signs and payloads of NaNs are not specified.
static void mix_float(double value) {
  uint64_t bits = 1;
  if (value == value) memcpy(&bits, &value, sizeof bits);
  mix(bits);
}

OPAQUE void mix_bytes(const void* start, size_t size) {
  for (size_t i = 0; i < size; ++i) mix(((const unsigned char*)start)[i]);
}

OPAQUE uint64_t hidden(uint64_t value) { return value; }

// Half of the bytes are those at which integers wrap.
OPAQUE void fill(void* start, size_t size, uint32_t state) {
  static const unsigned char kEdges[] = {0, 0, 0, 0, 1, 0x7f, 0x80, 0xff};
  for (size_t i = 0; i < size; ++i) {
    state = state * 1664525 + 1013904223;
    ((unsigned char*)start)[i] = state >> 31 ? kEdges[state >> 28 & 7] : state >> 16;
  }
}

// The last bytes before an unmapped page, in one of four regions.
OPAQUE void* region(int index, size_t size) {
  enum { kHalf = 1 << 16 };
  static char* ends[4];
  if (ends[index] == NULL) {
    char* start = (char*)mmap(NULL, 2 * kHalf, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(start, kHalf, PROT_READ | PROT_WRITE);
    ends[index] = start + kHalf;
  }
  return ends[index] - size;
}

// A byte whose address has escaped, if any.
unsigned char* escaped;
OPAQUE void escape(void* address) { escaped = (unsigned char*)address; }
static ALWAYS_INLINE void poke_here(void) {
  if (escaped) *escaped += 3;
}
OPAQUE void poke(void) { poke_here(); }
OPAQUE __attribute__((pure)) int peek(void) { return escaped ? *escaped : 0; }

// How many more recursive calls there may be.
static int fuel;

static jmp_buf* landing;
static void jump_here(int value) { longjmp(*landing, value); }
OPAQUE void jump(int value) { jump_here(value); }

#ifdef __cplusplus
// Changes a variable as its scope ends.
template <typename T>
struct Guard {
  ~Guard() { mix(*variable ^= step); }
  T* variable;
  T step;
};

// Records its copies and its end.
struct Tracked {
  Tracked(int number) : number(number) {}
  Tracked(const Tracked& other) : number(other.number ^ 1) { mix(number); }
  ~Tracked() { mix(~number); }
  int number;
};

OPAQUE void throw_if(bool condition) {
  if (condition) throw 7;
}
#endif

static void report(const char* name) {
  printf("%s %llx\n", name, (unsigned long long)hash);
  fflush(stdout);
  hash = 0;
}
