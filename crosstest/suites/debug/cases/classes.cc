// Flags: -fstandalone-debug
// gdb: break geometry::Square::Area
// gdb: break stop
// gdb: continue
// gdb: backtrace
// shows: geometry::Square::Area (this=
// gdb: print *this
// gdb: print side_
// gdb: print kCorners
// gdb: ptype geometry::Square
// gdb: finish
// shows: Value returned is $4 = 6.25
// gdb: continue
// gdb: up
// gdb: set print object on
// gdb: print *shape
// gdb: print geometry::Shape::count
// gdb: print box
// gdb: ptype box
// gdb: print box.Get(1)
// gdb: print mode
// shows: = Mode::kFast
// gdb: print member
// gdb: print reference
// gdb: print hidden
// gdb: print kImported
// gdb: print local
// gdb: print add
// gdb: print numbers
// gdb: print ages
// gdb: print text
// gdb: print *numbers._M_impl._M_start@3
// shows: = {3, 1, 4}
// gdb: print maybe

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace geometry {

struct Named {
  const char* name = "unnamed";
};

class Shape : public virtual Named {
 public:
  Shape() { ++count; }
  virtual ~Shape() = default;
  virtual double Area() const = 0;
  static int count;

 protected:
  int id_ = 9;
};
int Shape::count = 0;

class Square final : public Shape {
 public:
  static constexpr int kCorners = 4;
  explicit Square(double side) : side_(side) {}
  double Area() const override {
    double area = side_ * side_;
    return area;
  }

 private:
  double side_;
};

inline namespace constants {
int kImported = 12;
}

}  // namespace geometry

using namespace geometry;

namespace {
int hidden = -5;
}

enum class Mode : unsigned char { kSlow, kFast = 200 };

template <typename T, int kSize>
struct Box {
  T Get(int i) const { return items[i]; }
  T items[kSize];
};

void stop() {}

int main() {
  struct Local {
    int a, b;
  } local = {1, 2};
  std::unique_ptr<Shape> owner = std::make_unique<Square>(2.5);
  Shape* shape = owner.get();
  Box<long, 2> box = {{10, 20}};
  [[maybe_unused]] Mode mode = Mode::kFast;
  int Local::* member = &Local::b;
  int& reference = hidden;
  auto add = [local](int x) { return x + local.a; };
  std::vector<int> numbers = {3, 1, 4};
  std::map<std::string, int> ages = {{"ice", 2}, {"sea", 4}};
  [[maybe_unused]] std::string text = "a string too long to be stored inline";
  [[maybe_unused]] std::optional<int> maybe = 6;
  double area = shape->Area();
  stop();
  return add(area) + box.Get(0) + local.*member + reference + kImported == 26 ? 0 : 1;
}
