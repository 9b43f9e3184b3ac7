// Generated data of several kinds for the drivers to work on, and a hash for what they make of it.
#ifndef FLOE_CROSSTEST_PROGRAMS_CORPUS_H_
#define FLOE_CROSSTEST_PROGRAMS_CORPUS_H_

#include <stdint.h>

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

static uint32_t Hash(const char* data, unsigned size) {
  uint32_t hash = 2166136261;
  for (unsigned at = 0; at < size; ++at) hash = (hash ^ (unsigned char)data[at]) * 16777619;
  return hash;
}

#endif  // FLOE_CROSSTEST_PROGRAMS_CORPUS_H_
