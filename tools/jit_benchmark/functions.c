// Small functions of the kinds that a JIT's front end makes. FUNCTION names the one to compile.

#include <stdint.h>

// A query's filter and sum, over rows of four columns.
static uint32_t Column(const uint32_t* row, uint64_t index) { return row[index]; }

static uint64_t Query(const uint32_t* words, uint64_t count) {
  uint64_t total = 0;
  for (uint64_t i = 0; i < count / 4; ++i) {
    const uint32_t* row = words + 4 * i;
    if (Column(row, 0) < 900 && Column(row, 1) != 7) total += Column(row, 2) * Column(row, 3);
  }
  return total;
}

static uint32_t Square(uint32_t x) { return x * x; }

static uint64_t Norm(const uint32_t* words, uint64_t count) {
  uint32_t total = 0;
  for (uint64_t i = 0; i < count; ++i) total += Square(words[i]);
  return total;
}

// A dynamic language's arithmetic, on values that carry their types.
struct Boxed {
  enum { kInteger, kFloat } type;
  union {
    int64_t integer;
    double real;
  };
};

static struct Boxed Box(int64_t integer) { return (struct Boxed){kInteger, .integer = integer}; }
static double Real(struct Boxed x) { return x.type == kFloat ? x.real : (double)x.integer; }

static struct Boxed Add(struct Boxed a, struct Boxed b) {
  if (a.type == kInteger && b.type == kInteger) return Box(a.integer + b.integer);
  return (struct Boxed){kFloat, .real = Real(a) + Real(b)};
}

static uint64_t Dynamic(const uint32_t* words, uint64_t count) {
  struct Boxed total = Box(0);
  for (uint64_t i = 0; i < count; ++i)
    total = Add(total, Add(Box(words[i]), Box(total.integer & 1)));
  return (uint64_t)Real(total);
}

// A shader's arithmetic, on vectors that are passed by value.
struct Vector {
  float x, y, z;
};

static struct Vector Blend(struct Vector a, struct Vector b, float t) {
  return (struct Vector){a.x + (b.x - a.x) * t, a.y + (b.y - a.y) * t, a.z + (b.z - a.z) * t};
}
static float Dot(struct Vector a, struct Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

static uint64_t Shade(const uint32_t* words, uint64_t count) {
  const struct Vector light = {0.25F, 0.5F, 0.75F};
  uint64_t total = 0;
  for (uint64_t i = 0; i + 2 < count; i += 3) {
    const struct Vector normal = {(float)words[i], (float)words[i + 1], (float)words[i + 2]};
    total += (int32_t)Dot(Blend(normal, light, 0.5F), light);
  }
  return total;
}

uint64_t run(const uint32_t* words, uint64_t count) { return FUNCTION(words, count); }
