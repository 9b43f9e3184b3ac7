// Compresses and decompresses generated data at qualities that cover Brotli's encoders.
#include <brotli/decode.h>
#include <brotli/encode.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "corpus.h"

int main(int, char** argv) {
  const unsigned part = 4000 * atoi(argv[1]);
  size_t room = BrotliEncoderMaxCompressedSize(3 * part);
  uint8_t *data = malloc(3 * part), *copy = malloc(3 * part), *packed = malloc(room);
  FillProse((char*)data, part);
  FillSamples((char*)data + part, part);
  FillRuns((char*)data + 2 * part, part);
  for (int quality = 0; quality <= 10; ++quality) {
    // The last of them is far slower than the rest.
    size_t size = quality < 10 ? 3 * part : part / 4, packed_size = room;
    if (!BrotliEncoderCompress(quality, 20, BROTLI_MODE_GENERIC, size, data, &packed_size,
                               packed) ||
        BrotliDecoderDecompress(packed_size, packed, &size, copy) !=
            BROTLI_DECODER_RESULT_SUCCESS ||
        memcmp(data, copy, size) != 0) {
      return 1;
    }
    printf("%d: %zu to %zu, %08x\n", quality, size, packed_size, Hash((char*)packed, packed_size));
  }
}
