// Idioms of small classes, whose variables must get out of memory and keep their values.
#include <algorithm>
#include <array>
#include <cstdint>

namespace {

volatile int one = 1;

struct Point {
  int row, column;
};
Point Add(Point a, Point b) { return {a.row + b.row, a.column + b.column}; }

struct Triple {
  double Square() const {
    double sum = 0;
    for (const double part : parts) sum += part * part;
    return sum;
  }
  std::array<double, 3> parts;
};
Triple Scaled(Triple triple, double factor) {
  for (double& part : triple.parts) part *= factor;
  return triple;
}

// Only the tag is ever looked at; the rest is carried along, at an odd offset.
struct Tagged {
  uint8_t tag;
  char text[37];
};
Tagged Retagged(Tagged from, int tag) {
  Tagged copy = from;
  copy.tag = tag;
  return copy;
}

[[gnu::noinline]] int Greater(const int* first, int* second) {
  const int local = *first + one;
  const int& chosen = std::max(local, *second);
  *second = 100;
  return chosen;
}

[[gnu::noinline]] int Either(const int* maybe_null) {
  const int fallback = 7;
  return *(maybe_null != nullptr ? maybe_null : &fallback);
}

// On x86-64 it travels as a vector of two floats, and a third.
struct Ray {
  float x, y, z;
};
Ray Stretched(Ray ray, float factor) { return {ray.x * factor, ray.y, ray.z * factor}; }
Ray Swapped(Ray ray) { return Stretched({ray.y, ray.x, ray.z}, 2); }
[[gnu::noinline]] Ray Lifted(Ray ray) {
  ray.z += ray.x + ray.y;
  return ray;
}

}  // namespace

int main() {
  Point sum = {0, 0};
  for (const Point step : {Point{one, -2}, Point{-3, one}}) sum = Add(sum, step);
  if (sum.row != -2 || sum.column != -1) return 1;
  if (Scaled({{1.0 * one, 2, 3}}, 2).Square() != 56) return 2;

  Tagged tagged = {};
  for (int i = 0; i < 37 * one; ++i) tagged.text[i] = static_cast<char>(i + 1);
  const Tagged twice = Retagged(Retagged(tagged, 5), 9);
  if (twice.tag != 9 || !std::ranges::equal(twice.text, tagged.text)) return 3;

  int low = 1, high = 50;
  if (Greater(&low, &high) != 100) return 4;
  high = 0;
  if (Greater(&low, &high) != 2) return 5;
  const Ray ray = Swapped(Lifted(Swapped({static_cast<float>(one), 3, 5})));
  if (ray.x != 2 || ray.y != 6 || ray.z != 34) return 7;
  return Either(nullptr) == 7 && Either(&low) == 1 ? 0 : 6;
}
