// Measures what the sandbox's instances and calls cost, for tools/bench.
// Usage: sandbox_costs GUEST.bc, where the guest is guest.c.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <iterator>
#include <limits>
#include <string>
#include <vector>

#include "src/api/sandbox.h"

namespace floe {
namespace {

constexpr int kRounds = 5;
constexpr int kInstances = 1000;
constexpr int kCalls = 100'000;

template <typename T>
T OrExit(absl::StatusOr<T> value) {
  if (value.ok()) return *std::move(value);
  std::fprintf(stderr, "%s\n", value.status().ToString().c_str());
  std::exit(EXIT_FAILURE);
}

// The least CPU time of several rounds, for each of the `count` things that a round does.
template <typename Round>
void Report(const char* what, int count, const Round& round) {
  double least = std::numeric_limits<double>::max();
  for (int i = 0; i < kRounds; ++i) {
    const std::clock_t start = std::clock();
    round();
    least = std::min<double>(least, std::clock() - start);
  }
  std::printf("%-44s%10.0f ns\n", what, least / CLOCKS_PER_SEC * 1e9 / count);
}

double ResidentKibibytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "VmRSS:";) continue;
  double size = 0;
  status >> size;
  return size;
}

InstanceOptions WithLimit(std::chrono::nanoseconds time_limit) {
  const auto echo = [](SandboxInstance&, std::span<const GuestValue> args) { return args[0]; };
  return {.time_limit = time_limit,
          .imports = {{"echo", {GuestType::kI32, {GuestType::kI32}}, echo}}};
}

void MeasureInstances(const SandboxModule& module) {
  const InstanceOptions options = WithLimit({});
  const double before = ResidentKibibytes();
  std::vector<SandboxInstance> live;
  live.reserve(kInstances);
  for (int i = 0; i < kInstances; ++i) live.push_back(OrExit(module.Instantiate(options)));
  for (SandboxInstance& instance : live) OrExit(instance.Call("add", {GuestValue::I32(1)}));
  std::printf("%-44s%10.0f KiB\n", "Each of 1,000 live instances, resident",
              (ResidentKibibytes() - before) / kInstances);
  live.clear();
  Report("Making an instance, and freeing it", kInstances, [&] {
    for (int i = 0; i < kInstances; ++i) OrExit(module.Instantiate(options));
  });
}

void MeasureCalls(const SandboxModule& module, const char* what, std::chrono::nanoseconds limit) {
  SandboxInstance instance = OrExit(module.Instantiate(WithLimit(limit)));
  const GuestAddress add = OrExit(module.Lookup("add"));
  const GuestValue one[] = {GuestValue::I32(1)};
  Report(what, kCalls, [&] {
    for (int i = 0; i < kCalls; ++i) OrExit(instance.Call(add, one));
  });
}

void Measure(const SandboxModule& module) {
  MeasureInstances(module);
  MeasureCalls(module, "A call into a guest", {});
  MeasureCalls(module, "A call into a guest, with a time limit", std::chrono::hours(1));
  SandboxInstance instance = OrExit(module.Instantiate(WithLimit({})));
  Report("A guest's call of an import", kCalls,
         [&] { OrExit(instance.Call("call_host", {GuestValue::I32(kCalls)})); });
}

}  // namespace
}  // namespace floe

int main(int argc, char** argv) {
  std::ifstream file(argc == 2 ? argv[1] : "", std::ios::binary);
  const std::string bitcode(std::istreambuf_iterator<char>(file), {});
  floe::Measure(floe::OrExit(floe::SandboxModule::Compile(bitcode)));
  return 0;
}
