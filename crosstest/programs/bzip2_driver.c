// Compresses and decompresses generated data of several kinds, and prints each result's hash.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bzlib.h"

static uint32_t Random(uint32_t* state, uint32_t limit) {
  *state = *state * 1664525 + 1013904223;
  return (*state >> 8) % limit;
}

// Words of a made-up language, some far more common than others.
static void FillProse(char* data, unsigned size) {
  static const char kLetters[] = "eeeetttaaaooiinnsshrdlcumwfgypbvk";
  uint32_t state = 1;
  for (unsigned at = 0; at < size;) {
    uint32_t word = Random(&state, 1 + Random(&state, 1 + Random(&state, 4000)));
    for (uint32_t length = 2 + Random(&word, 8); length > 0 && at < size; --length) {
      data[at++] = kLetters[Random(&word, sizeof kLetters - 1)];
    }
    if (at < size) data[at++] = Random(&state, 12) ? ' ' : '\n';
  }
}

// Little-endian 16-bit samples of a random walk.
static void FillSamples(char* data, unsigned size) {
  uint32_t state = 2, level = 0;
  for (unsigned at = 0; at < size; ++at) {
    if (at % 2 == 0) level += Random(&state, 65) - 32;
    data[at] = level >> at % 2 * 8;
  }
}

static void FillRuns(char* data, unsigned size) {
  uint32_t state = 3;
  for (unsigned at = 0; at < size; ++at) {
    data[at] = at > 0 && Random(&state, 40) ? data[at - 1] : Random(&state, 256);
  }
}

// Long repeats defeat the main sort, so that the fallback sort runs too.
static void FillRepeats(char* data, unsigned size) {
  for (unsigned at = 0; at < size; ++at) data[at] = at % 251 * 7 + at / 50021;
}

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

static uint32_t Hash(const char* data, unsigned size) {
  uint32_t hash = 2166136261;
  for (unsigned at = 0; at < size; ++at) hash = (hash ^ (unsigned char)data[at]) * 16777619;
  return hash;
}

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
