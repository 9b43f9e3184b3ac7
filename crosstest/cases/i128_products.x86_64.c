// Checks products of 128 bits whose factors come from memory, against sums of 32-bit products.
// mul overwrites rax and rdx, which may also hold the address or a sum that lives on.
#include <stdint.h>
#define NI __attribute__((noinline))
#define CHECK(condition) if (!(condition)) return __LINE__
typedef unsigned __int128 u128;
enum { kCount = 7 };
uint64_t words[kCount] = {0, 1, -1, 1ULL << 63, 0xffffffff, 0x0123456789abcdef, 0xfedcba9876543211};

static u128 by_halves(uint64_t a, uint64_t b) {
  volatile uint64_t a0 = (uint32_t)a, a1 = a >> 32, b0 = (uint32_t)b, b1 = b >> 32;
  return a0 * b0 + ((u128)(a0 * b1) + a1 * b0 << 32) + ((u128)(a1 * b1) << 64);
}
NI u128 address_in_rdx(uint64_t a, long i, const uint64_t *p) { return (u128)p[i] * a; }
NI u128 address_lives_on(uint64_t a, long i, uint64_t *p, uint64_t **out) {
  const u128 product = (u128)a * p[i];
  out[product >> 127 & (uint64_t)product & 1] = p;
  return product;
}
NI __int128 with_sign(int64_t a, long i) { return (__int128)a * (int64_t)words[i]; }
NI u128 overwritten(uint64_t a, uint64_t *p) {
  const uint64_t b = *p;
  *p = a;
  return (u128)a * b;
}
NI u128 column(const uint64_t *a, const uint64_t *b, int count) {
  u128 sum = 0;
  while (count--) sum += (u128)*a++ * *b--;
  return sum;
}

int main(void) {
  u128 sum = 0;
  for (int i = 0; i < kCount; i++) {
    for (int k = 0; k < kCount; k++) {
      uint64_t a = words[k], b = words[i], *out[2] = {0, 0};
      const u128 product = by_halves(a, b);
      const uint64_t excess = ((int64_t)a < 0 ? b : 0) + ((int64_t)b < 0 ? a : 0);
      CHECK(address_in_rdx(a, i, words) == product);
      CHECK(address_lives_on(a, i, words, out) == product && (out[0] ? out[0] : out[1]) == words);
      CHECK(with_sign(a, i) == product - ((u128)excess << 64));
      CHECK(overwritten(a, &b) == product && b == a);
    }
    sum += by_halves(words[i], words[kCount - 1 - i]);
  }
  CHECK(column(words, words + kCount - 1, kCount) == sum);
  return 0;
}
