// Numeric loops, for measuring code on a processor's model. driver.c runs each one.

#include "kernels.h"

// ----- Floats -----

void saxpy(float* restrict y, const float* restrict x, float a, int n) {
  for (int i = 0; i < n; ++i) y[i] += a * x[i];
}

double dot(const double* a, const double* b, int n) {
  double sums[4] = {0};
  for (int i = 0; i < n; i += 4) {
    for (int k = 0; k < 4; ++k) sums[k] += a[i + k] * b[i + k];
  }
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

void fir(float* restrict out, const float* restrict in, const float* restrict taps, int n) {
  for (int i = 0; i < n; ++i) {
    float sum = 0;
    for (int k = 0; k < 8; ++k) sum += in[i + k] * taps[k];
    out[i] = sum;
  }
}

void biquad(float* restrict out, const float* restrict in, const float* restrict c, int n) {
  float z1 = 0, z2 = 0;
  for (int i = 0; i < n; ++i) {
    const float y = c[0] * in[i] + z1;
    z1 = c[1] * in[i] - c[3] * y + z2;
    z2 = c[2] * in[i] - c[4] * y;
    out[i] = y;
  }
}

void matrix4(float* restrict out, const float* restrict a, const float* restrict b) {
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 4; ++j) {
      float sum = 0;
      for (int k = 0; k < 4; ++k) sum += a[4 * i + k] * b[4 * k + j];
      out[4 * i + j] = sum;
    }
  }
}

void butterflies(float* restrict low, float* restrict high, const float* restrict w, int n) {
  for (int i = 0; i < 2 * n; i += 2) {
    const float re = high[i] * w[i] - high[i + 1] * w[i + 1];
    const float im = high[i] * w[i + 1] + high[i + 1] * w[i];
    high[i] = low[i] - re;
    high[i + 1] = low[i + 1] - im;
    low[i] += re;
    low[i + 1] += im;
  }
}

void stencil(double* restrict out, const double* restrict in, int width, int n) {
  for (int i = width; i < width + n; ++i) {
    out[i] = 0.25 * (in[i - 1] + in[i + 1] + in[i - width] + in[i + width]) - in[i];
  }
}

// ----- NEON -----

typedef float Floats __attribute__((vector_size(16)));

void transform(float* restrict out, const float* restrict points, const float* restrict matrix,
               int n) {
  const Floats* columns = (const Floats*)matrix;
  for (int i = 0; i < n; ++i) {
    const Floats p = ((const Floats*)points)[i];
    ((Floats*)out)[i] =
        (columns[0] * p[0] + columns[1] * p[1]) + (columns[2] * p[2] + columns[3] * p[3]);
  }
}

void multiply_add(int32_t* restrict out, const int32_t* restrict a, const int32_t* restrict b,
                  int n) {
  for (int i = 0; i < n; ++i) out[i] += a[i] * b[i] >> 4;
}

void blend(uint8_t* restrict out, const uint8_t* restrict a, const uint8_t* restrict b,
           uint8_t alpha, int n) {
  for (int i = 0; i < n; ++i) out[i] = (a[i] * alpha + b[i] * (uint8_t)~alpha) >> 8;
}

int32_t correlate(const int16_t* a, const int16_t* b, int n) {
  int32_t sum = 0;
  for (int i = 0; i < n; ++i) sum += a[i] * b[i];
  return sum;
}

void clamp(int32_t* restrict out, const int32_t* restrict in, int32_t low, int32_t high, int n) {
  for (int i = 0; i < n; ++i) {
    const int32_t raised = in[i] < low ? low : in[i];
    out[i] = raised > high ? high : raised;
  }
}

void dct_rows(int32_t* rows, int n) {
  for (int32_t* r = rows; r < rows + 4 * n; r += 4) {
    const int32_t a = r[0] + r[3], b = r[1] + r[2], c = r[1] - r[2], d = r[0] - r[3];
    r[0] = a + b;
    r[1] = (c * 2217 + d * 5352 + 14500) >> 12;
    r[2] = a - b;
    r[3] = (d * 2217 - c * 5352 + 7500) >> 12;
  }
}

// ----- Integers -----

uint32_t crc(const uint32_t* table, const uint8_t* bytes, int n) {
  uint32_t sum = ~0U;
  for (int i = 0; i < n; ++i) sum = table[(sum ^ bytes[i]) & 0xff] ^ sum >> 8;
  return ~sum;
}

static uint32_t rotate(uint32_t x, int count) { return x >> count | x << (32 - count); }

void sha_rounds(uint32_t* restrict state, const uint32_t* restrict words, int n) {
  uint32_t s[8];
  for (int k = 0; k < 8; ++k) s[k] = state[k];
  for (int i = 0; i < n; ++i) {
    const uint32_t first = s[7] + (rotate(s[4], 6) ^ rotate(s[4], 11) ^ rotate(s[4], 25)) +
                           ((s[4] & s[5]) ^ (~s[4] & s[6])) + words[i];
    const uint32_t second = (rotate(s[0], 2) ^ rotate(s[0], 13) ^ rotate(s[0], 22)) +
                            ((s[0] & s[1]) ^ (s[0] & s[2]) ^ (s[1] & s[2]));
    s[7] = s[6], s[6] = s[5], s[5] = s[4], s[4] = s[3] + first;
    s[3] = s[2], s[2] = s[1], s[1] = s[0], s[0] = first + second;
  }
  for (int k = 0; k < 8; ++k) state[k] += s[k];
}

uint32_t multiply_row(uint32_t* restrict sum, const uint32_t* restrict a, uint32_t b, int n) {
  uint32_t carry = 0;
  for (int i = 0; i < n; ++i) {
    const uint64_t product = (uint64_t)a[i] * b + sum[i] + carry;
    sum[i] = product;
    carry = product >> 32;
  }
  return carry;
}
