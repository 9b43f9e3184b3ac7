#include "src/pipeline/timings.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string>
#include <string_view>

namespace floe {

void Timings::Add(const Timings& other) {
  for (size_t i = 0; i < passes.size(); ++i) passes[i] += other.passes[i];
  passes_run |= other.passes_run;
  verify += other.verify;
  num_instructions += other.num_instructions;
}

std::string Timings::Report(const PassTable& table) const {
  std::string report = "pass                          ms  ns/instruction\n";
  Duration total = {};
  const auto add_line = [&](std::string_view name, Duration time) {
    const double nanoseconds = std::chrono::duration<double, std::nano>(time).count();
    char line[128];
    std::snprintf(line, sizeof(line), "%-20.*s %11.3f %15.1f\n", static_cast<int>(name.size()),
                  name.data(), nanoseconds / 1e6,
                  nanoseconds / static_cast<double>(std::max<uint64_t>(num_instructions, 1)));
    report += line;
    total += time;
  };
  add_line("read-module", read_module);
  for (size_t i = 0; i < table.size(); ++i) {
    if (passes_run[i]) add_line(table[i].name, passes[i]);
  }
  if (verify != Duration::zero()) add_line("verify", verify);
  add_line("write", write);
  add_line("total", total);
  return report;
}

}  // namespace floe
