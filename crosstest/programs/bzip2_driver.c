// Compresses and decompresses generated data of several kinds, and prints each result's hash.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bzlib.h"
#include "corpus.h"

static const struct Corpus {
  const char* name;
  void (*fill)(char* data, unsigned size);
  unsigned bytes_per_scale;
  int block_size;
  int small_decoder;
} kCorpora[] = {
    {"prose", FillProse, 20000, 9, 0},
    {"samples", FillSamples, 8000, 3, 0},
    {"runs", FillRuns, 12000, 5, 1},
    {"repeats", FillRepeats, 2000, 1, 1},
};

static int RoundTrips(const struct Corpus* corpus, unsigned scale) {
  unsigned size = corpus->bytes_per_scale * scale, copy_size = size, packed_size = size * 2 + 600;
  char *data = malloc(size), *copy = malloc(size), *packed = malloc(packed_size);
  corpus->fill(data, size);
  int same =
      BZ2_bzBuffToBuffCompress(packed, &packed_size, data, size, corpus->block_size, 0, 0) == 0 &&
      BZ2_bzBuffToBuffDecompress(copy, &copy_size, packed, packed_size, corpus->small_decoder, 0) ==
          0 &&
      copy_size == size && memcmp(data, copy, size) == 0;
  if (same)
    printf("%s: %u to %u, %08x\n", corpus->name, size, packed_size, Hash(packed, packed_size));
  free(data);
  free(copy);
  free(packed);
  return same;
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s SCALE\n", argv[0]);
    return 2;
  }
  for (size_t i = 0; i < sizeof kCorpora / sizeof kCorpora[0]; ++i) {
    if (!RoundTrips(&kCorpora[i], atoi(argv[1]))) {
      fprintf(stderr, "%s does not survive the round trip\n", kCorpora[i].name);
      return 1;
    }
  }
  return 0;
}
