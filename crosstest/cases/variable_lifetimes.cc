// Variables whose scopes are apart may share a slot. Those that are alive together, on an ordinary
// path, round a loop or during unwinding, must keep their contents.
#include <cstring>

namespace {

int faults = 0;

[[gnu::noinline]] void Fill(char* bytes, int size, int with) { std::memset(bytes, with, size); }

[[gnu::noinline]] void Check(const char* bytes, int size, int with) {
  for (int i = 0; i < size; ++i) faults += bytes[i] != with ? 1 : 0;
}

template <int kSize, int kAlignment = 1>
struct alignas(kAlignment) Guard {
  [[gnu::always_inline]] Guard() { Fill(bytes, kSize, kSize % 127); }
  [[gnu::always_inline]] ~Guard() {
    char* volatile address = bytes;
    faults += reinterpret_cast<unsigned long>(address) % kAlignment != 0 ? 1 : 0;
    char scratch[300];
    Fill(scratch, sizeof scratch, 0);
    Check(bytes, kSize, kSize % 127);
  }
  char bytes[kSize];
};

[[gnu::noinline]] void ThrowIf(bool condition) {
  if (condition) throw 1;
}

[[gnu::noinline]] void Scopes(int n) {
  const Guard<40> outer;
  for (int i = 0; i < 3; ++i) {
    if ((n >> i & 1) != 0) {
      const Guard<500> large;
      ThrowIf(n == 5);
    } else {
      const Guard<24, 64> aligned;
      try {
        const Guard<100> inner;
        ThrowIf(n % 3 == 0);
      } catch (int) {
        const Guard<110> handler;
        ThrowIf(n == 6);
      }
    }
    const Guard<7> last;
  }
}

}  // namespace

int main() {
  int caught = 0;
  for (int n = 0; n < 8; ++n) {
    try {
      Scopes(n);
    } catch (int) {
      ++caught;
    }
  }
  return faults == 0 && caught == 2 ? 0 : 1;
}
