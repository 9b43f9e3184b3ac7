// Checks idioms that a code generator rewrites. Each is computed twice: as written, and with its
// constants and partial results hidden behind volatile, so that no rule can see it.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define NI __attribute__((noinline)) static
#define PLAIN(x) (x)
#define HIDDEN(x)                      \
  ({                                   \
    volatile __typeof__(+(x)) v = (x); \
    v;                                 \
  })

typedef uint8_t u8;
typedef uint32_t u32;
typedef uint64_t u64;

#define BE16(H, p) (H((p)[0]) << 8 | H((p)[1]))
#define BE32(H, p) ((u32)H((p)[0]) << 24 | H((p)[1]) << 16 | H((p)[2]) << 8 | H((p)[3]))
#define PUT(H, p, i, v, byte) ((p)[i] = H((u8)((v) >> 8 * (byte))))
#define PUT4(H, p, v, b0, b1, b2, b3) \
  (PUT(H, p, 0, v, b0), PUT(H, p, 1, v, b1), PUT(H, p, 2, v, b2), PUT(H, p, 3, v, b3))
#define MULTIPLE(H, T, d) ((T)a % H((T)(d)) == 0)
#define DIVIDES(H, T, d) ((u64)((T)a % H((T)(d))) * 1000003 + (T)a / H((T)(d)))
#define EQUAL(H, n) (memcmp(p + 1, q + 1, H((size_t)(n))) == 0)
#define CHECKED(H, T, op)                               \
  ({                                                    \
    T r;                                                \
    if (H(__builtin_##op##_overflow((T)a, (T)b, &r))) { \
      return HIDDEN((u64)r + 1);                        \
    }                                                   \
    r;                                                  \
  })

// clang-format off
#define IDIOMS(X, H) \
  X(be16, BE16(H, p + 1)) \
  X(be32, BE32(H, p + (a & 7))) \
  X(be64, (u64)BE32(H, p + 1) << 32 | BE32(H, p + 5)) \
  X(be32_by_halves, (u32)BE16(H, p) << 16 | BE16(H, p + 2)) \
  X(halves_exchanged, (u32)BE16(H, p + 2) << 16 | BE16(H, p)) \
  X(bytes_apart, H(p[0]) << 8 | H(p[2])) \
  X(bytes_cut_off, (uint16_t)(H(p[0]) << 16 | H(p[1]) << 8 | H(p[2]))) \
  X(store_between_loads, ({ const u32 high = H(p[0]); p[b & 1] = a; high << 8 | H(p[1]); })) \
  X(put_little, (PUT4(H, p + 1, (u32)a, 0, 1, 2, 3), 0)) \
  X(put_big, (PUT4(H, p + (b & 7), (u32)a, 3, 2, 1, 0), 0)) \
  X(put_big64, (PUT4(H, p, a, 7, 6, 5, 4), PUT4(H, p + 4, a, 3, 2, 1, 0), 0)) \
  X(put_middle, (PUT4(H, p, a, 2, 3, 4, 5), 0)) \
  X(put_shuffled, (PUT4(H, p, a, 1, 0, 3, 2), 0)) \
  X(put_three, (PUT(H, p, 0, a, 2), PUT(H, p, 1, a, 1), PUT(H, p, 2, a, 0), 0)) \
  X(load_between_stores, (PUT(H, p, 0, a, 0), b = p[b & 1], PUT(H, p, 1, a, 1), b)) \
  X(by_3, MULTIPLE(H, u32, 3)) \
  X(by_40, !MULTIPLE(H, u32, 40)) \
  X(by_huge, MULTIPLE(H, u32, 0x7ffffffe)) \
  X(signed_by_7, MULTIPLE(H, int32_t, 7)) \
  X(signed_by_100, MULTIPLE(H, int32_t, 100)) \
  X(long_by_6, MULTIPLE(H, u64, 6)) \
  X(signed_long_by_24, !MULTIPLE(H, int64_t, 24)) \
  X(divides_by_10, DIVIDES(H, u64, 10)) \
  X(divides_by_minus_7, DIVIDES(H, int32_t, -7)) \
  X(divides, DIVIDES(H, u32, b | 1)) \
  X(divides_signed, DIVIDES(H, int64_t, (b << 1) | 2)) \
  X(one_bit, H(__builtin_popcountll(a)) == 1) \
  X(not_one_bit, H(__builtin_popcount(a)) != 1) \
  X(at_most_one_bit, (a & H(a - 1)) == 0) \
  X(several_bits, ((u32)a & H((u32)a - 1)) != 0) \
  X(top_bit, 31 - H(__builtin_clz(a | 1))) \
  X(top_bit64, 63 ^ H(__builtin_clzll(a | 1))) \
  X(low_byte, (int32_t)H((u32)a << 24) >> 24) \
  X(low_word_scaled, (int64_t)H(a << 32) >> 29) \
  X(low_word_halved, (int64_t)H(a << 32) >> 33) \
  X(equal_3, EQUAL(H, 3)) \
  X(equal_4, EQUAL(H, 4)) \
  X(equal_13, !EQUAL(H, 13)) \
  X(equal_32, EQUAL(H, 32)) \
  X(both, (H((int)a > 0) & H((u32)b < 99)) ? a : b) \
  X(either, (H(a == 3) | H((int64_t)b < 0)) ? a : 5) \
  X(checked_add, CHECKED(H, int32_t, add)) \
  X(checked_sub, CHECKED(H, u64, sub)) \
  X(checked_mul, CHECKED(H, int64_t, mul)) \
  X(checked_umul, CHECKED(H, u32, mul))
// clang-format on

#define DEFINE_PLAIN(name, expression) \
  NI u64 plain_##name(u64 a, u64 b, u8* p, const u8* q) { return expression; }
#define DEFINE_HIDDEN(name, expression) \
  NI u64 hidden_##name(u64 a, u64 b, u8* p, const u8* q) { return expression; }
#define LIST(name, expression) {#name, plain_##name, hidden_##name},

IDIOMS(DEFINE_PLAIN, PLAIN)
IDIOMS(DEFINE_HIDDEN, HIDDEN)

typedef u64 Function(u64, u64, u8*, const u8*);
static const volatile struct {
  const char* name;
  Function *plain, *hidden;
} kIdioms[] = {IDIOMS(LIST, PLAIN)};

// Small numbers, and those around each power of two, are the ones that break a rule.
static u64 Number(u64* state) {
  *state = *state * 6364136223846793005 + 1442695040888963407;
  const u64 r = *state >> 16;
  switch (r & 3) {
    case 0: return *state;
    case 1: return (int8_t)(r >> 8);
    case 2: return ((u64)1 << (r >> 8 & 63)) + (int8_t)(r >> 16) / 32;
    default: return ((u64)1 << (r & 4 ? 31 : 63)) + (int8_t)(r >> 16);
  }
}

int main(void) {
  enum { kBytes = 40 };
  u64 state = 1;
  for (int round = 0; round < 4000; ++round) {
    const u64 a = Number(&state), b = Number(&state);
    for (size_t i = 0; i < sizeof kIdioms / sizeof *kIdioms; ++i) {
      u8 one[kBytes], two[kBytes], other[kBytes];
      for (int k = 0; k < kBytes; ++k) one[k] = two[k] = other[k] = (state >> k) * 37;
      other[round % kBytes] ^= 1 << round % 7;
      if (kIdioms[i].plain(a, b, one, other) != kIdioms[i].hidden(a, b, two, other) ||
          memcmp(one, two, kBytes) != 0) {
        printf("%s is wrong in round %d\n", kIdioms[i].name, round);
        return 1;
      }
    }
  }
}
