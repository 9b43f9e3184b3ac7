// Runs each kernel once, and prints a hash of all that they wrote. The floats are small whole
// numbers or quarters, so a fused multiply-add gives the same answers as one that rounds twice.

#include <stdio.h>

#include "kernels.h"

// The count leaves a remainder, whatever the width of a vector.
enum { kCount = 131, kRoom = 1024 };

static struct {
  float floats[3][kRoom];
  double doubles[2][kRoom];
  int32_t ints[3][kRoom];
  uint32_t words[2][kRoom];
  int16_t halves[2][kRoom];
  uint8_t bytes[3][kRoom];
} __attribute__((aligned(16))) d;

static int Next(void) {
  static uint32_t state = 1;
  state = state * 1103515245 + 12345;
  return (int)(state >> 16);
}

int main(void) {
  for (int i = 0; i < 3 * kRoom; ++i) {
    const int row = i / kRoom, at = i % kRoom;
    d.floats[row][at] = (float)(Next() % 9 - 4);
    d.doubles[row % 2][at] = Next() % 99;
    d.ints[row][at] = Next() % 999 - 499;
    d.words[row % 2][at] = Next() * 65599U;
    d.halves[row % 2][at] = (int16_t)(Next() % 999 - 499);
    d.bytes[row][at] = Next();
  }
  static const float kFilter[] = {1, 2, 1, 0, 1};

  saxpy(d.floats[0], d.floats[1], 3, kCount);
  printf("%g\n", dot(d.doubles[0], d.doubles[1], kCount + 1));
  fir(d.floats[0] + 200, d.floats[1], d.floats[2], kCount);
  biquad(d.floats[0] + 400, d.floats[1], kFilter, kCount);
  matrix4(d.floats[0] + 600, d.floats[1], d.floats[2]);
  butterflies(d.floats[0] + 700, d.floats[1] + 700, d.floats[2], kCount);
  stencil(d.doubles[0], d.doubles[1], 32, kCount);
  transform(d.floats[2] + 256, d.floats[1], d.floats[2], kCount);
  multiply_add(d.ints[0], d.ints[1], d.ints[2], kCount);
  blend(d.bytes[0], d.bytes[1], d.bytes[2], 77, 4 * kCount - 9);
  printf("%d\n", correlate(d.halves[0], d.halves[1], kCount));
  clamp(d.ints[0] + 200, d.ints[1], -100, 200, kCount);
  dct_rows(d.ints[2], kCount);
  printf("%u\n", crc(d.words[0], d.bytes[1], kCount));
  sha_rounds(d.words[0], d.words[1], 64);
  printf("%u\n", multiply_row(d.words[0] + 8, d.words[1], 0x9e3779b9, kCount));

  uint32_t hash = 0;
  for (size_t i = 0; i < sizeof d; ++i) hash = hash * 31 + ((const uint8_t*)&d)[i];
  printf("%08x\n", hash);
}
