// Numeric loops of the usual kinds, which take about equal shares of the time. The arguments are
// the scale and, optionally, the name of the one kernel to run.

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((noinline)) static

enum { kSide = 120, kCells = kSide * kSide, kPoints = 4096, kBodies = 48 };

static double a[kCells], b[kCells], c[kCells];
static float fa[kCells], fb[kCells];
static int32_t ia[kCells], ib[kCells];
static uint8_t bytes[kCells], more_bytes[kCells];
// The kernels' sizes come through here, so that the optimiser doesn't know them.
static volatile int side = kSide, points = kPoints;

static void Fill(void) {
  uint32_t state = 1;
  for (int i = 0; i < kCells; ++i) {
    state = state * 1103515245 + 12345;
    ia[i] = (int32_t)(state >> 16) % 1000;
    ib[i] = (int32_t)(state >> 8) % 777;
    fa[i] = (float)(a[i] = ia[i] / 1000.0);
    fb[i] = (float)(b[i] = ib[i] / 777.0);
    bytes[i] = state >> 24;
    more_bytes[i] = 'a' + (state >> 20) % 4;
    c[i] = 0;
  }
}

KERNEL double ColumnProduct(int n) {
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) {
      double sum = 0;
      for (int k = 0; k < n; ++k) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
  }
  return c[n + 1];
}

KERNEL double RowProduct(int n) {
  memset(c, 0, sizeof c);
  for (int i = 0; i < n; ++i) {
    for (int k = 0; k < n; ++k) {
      for (int j = 0; j < n; ++j) c[i * n + j] += a[i * n + k] * b[k * n + j];
    }
  }
  return c[n + 2];
}

KERNEL double Factorize(int n) {
  for (int i = 0; i < n * n; ++i) c[i] = a[i] + (i % (n + 1) == 0 ? n : 0);
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) {
      double sum = c[i * n + j];
      for (int k = 0; k < (i < j ? i : j); ++k) sum -= c[i * n + k] * c[k * n + j];
      c[i * n + j] = j < i ? sum / c[j * n + j] : sum;
    }
  }
  return c[n * n - 1];
}

static void Smooth(float* to, const float* from, int n) {
  for (int i = 1; i < n - 1; ++i) {
    for (int j = 1; j < n - 1; ++j) {
      const float* at = from + i * n + j;
      to[i * n + j] = 0.2F * (at[0] + at[-1] + at[1] + at[-n] + at[n]);
    }
  }
}

KERNEL double Stencil(int n) {
  Smooth(fb, fa, n);
  Smooth(fa, fb, n);
  return fa[n * n / 2 + 9];
}

KERNEL double Fourier(int unused) {
  (void)unused;
  const int n = points;
  double *re = c, *im = c + n;
  memcpy(c, a, 2 * n * sizeof *c);
  for (int half = n / 2; half > 0; half /= 2) {
    const double step_re = cos(M_PI / half), step_im = -sin(M_PI / half);
    for (int start = 0; start < n; start += 2 * half) {
      double w_re = 1, w_im = 0;
      for (int i = start; i < start + half; ++i) {
        const double d_re = re[i] - re[i + half], d_im = im[i] - im[i + half];
        re[i] += re[i + half];
        im[i] += im[i + half];
        re[i + half] = d_re * w_re - d_im * w_im;
        im[i + half] = d_re * w_im + d_im * w_re;
        const double next = w_re * step_re - w_im * step_im;
        w_im = w_re * step_im + w_im * step_re;
        w_re = next;
      }
    }
  }
  return re[5];
}

KERNEL double Gravity(int n) {
  struct Body {
    double at[3], speed[3], mass;
  } bodies[kBodies];
  memcpy(bodies, a, sizeof bodies);
  for (int i = 0; i < kBodies && i < n; ++i) {
    for (int j = 0; j < i; ++j) {
      double d[3], square = 0.01;
      for (int k = 0; k < 3; ++k) {
        d[k] = bodies[i].at[k] - bodies[j].at[k];
        square += d[k] * d[k];
      }
      const double pull = 0.001 / (square * sqrt(square));
      for (int k = 0; k < 3; ++k) {
        bodies[i].speed[k] -= d[k] * bodies[j].mass * pull;
        bodies[j].speed[k] += d[k] * bodies[i].mass * pull;
      }
    }
  }
  return bodies[3].speed[1];
}

KERNEL double Mandelbrot(int n) {
  int total = 0;
  for (int i = 0; i < n * n; ++i) {
    const double x0 = i % n * 3.0 / n - 2, y0 = (double)(i - i % n) / n * 2 / n - 1;
    double x = 0, y = 0;
    for (int k = 0; k < 50 && x * x + y * y < 4; ++k, ++total) {
      const double next = x * x - y * y + x0;
      y = 2 * x * y + y0;
      x = next;
    }
  }
  return total;
}

KERNEL double ShortestPaths(int n) {
  memcpy(ib, ia, sizeof ib);
  for (int k = 0; k < n; ++k) {
    for (int i = 0; i < n; ++i) {
      const int32_t first = ib[i * n + k];
      for (int j = 0; j < n; ++j) {
        const int32_t via = first + ib[k * n + j];
        ib[i * n + j] = via < ib[i * n + j] ? via : ib[i * n + j];
      }
    }
  }
  return ib[n + 7];
}

KERNEL double EditDistance(int n) {
  const uint8_t *x = more_bytes, *y = more_bytes + 5 * n;
  for (int j = 0; j <= 5 * n; ++j) ib[j] = j;
  for (int i = 1; i <= 5 * n; ++i) {
    int32_t diagonal = ib[0]++;
    for (int j = 1; j <= 5 * n; ++j) {
      const int32_t change = diagonal + (x[i] != y[j]);
      diagonal = ib[j];
      const int32_t gap = (diagonal < ib[j - 1] ? diagonal : ib[j - 1]) + 1;
      ib[j] = change < gap ? change : gap;
    }
  }
  return ib[5 * n];
}

KERNEL double Pixels(int n) {
  uint32_t difference = 0;
  for (int i = 0; i < n * n; ++i) more_bytes[i] = (bytes[i] * 77 + more_bytes[i] * 179 + 128) >> 8;
  for (int i = 0; i < n * n - 1; ++i) difference += abs(bytes[i + 1] - more_bytes[i]);
  for (int i = 0; i < n * n; ++i) fa[i] = (float)bytes[i] * 0.5F + (float)more_bytes[i];
  return difference + (double)fa[n];
}

KERNEL double Sieve(int n) {
  int count = 0;
  memset(bytes, 1, n * n);
  for (int i = 2; i < n * n; ++i) {
    count += bytes[i];
    for (int j = 2 * i; bytes[i] != 0 && j < n * n; j += i) bytes[j] = 0;
  }
  return count;
}

KERNEL double HeapSort(int n) {
  n *= n;
  memcpy(ib, ia, sizeof ib);
  for (int start = n / 2, end = n; end > 1;) {
    const int32_t item = ib[start > 0 ? --start : --end];
    if (end < n) ib[end] = ib[0];
    int hole = start;
    for (int child; (child = 2 * hole + 1) < end; hole = child) {
      child += child + 1 < end && ib[child] < ib[child + 1];
      if (ib[child] <= item) break;
      ib[hole] = ib[child];
    }
    ib[hole] = item;
  }
  return ib[n / 3];
}

static const struct {
  const char* name;
  double (*run)(int n);
  int repeats;  // At a scale of 100.
} kKernels[] = {
    {"column-product", ColumnProduct, 30},
    {"row-product", RowProduct, 100},
    {"factorize", Factorize, 80},
    {"stencil", Stencil, 4000},
    {"fourier", Fourier, 600},
    {"gravity", Gravity, 8000},
    {"mandelbrot", Mandelbrot, 60},
    {"shortest-paths", ShortestPaths, 100},
    {"edit-distance", EditDistance, 70},
    {"pixels", Pixels, 4000},
    {"sieve", Sieve, 1000},
    {"heap-sort", HeapSort, 50},
};

int main(int argc, char** argv) {
  const int scale = argc > 1 ? atoi(argv[1]) : 100;
  for (size_t i = 0; i < sizeof kKernels / sizeof *kKernels; ++i) {
    if (argc > 2 && strcmp(argv[2], kKernels[i].name) != 0) continue;
    Fill();
    double result = 0;
    for (int round = 0; round <= kKernels[i].repeats * scale / 100; ++round) {
      result = kKernels[i].run(side);
    }
    // Few enough digits that fusing a product with a sum doesn't show.
    printf("%s %.4g\n", kKernels[i].name, result);
  }
}
