// Array code written through small classes, which cost nothing only once they are inlined. The
// arguments are the scale and, optionally, the name of the one kernel to run.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "corpus.h"

namespace {

class Range {
 public:
  struct Iterator {
    int operator*() const { return at; }
    void operator++() { ++at; }
    bool operator!=(Iterator other) const { return at != other.at; }
    int at;
  };

  Range(int first, int last) : first_(first), last_(std::max(first, last)) {}
  Iterator begin() const { return {first_}; }
  Iterator end() const { return {last_}; }

 private:
  int first_, last_;
};

struct Point {
  Point operator+(const Point& step) const { return {row + step.row, column + step.column}; }
  Point operator-(const Point& step) const { return {row - step.row, column - step.column}; }
  int row, column;
};
constexpr Point kDown = {1, 0}, kRight = {0, 1};

template <typename T>
class Grid {
 public:
  Grid(int side, uint32_t limit) : side_(side), cells_(side * side) {
    uint32_t state = limit;
    for (T& cell : cells_) cell = static_cast<T>(Random(&state, limit));
  }
  T& operator[](Point at) { return cells_[at.row * side_ + at.column]; }
  const T& operator[](Point at) const { return cells_[at.row * side_ + at.column]; }

  template <typename Visit>
  void ForInterior(Visit visit) const {
    for (const int row : Range(1, side_ - 1)) {
      for (const int column : Range(1, side_ - 1)) visit(Point{row, column});
    }
  }
  double Sum() const {
    double sum = 0;
    ForInterior([&](Point at) { sum += (*this)[at]; });
    return sum;
  }

 private:
  int side_;
  std::vector<T> cells_;
};

template <typename T, typename Rule>
double Evolve(Grid<T> now, int steps, Rule rule) {
  Grid<T> next = now;
  for (int step = 0; step < steps; ++step) {
    now.ForInterior([&](Point at) { next[at] = rule(std::as_const(now), at); });
    std::swap(now, next);
  }
  return now.Sum();
}

template <typename T>
auto Cross(const Grid<T>& grid, Point at) {
  return grid[at - kDown] + grid[at + kDown] + grid[at - kRight] + grid[at + kRight];
}

double Heat(int side, int steps) {
  return Evolve(Grid<float>(side, 100), steps, [](const Grid<float>& grid, Point at) {
    return 0.6F * grid[at] + 0.1F * Cross(grid, at);
  });
}

double Life(int side, int steps) {
  return Evolve(Grid<uint8_t>(side, 2), steps, [](const Grid<uint8_t>& grid, Point at) {
    int neighbours = Cross(grid, at);
    for (const Point corner : {kDown + kRight, kDown - kRight}) {
      neighbours += grid[at + corner] + grid[at - corner];
    }
    return static_cast<uint8_t>((neighbours | grid[at]) == 3);
  });
}

// An expression template: a sum of arrays is computed an element at a time, as it is assigned.
template <typename Element>
struct Lazy {
  Element element;
};
template <typename Element>
Lazy(Element) -> Lazy<Element>;

template <typename A, typename B, typename Operation>
auto Combine(Lazy<A> a, Lazy<B> b, Operation operation) {
  return Lazy{[=](size_t i) { return operation(a.element(i), b.element(i)); }};
}
template <typename A, typename B>
auto operator+(Lazy<A> a, Lazy<B> b) {
  return Combine(a, b, std::plus<>());
}
template <typename B>
auto operator*(double factor, Lazy<B> b) {
  return Combine(Lazy{[=](size_t) { return factor; }}, b, std::multiplies<>());
}

class Field {
 public:
  explicit Field(size_t size) : values_(size + 2) {}
  double& operator[](size_t i) { return values_[i + 1]; }
  auto operator()(int shift = 0) const {
    return Lazy{[this, shift](size_t i) { return values_[i + 1 + shift]; }};
  }
  template <typename Element>
  void Assign(Lazy<Element> source) {
    for (size_t i = 0; i < values_.size() - 2; ++i) (*this)[i] = source.element(i);
  }

 private:
  std::vector<double> values_;
};

double Wave(int side, int steps) {
  Field height(8 * side), speed(8 * side);
  for (const int i : Range(0, 8 * side)) height[i] = std::sin(i * 0.01);
  for (int step = 0; step < steps; ++step) {
    speed.Assign(0.9999 * speed() + 0.1 * (height(-1) + -2 * height() + height(1)));
    height.Assign(height() + 0.1 * speed());
  }
  return height[side];
}

template <typename T, size_t kSize>
struct Vector {
  Vector& operator+=(const Vector& other) {
    for (size_t i = 0; i < kSize; ++i) parts[i] += other.parts[i];
    return *this;
  }
  friend Vector operator*(Vector v, T factor) {
    for (T& part : v.parts) part *= factor;
    return v;
  }
  friend Vector operator-(Vector a, const Vector& b) { return a += b * -1; }
  T Square() const {
    T sum = 0;
    for (const T part : parts) sum += part * part;
    return sum;
  }
  std::array<T, kSize> parts;
};

double Springs(int side, int steps) {
  struct Mass {
    Vector<double, 3> at, speed;
  };
  std::vector<Mass> chain;
  for (const int i : Range(0, 4 * side))
    chain.push_back({{{i * 1.0, i % 3 * 0.1, i % 5 * 0.1}}, {}});
  for (int step = 0; step < steps; ++step) {
    for (size_t i = 1; i < chain.size(); ++i) {
      const auto link = chain[i].at - chain[i - 1].at;
      const auto pull = link * (0.01 * (link.Square() - 1));
      chain[i - 1].speed += pull;
      chain[i].speed += pull * -1;
    }
    for (Mass& mass : chain) {
      mass.speed = mass.speed * 0.99;
      mass.at += mass.speed * 0.1;
    }
  }
  return chain[side].at.Square();
}

constexpr struct {
  const char* name;
  double (*run)(int side, int steps);
  int steps;  // For each unit of the scale.
} kKernels[] = {
    {"heat", Heat, 120}, {"life", Life, 100}, {"wave", Wave, 900}, {"springs", Springs, 350}};

// So that the optimiser doesn't know it.
volatile int grid_side = 130;

}  // namespace

int main(int argc, char** argv) {
  for (const auto& kernel : kKernels) {
    if (argc > 2 && kernel.name != std::string_view(argv[2])) continue;
    // Few enough digits that fusing a product with a sum doesn't show.
    std::printf("%s %.4g\n", kernel.name, kernel.run(grid_side, kernel.steps * std::stoi(argv[1])));
  }
}
