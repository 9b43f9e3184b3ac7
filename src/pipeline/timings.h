// Where a compilation's time went.

#ifndef FLOE_SRC_PIPELINE_TIMINGS_H_
#define FLOE_SRC_PIPELINE_TIMINGS_H_

#include <array>
#include <chrono>
#include <cstdint>
#include <string>
#include <utility>

#include "src/pipeline/pass_table.h"

namespace floe {

// Reads no clock unless it is on.
class Stopwatch {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Stopwatch(bool is_on) : is_on_(is_on) { Restart(); }

  void Restart() {
    if (is_on_) start_ = Clock::now();
  }
  // Adds the time since the start to `total`, and starts again.
  void Lap(Clock::duration& total) {
    if (!is_on_) return;
    const Clock::time_point now = Clock::now();
    total += now - std::exchange(start_, now);
  }

 private:
  bool is_on_;
  Clock::time_point start_;
};

struct Timings {
  using Duration = Stopwatch::Clock::duration;

  // Adds another thread's passes.
  void Add(const Timings& other);
  // A header, a line for each stage, and their total.
  std::string Report(const PassTable& table) const;

  Duration read_module = {};
  std::array<Duration, kMaxPasses> passes = {};
  PassSet passes_run;
  Duration verify = {};
  Duration write = {};
  uint64_t num_instructions = 0;  // LLVM's, as they were read.
};

}  // namespace floe

#endif  // FLOE_SRC_PIPELINE_TIMINGS_H_
