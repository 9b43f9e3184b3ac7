// Templates with instructions, against what C computes.

#include <cpuid.h>
#include <immintrin.h>
#include <stdio.h>

#define CHECK(holds) \
  if (!(holds)) return printf("line %d\n", __LINE__)

static volatile long one = 1;

// Many values stay alive across the statement, so one of them is in rbx.
static int identifies_the_processor(void) {
  long kept[] = {one + 1, one + 2, one + 3, one + 4, one + 5, one + 6, one + 7, one + 8};
  unsigned a, b, c, d, a2, b2, c2, d2;
  __cpuid(0, a, b, c, d);
  __asm__ volatile("mov %%rbx, %q1; cpuid; xchg %%rbx, %q1"
                   : "=a"(a2), "=&r"(b2), "=c"(c2), "=d"(d2)
                   : "0"(0), "2"(0));
  CHECK(a == a2 && b == b2 && c == c2 && d == d2);
  __asm__ volatile("cpuid" : "=a"(a2), "=b"(b2) : "a"(0) : "rcx", "rdx");
  CHECK(a == a2 && b == b2 && b >> 24 >= ' ');
  for (int i = 0; i < 8; ++i) CHECK(kept[i] == i + 2);
  return 0;
}

static int reads_the_enabled_state(void) {
  unsigned a, b, c, d, low, high;
  __cpuid(1, a, b, c, d);
  if (!(c & bit_OSXSAVE)) return 0;
  __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
  __asm__ volatile(".byte 0x0f, 0x01, 0xd0" : "=a"(low), "=d"(high) : "c"(0));
  CHECK(low == a && high == d && (low & 3) == 3);
  return 0;
}

static int integers(void) {
  unsigned long x = 0x1122334455667788 * one, y;
  unsigned char carry;
  __asm__("movzbl %b1, %k0" : "=r"(y) : "q"(x));
  CHECK(y == 0x88);
  __asm__("rolw %1, %w0  # A comment with %0." : "+r"(x) : "I"(8) : "cc");
  CHECK(x == 0x1122334455668877);
  __asm__("{addq $-1, %0|add %0, -1}\n\tsetb %1" : "+r"(x), "=q"(carry));
  CHECK(x == 0x1122334455668876 && carry == 1);
  __asm__("movq %1, %0; shlq %%cl, %0; leaq %c3(%0,%1,4), %0"
          : "=&r"(y)
          : "r"(one), "c"(4), "i"(-3));
  CHECK(y == 17);
  __asm__ volatile("lock; xaddq %0, %1; rep; nop; pause" : "+r"(y), "+m"(x) : : "memory");
  CHECK(y == 0x1122334455668876 && x == y + 17);
  register long named __asm__("r12") = 5 * one;
  __asm__("movl $7, %%r13d; addq %%r13, %%r12" : "+r"(named) : : "r13");
  CHECK(named == 12);
  __int128 wide = (__int128)one << 100;
  __asm__("" : "+r"(wide));
  CHECK(wide >> 99 == 2);
  return 0;
}

// The loop would overflow the unit's stack if anything were left there.
static int x87(void) {
  for (int i = 0; i < 10; ++i) {
    long double x = 9 * one, y = 0, root, angle;
    __asm__ volatile("fsqrt" : "=t"(root) : "0"(x), "u"(y));
    __asm__ volatile("fpatan" : "=t"(angle) : "0"(-x), "u"(y) : "st(1)");
    CHECK(root == 3 && angle > 3.14 && angle < 3.15);
  }
  return 0;
}

static int vectors(void) {
  __m128 a = {1, 5, one, 9}, b = {2, 4, 3, 8}, low = a, high = a;
  __asm__("minps %1, %0" : "+x"(low) : "x"(b));
  __asm__("maxps %1, %0; addps %0, %0" : "+x"(high) : "x"(b));
  __asm__("" : "+g,x"(low));
  CHECK(low[0] == 1 && low[1] == 4 && high[2] == 6 && high[3] == 18 && a[1] == 5);
  return 0;
}

__attribute__((target("avx2,fma"))) static int wide_vectors(void) {
  __m256 a = {1, 2, 3, 4, 5, 6, 7, one}, b = {8, 7, 6, 5, 4, 3, 2, 9}, sum = b, least;
  __asm__("vfmadd231ps %1, %2, %0" : "+x"(sum) : "x"(a), "x"(b));
  __asm__("vminps %1, %2, %0" : "=x"(least) : "x"(a), "x"(b));
  for (int i = 0; i < 8; ++i) {
    CHECK(sum[i] == a[i] * b[i] + b[i] && least[i] == (a[i] < b[i] ? a[i] : b[i]));
  }
  return 0;
}

int main(void) {
  return identifies_the_processor() || reads_the_enabled_state() || integers() || x87() ||
         vectors() || (__builtin_cpu_supports("fma") && wide_vectors());
}
