// NEON's structure loads and stores. In the sandbox, they reach only the guest's own memory.
// Flags: -mfpu=neon

#include <arm_neon.h>

static uint8_t pixels[48], swapped[48];
static uint8_t* volatile from = pixels;
static uint8_t* volatile to = swapped;

int main(void) {
  for (int i = 0; i < 48; ++i) pixels[i] = i;
  const uint8x16x3_t rgb = vld3q_u8(from);
  const uint8x16x3_t bgr = {{rgb.val[2], rgb.val[1], rgb.val[0]}};
  vst3q_u8(to, bgr);
  for (int i = 0; i < 48; ++i) {
    if (swapped[i] != i / 3 * 3 + 2 - i % 3) return 1;
  }

  uint8x8x2_t pair = vld2_dup_u8(from + 10);
  pair = vld2_lane_u8(from + 20, pair, 3);
  vst2_lane_u8(to, pair, 3);
  vst2_lane_u8(to + 2, pair, 4);
  return swapped[0] == 20 && swapped[1] == 21 && swapped[2] == 10 && swapped[3] == 11 ? 0 : 2;
}
