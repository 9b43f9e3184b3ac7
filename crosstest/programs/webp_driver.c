// Encodes a generated picture with loss and without, and decodes it again.
#include <stdio.h>
#include <stdlib.h>

#include "corpus.h"
#include "src/webp/decode.h"
#include "src/webp/encode.h"

enum { kWidth = 555, kStride = 3 * kWidth };

static void Decode(uint8_t* file, size_t size) {
  int width, height;
  uint8_t* pixels = WebPDecodeRGBA(file, size, &width, &height);
  if (pixels == NULL) exit(1);
  printf("%zu bytes, %08x, %08x\n", size, Hash((char*)file, size),
         Hash((char*)pixels, 4 * width * height));
  WebPFree(pixels);
  WebPFree(file);
}

int main(int, char** argv) {
  const int height = 5 * atoi(argv[1]);
  uint8_t *picture = malloc(kStride * height), *file;
  uint32_t state = 1;
  for (int at = 0; at < kStride * height; ++at) {
    const int x = at % kStride / 3, y = at / kStride;
    picture[at] = (x * x + y * y) / (200 + 90 * (at % 3)) + (x / 40 ^ y / 30) + Random(&state, 6);
  }
  for (int quality = 15; quality < 100; quality += 20) {
    const size_t size = WebPEncodeRGB(picture, kWidth, height, kStride, quality, &file);
    Decode(file, size);
  }
  const size_t size = WebPEncodeLosslessRGB(picture, kWidth, height, kStride, &file);
  Decode(file, size);
}
