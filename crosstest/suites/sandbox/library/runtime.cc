// What C++ calls of itself: new and delete, static variables and their destructors.
// Flags: -fno-exceptions
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <new>
#include <vector>

namespace {

struct Noisy {
  explicit Noisy(const char* name) : name(name) { std::printf("made %s\n", name); }
  virtual ~Noisy() { std::printf("destroyed %s\n", name); }
  const char* name;
};

struct alignas(256) Aligned : Noisy {
  Aligned() : Noisy("aligned") {}
};

const Noisy kGlobal("global");

void UseLocal() { static const Noisy kLocal("local"); }

}  // namespace

int main() {
  UseLocal();
  UseLocal();
  const std::shared_ptr<Noisy> shared(new Aligned);
  const auto several = std::make_unique<Aligned[]>(2);
  std::printf("%d\n", static_cast<int>(reinterpret_cast<uintptr_t>(several.get()) % 256));
  const volatile size_t too_much = SIZE_MAX / 4 * 3;
  const void* volatile refused = operator new(too_much, std::nothrow);
  std::printf("%d\n", refused == nullptr);

  std::vector<int> numbers(1);
  while (numbers.size() < 1000) numbers.push_back((numbers.back() * 75 + 74) % 65537);
  std::ranges::sort(numbers);
  std::printf("%d\n", numbers[500]);
  return 0;
}
