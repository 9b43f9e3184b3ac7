// Formats numbers, strings and ranges.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdint>
#include <iterator>
#include <string>
#include <vector>

#include "corpus.h"

int main(int, char** argv) {
  const std::vector<std::string> names = {"ada", "Grüße", "a rather long name"};
  uint32_t state = 1, hash = 0;
  for (int page = 0; page < 40 * std::stoi(argv[1]); ++page) {
    fmt::memory_buffer text;
    for (int line = 0; line < 100; ++line) {
      const uint32_t n = Random(&state, 1 << 24);
      const std::vector<uint32_t> digits = {n % 10, n / 10 % 10, n / 100};
      fmt::format_to(std::back_inserter(text), "{:>12} {:+08d} {:#x} {} {:.3f} [{}]\n",
                     names[n % 3], static_cast<int>(n) - 99999, uint64_t{n} * n, n / 7.0,
                     n / 1024.0, fmt::join(digits, ", "));
    }
    hash = hash * 31 + Hash(text.data(), text.size());
  }
  fmt::print("{} {:x}\n", names, hash);
}
