// Compresses and decompresses generated data at levels that cover zstd's strategies.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "corpus.h"
#include "zstd.h"

static int RoundTrips(const char* data, unsigned size, int level) {
  const size_t room = ZSTD_compressBound(size);
  char *packed = malloc(room), *copy = malloc(size);
  const size_t packed_size = ZSTD_compress(packed, room, data, size, level);
  const int same = !ZSTD_isError(packed_size) &&
                   ZSTD_decompress(copy, size, packed, packed_size) == size &&
                   memcmp(data, copy, size) == 0;
  if (same)
    printf("level %d: %u to %zu, %08x\n", level, size, packed_size, Hash(packed, packed_size));
  free(packed);
  free(copy);
  return same;
}

int main(int argc, char** argv) {
  static const int kLevels[] = {-5, 1, 3, 5, 7, 9, 13, 16, 19};
  if (argc != 2) {
    fprintf(stderr, "usage: %s SCALE\n", argv[0]);
    return 2;
  }
  const unsigned part = 1000 * atoi(argv[1]);
  char* data = malloc(4 * part);
  FillProse(data, part);
  FillSamples(data + part, part);
  FillRuns(data + 2 * part, part);
  FillRepeats(data + 3 * part, part);
  for (size_t i = 0; i < sizeof kLevels / sizeof kLevels[0]; ++i) {
    if (!RoundTrips(data, 4 * part, kLevels[i]) || !RoundTrips(data, part / 10, kLevels[i]))
      return 1;
  }
  return 0;
}
