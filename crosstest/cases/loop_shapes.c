// Checks loops whose pointers are strength-reduced, whose ifs are converted, and whose vectors are
// widened, narrowed or transposed. Each runs again with a volatile counter, which allows none of
// that. Flags: -ffp-contract=off -fwrapv -fno-strict-aliasing
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { kRoom = 1200 };
typedef struct {
  uint8_t b[3][kRoom];
  int16_t h[3][kRoom];
  int32_t w[3][kRoom];
  uint32_t u[3][kRoom];
  int64_t l[1][kRoom];
  float f[3][kRoom];
  double d[3][kRoom];
  uint32_t result;
} Data;

#define LOOPS(X)                                                                                   \
  X(floats, f, f, i = 0; i < n; ++i, o[i] += a[i] * b[i + 1])                                      \
  X(backwards, d, d, i = n; i > 0; --i, o[i] = a[i - 1] - b[n - i])                                \
  X(strided, d, d, i = k; i != k + 3 * n; i += 3, o[i + 2] = a[2 * i] + a[2 * i + k] + b[i])       \
  X(rows, w, w, i = 0; i < n; ++i, o[i + k] += a[i + n + 1] * b[n + k + i])                        \
  X(columns, d, d, i = 1; i < n / 2; ++i, o[i * k + 1] += a[(i + 1) * k] * b[k * (n - i)])         \
  X(two_strides, h, h, i = 0; i < n / 4; i += 2, o[i * k + i] = a[i * (k + 1) + n] + b[i * i % 9]) \
  X(counter_kept, h, h, i = 0; i < n; ++i, o[i] = a[3 * i] * i; data->result = i)                  \
  X(early_exit, w, h, i = 0; i < n; ++i, if (a[i] > 31000) break; o[i + 1] = b[i])                 \
  X(rare_store, h, h, i = 0; i < n; ++i, if (a[i] & 3) o[i] = b[i] / (a[i] & 3))                   \
  X(recurrence, f, f, i = 1; i < n; ++i, o[i] = o[i - 1] * 0.5f + a[i])                            \
  X(diamonds, w, w, i = 0; i < n; ++i, int v = a[i]; if (v < b[i]) v = (v * k ^ n) * v | 9;        \
    if (v & 8) v = v * v - n; else v = v * k + 1; o[i] = v)                                        \
  X(long_sums, h, b, i = 0; i < n; ++i, o[i] = (a[i] + b[i]) ^ (a[i + 1] - b[i + 1]))              \
  X(long_products, w, h, i = 0; i < n; ++i, o[i] += a[i] * b[i])                                   \
  X(byte_products, h, b, i = 0; i < n; ++i, o[i] += a[i] * b[i])                                   \
  X(wide_products, l, w, i = 0; i < n; ++i, o[i] += (int64_t)a[i] * b[i])                          \
  X(shifted_sums, w, w, i = 0; i < n; ++i, o[i] += (a[i] >> 5) + ((uint32_t)b[i] >> 31))           \
  X(narrowed, h, w, i = 0; i < n; ++i, o[i] = (a[i] >> 7) ^ (int16_t)((a[i] + b[i]) >> 16))        \
  X(high_bytes, b, h, i = 0; i < n; ++i, o[i] = (uint16_t)(a[i] + b[i]) >> 8)                      \
  X(pairs, h, h, i = 0; i < n; ++i, o[2 * i] = a[2 * i] - a[2 * i + 1]; o[2 * i + 1] = b[i])       \
  X(byte_records, b, b, i = 0; i < 4 * n; i += 4, RECORD)                                          \
  X(half_records, h, h, i = 0; i < 4 * n; i += 4, RECORD)                                          \
  X(word_records, w, w, i = 0; i < 4 * n; i += 4, RECORD)                                          \
  X(long_multiply, u, u, i = 0; i < n;                                                             \
    ++i, const uint64_t p = (uint64_t)a[i] * b[i] + o[i] + data->result; o[i] = p;                 \
    data->result = p >> 32)
#define RECORD                    \
  o[i] = a[i + 1] * a[i + 2];     \
  o[i + 1] = a[i] - a[i + 3];     \
  o[i + 2] = a[i + 3] ^ a[i + 1]; \
  o[i + 3] = a[i + 2] + a[i]

#define DEFINE_AS(name, Counter, out, in, header, ...)                   \
  __attribute__((noinline)) static void name(Data* data, int n, int k) { \
    __auto_type o = data->out[0];                                        \
    __auto_type a = data->in[1] + 1;                                     \
    __auto_type b = data->in[2];                                         \
    (void)b, (void)k;                                                    \
    Counter i;                                                           \
    for (header) {                                                       \
      __VA_ARGS__;                                                       \
    }                                                                    \
  }
#define DEFINE(name, ...)           \
  DEFINE_AS(name, int, __VA_ARGS__) \
  DEFINE_AS(name##_long, long, __VA_ARGS__) DEFINE_AS(name##_slowly, volatile int, __VA_ARGS__)
LOOPS(DEFINE)

#define LIST(name, ...) \
  {#name, name, name##_slowly}, {#name " by a long", name##_long, name##_slowly},
static const struct {
  const char* name;
  void (*quick)(Data*, int, int), (*slow)(Data*, int, int);
} kLoops[] = {LOOPS(LIST)};

int main(void) {
  static Data start, quick, slow;
  uint32_t state = 1;
  for (size_t i = 0; i < sizeof start; ++i)
    ((uint8_t*)&start)[i] = (state = state * 69069 + 1) >> 24;
  for (int i = 0; i < 3 * kRoom; ++i)
    start.d[i % 3][i / 3] = start.f[i % 3][i / 3] = start.h[i % 3][i / 3];
  static const volatile int kCounts[] = {0, 1, 4, 37, 131};
  for (size_t loop = 0; loop < sizeof kLoops / sizeof kLoops[0]; ++loop) {
    for (int k = 0; k < 5; ++k) {
      quick = slow = start;
      kLoops[loop].quick(&quick, kCounts[k], k);
      kLoops[loop].slow(&slow, kCounts[k], k);
      if (memcmp(&quick, &slow, sizeof quick) != 0) return puts(kLoops[loop].name), 1;
    }
  }
}
