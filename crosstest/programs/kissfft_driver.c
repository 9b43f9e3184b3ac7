// Transforms generated samples and back, at lengths that cover each of KISS FFT's butterflies.
#include <stdio.h>
#include <stdlib.h>

#include "corpus.h"
#include "kiss_fftr.h"

enum { kMaxLength = 4096 };

int main(int, char** argv) {
  static const int kLengths[] = {kMaxLength, 2 * 729, 2 * 625, 2 * 343, 3600};
  static float samples[kMaxLength];
  static kiss_fft_cpx spectrum[kMaxLength / 2 + 1];
  uint32_t state = 1;
  for (size_t i = 0; i < sizeof kLengths / sizeof kLengths[0]; ++i) {
    const int length = kLengths[i];
    kiss_fftr_cfg forward = kiss_fftr_alloc(length, 0, NULL, NULL);
    kiss_fftr_cfg back = kiss_fftr_alloc(length, 1, NULL, NULL);
    for (int at = 0; at < length; ++at) samples[at] = Random(&state, 2000) - 1000.0f;
    for (int round = 0; round < 25 * atoi(argv[1]); ++round) {
      kiss_fftr(forward, samples, spectrum);
      kiss_fftri(back, spectrum, samples);
      for (int at = 0; at < length; ++at) samples[at] /= length;
    }
    printf("%d: %08x\n", length, Hash((char*)samples, length * sizeof samples[0]));
    kiss_fftr_free(forward);
    kiss_fftr_free(back);
  }
}
