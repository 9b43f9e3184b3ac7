// Checks that values survive an exception wherever they are kept, in every kind of frame.
#include <cstdint>

#define NI __attribute__((noinline))

static volatile long source = 3;
static volatile double real = 0.5;
static volatile long sink;
static int countdown;

// Overwrites the callee-saved registers, so that only the unwinder can bring them back.
NI long step(long x) {
  const long a = source, b = source, c = source, d = source, e = source, f = source, g = source;
  const double p = real, q = real, r = real;
  if (--countdown == 0) {
    try {
      throw 0;
    } catch (int) {
      sink = a * b + c * d + e * f + g;
      real = p + q - r;
      throw;
    }
  }
  return x + 1;
}

// Each call has other values in flight, and they all meet at one handler.
NI long integers(int at) {
  countdown = at;
  long a = source, b = source + 1, c = source + 2, d = source + 3, e = source + 4;
  long f = source + 5, g = source + 6, h = source + 7, i = source + 8, j = source + 9;
  try {
    a = step(a);
    b = step(b), c ^= 1;
    const long old = d;
    d = e, e = old;
    f = step(f);
    g = 77;
    h = step(h) + step(i);
    j = step(j);
  } catch (int) {
    a += 1000;
  }
  return a + 2 * b + 3 * c + 5 * d + 7 * e + 11 * f + 13 * g + 17 * h + 19 * i + 23 * j;
}

using Floats = float __attribute__((vector_size(16)));

NI double floats(int at) {
  countdown = at;
  double x = real, y = real * 4;
  float z = real * 8;
  Floats v = {z, 1, 2, z};
  try {
    x += step(0);
    v += v;
    y += step(1);
    z += step(2);
  } catch (int) {
    x = -x;
  }
  return x + 10 * y + 100 * z + 1000 * (v[0] + v[2]);
}

NI long loop(int rounds) {
  long sum = 0, caught = 0, previous = 0;
  for (int i = 0; i < rounds; ++i) {
    countdown = i % 3;
    try {
      previous = step(previous);
      sum += step(i);
    } catch (int) {
      caught += previous + i;
    }
  }
  return sum * 1000 + caught;
}

struct Wide {
  long long low, high;
};
struct Large {
  long words[9];
};
NI Wide wide(long n) { return {step(n), -n}; }
NI Large large(Large from, long, long, long, long, long, long n) {
  return from.words[8] += step(n), from;
}
NI bool truth(long n) { return step(n) == 4; }

// A result exists only if its call returns.
NI long results(int at) {
  countdown = at;
  Wide w = {10, 20};
  Large l = {{0, 0, 0, 0, 0, 0, 0, 0, 30}};
  bool t = false;
  long (*volatile indirect)(long) = step;
  long n = 40;
  try {
    w = wide(source);
    l = large(l, 1, 2, 3, 4, 5, 6);
    t = truth(source);
    n = indirect(n);
  } catch (int) {  // NOLINT(bugprone-empty-catch): only the unwinding matters.
  }
  return w.low + w.high + l.words[8] + (t ? 100 : 0) + n;
}

struct Checker {
  ~Checker() { sink = *byte + reinterpret_cast<uintptr_t>(byte) % alignment; }
  volatile char* byte;
  unsigned alignment;
};

template <unsigned kAlignment, unsigned kSize, bool kVaries>
NI long frame(int n, long, long, long, long, long, long, long last) {
  alignas(kAlignment) volatile char fixed[kSize];
  fixed[0] = 5;
  long total = 0;
  for (int round = 0; round < 3; ++round) {
    countdown = 1;
    try {
      volatile char* more = fixed + 1;
      if constexpr (kVaries) more = static_cast<char*>(__builtin_alloca(n + round));
      *more = 7;
      Checker checker{fixed, kAlignment};
      large({}, 1, 2, 3, 4, 5, *more);
    } catch (int) {
      total += sink + last;
    }
  }
  return total;
}

int main() {
  const long sums[] = {2102, 1965, 1966, 1963, 2858, 2858, 3079};
  for (int at = 0; at < 7; ++at) {
    if (integers(at) != sums[at]) return 10 + at;
  }
  const double reals[] = {12741.5, 6419.5, 12418.5, 12438.5};
  for (int at = 0; at < 4; ++at) {
    if (floats(at) != reals[at]) return 20 + at;
  }
  if (loop(7) != 12022) return 30;
  const long totals[] = {179, 100, 71, 78, 178};
  for (int at = 0; at < 5; ++at) {
    if (results(at) != totals[at]) return 40 + at;
  }
  for (const auto test : (decltype(&frame<8, 8, false>)[]){
           frame<8, 8, false>, frame<8, 8, true>, frame<128, 8, false>, frame<128, 8, true>,
           frame<8, 70000, false>}) {
    if (test(100, 1, 2, 3, 4, 5, 6, 9) != 42) return 50;
  }
  return 0;
}
