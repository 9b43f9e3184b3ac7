#ifndef FLOE_CROSSTEST_KERNELS_KERNELS_H_
#define FLOE_CROSSTEST_KERNELS_KERNELS_H_

#include <stdint.h>

void saxpy(float* y, const float* x, float a, int n);
double dot(const double* a, const double* b, int n);
void fir(float* out, const float* in, const float* taps, int n);
void biquad(float* out, const float* in, const float* c, int n);
void matrix4(float* out, const float* a, const float* b);
void butterflies(float* low, float* high, const float* w, int n);
void stencil(double* out, const double* in, int width, int n);

void transform(float* out, const float* points, const float* matrix, int n);
void multiply_add(int32_t* out, const int32_t* a, const int32_t* b, int n);
void blend(uint8_t* out, const uint8_t* a, const uint8_t* b, uint8_t alpha, int n);
int32_t correlate(const int16_t* a, const int16_t* b, int n);
void clamp(int32_t* out, const int32_t* in, int32_t low, int32_t high, int n);
void dct_rows(int32_t* rows, int n);

uint32_t crc(const uint32_t* table, const uint8_t* bytes, int n);
void sha_rounds(uint32_t* state, const uint32_t* words, int n);
uint32_t multiply_row(uint32_t* sum, const uint32_t* a, uint32_t b, int n);

#endif  // FLOE_CROSSTEST_KERNELS_KERNELS_H_
