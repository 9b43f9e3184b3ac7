// Templates with instructions, against what C computes.

#include <stdint.h>
#include <stdio.h>

#define CHECK(holds) \
  if (!(holds)) return printf("line %d\n", __LINE__)

typedef uint32_t Quad __attribute__((vector_size(16)));
typedef uint32_t Double __attribute__((vector_size(8)));

static volatile uint32_t one = 1;

static int integers(void) {
  uint32_t x = 0x11223344 * one, y, low, high;
  __asm__("rev %0, %1" : "=r"(y) : "r"(x));
  CHECK(y == 0x44332211);
  __asm__("ADD %0, %0, %1 ; eor %0,%0,#0xff00" : "+r"(y) : "I"(5));
  CHECK(y == (0x44332216 ^ 0xff00));
  __asm__("umull %0, %1, %2, %3" : "=&r"(low), "=&r"(high) : "r"(x), "r"(y));
  CHECK(((uint64_t)high << 32 | low) == (uint64_t)x * y);
  low = -one, high = 7;
  __asm__("adds %0, %0, %2\n\tadc %1, %1, #0" : "+r"(low), "+r"(high) : "r"(x) : "cc");
  CHECK(low == x - 1 && high == 8);
  __asm__("mov r4, #3; mul %0, %1, r4" : "=r"(y) : "r"(x) : "r4");
  CHECK(y == 3 * x);
  return 0;
}

static int memory(void) {
  uint32_t words[2] = {one, 2 * one}, x, y;
  __asm__("ldr %0, %2; ldr %1, [%3, #-4]"
          : "=&r"(x), "=r"(y)
          : "m"(words[1]), "r"(words + 1)
          : "memory");
  CHECK(x == 2 && y == 1);
  __asm__ volatile("pld [%1]; strb %2, %0; dmb ish; yield" : "+m"(words[0]) : "r"(words), "r"(0x1ff));
  __builtin_arm_yield();
  CHECK(words[0] == 0xff);
  return 0;
}

static int floats_and_vectors(void) {
  float single = 9 * one;
  double real = 2.25 * one;
  __asm__("vsqrt.f32 %0, %0" : "+t"(single));
  __asm__("vsqrt.f64 %P0, %P1" : "=w"(real) : "w"(real));
  CHECK(single == 3 && real == 1.5);
#ifdef __ARM_NEON
  Quad quad = {one, 2, 3, 4};
  __asm__("vzip.32 %e0, %f0" : "+w"(quad));
  __asm__("vshl.i32 %q0, %q0, #4" : "+w"(quad));
  CHECK(quad[0] == 16 && quad[1] == 48 && quad[2] == 32 && quad[3] == 64);
  Double pair = {one, 5};
  __asm__("vpadd.i32 %0, %0, %f1" : "+w"(pair) : "w"(quad));
  CHECK(pair[0] == 6 && pair[1] == 96);
#endif
  return 0;
}

int main(void) { return integers() || memory() || floats_and_vectors(); }
