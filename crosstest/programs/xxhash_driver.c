// Hashes generated data of many lengths with each of xxHash's algorithms, at once and in pieces.
#include <stdio.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "corpus.h"

static void Report(const char* data, unsigned size, uint64_t seed) {
  XXH3_state_t state;
  XXH3_INITSTATE(&state);
  XXH3_64bits_reset_withSeed(&state, seed);
  XXH3_64bits_update(&state, data, size / 3);
  XXH3_64bits_update(&state, data + size / 3, size - size / 3);
  const XXH128_hash_t wide = XXH3_128bits_withSeed(data, size, seed);
  const unsigned long long hashes[] = {XXH32(data, size, seed),
                                       XXH64(data, size, seed),
                                       XXH3_64bits_withSeed(data, size, seed),
                                       XXH3_64bits_digest(&state),
                                       wide.low64,
                                       wide.high64};
  printf("%u:", size);
  for (size_t i = 0; i < sizeof hashes / sizeof hashes[0]; ++i) printf(" %llx", hashes[i]);
  printf("\n");
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s SCALE\n", argv[0]);
    return 2;
  }
  const unsigned limit = 50000 * atoi(argv[1]);
  char* data = malloc(limit + 8);
  FillSamples(data, limit + 8);
  for (unsigned size = 0; size < limit; size += 1 + size / 16) {
    Report(data + size % 8, size, 0);
    Report(data, size, 0x9e3779b97f4a7c15 * (size + 1));
  }
  return 0;
}
