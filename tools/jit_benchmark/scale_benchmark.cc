// What a great deal of JIT code costs the process: the time of the host's own throws, and the time
// to remove each module. Each of these must run in a process that has not yet used a JIT.

#include <benchmark/benchmark.h>
#include <floe/builder.h>
#include <floe/jit.h>

#include <algorithm>
#include <cstdint>
#include <ctime>
#include <string>
#include <utility>
#include <vector>

namespace {

using Callback = void();

// What `job` takes of this thread's time, in microseconds.
template <typename Job>
double Time(const Job& job) {
  const auto now = [] {
    timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
  };
  const double start = now();
  job();
  return now() - start;
}

[[gnu::noinline]] void Throw() { throw 1; }
[[gnu::noinline]] void ThrowAndCatch() {
  try {
    Throw();
  } catch (int thrown) {
    benchmark::DoNotOptimize(thrown);
  }
}

double LeastThrowTime() {
  constexpr int kThrows = 100;
  double least = 1e30;
  for (int round = 0; round < 20; ++round) {
    least = std::min(least, Time([] {
                       for (int i = 0; i < kThrows; ++i) ThrowAndCatch();
                     }));
  }
  return least / kThrows;
}

// Times throws before and after `populate`. The process's very first has a price of its own.
template <typename Populate>
void TimeThrows(benchmark::State& state, const Populate& populate) {
  state.counters["usual_first_throw"] = Time(ThrowAndCatch);
  state.counters["usual_throw"] = LeastThrowTime();
  populate();
  state.counters["first_throw"] = Time(ThrowAndCatch);
  state.counters["throw"] = LeastThrowTime();
}

std::string NameFor(int64_t number) { return "f" + std::to_string(number); }

// It passes its argument to atexit, so a module that has called it has a destructor.
void AddFunction(floe::ModuleBuilder& module, int64_t number) {
  using enum floe::ValueType;
  floe::FunctionBuilder f = module.AddFunction(NameFor(number), {kI32, {kPtr}});
  f.Return(f.Call(module.DeclareFunction("atexit", {kI32, {kPtr}}), {f.Param(0)}));
}

int64_t num_destroyed = 0;

void Call(floe::Jit& jit, int64_t number) {
  jit.Function<int(Callback*)>(NameFor(number)).value()([] { ++num_destroyed; });
}

// The oldest goes first, which is the worst order for a list.
void TimeRemoval(benchmark::State& state, floe::Jit& jit,
                 const std::vector<floe::ModuleHandle>& modules) {
  const double time = Time([&] {
    for (const floe::ModuleHandle module : modules) jit.Remove(module).IgnoreError();
  });
  state.counters["removal"] = time / state.range();
  if (num_destroyed != state.range()) state.SkipWithError("a destructor has not run");
}

void ManyModules(benchmark::State& state) {
  floe::Jit jit = floe::Jit::Create().value();
  std::vector<floe::ModuleHandle> modules;
  while (state.KeepRunning()) {
    TimeThrows(state, [&] {
      for (int64_t number = 0; number < state.range(); ++number) {
        floe::ModuleBuilder module;
        AddFunction(module, number);
        modules.push_back(jit.Add(std::move(module)).value());
        Call(jit, number);
      }
    });
    TimeRemoval(state, jit, modules);
  }
}

void ManyLazyFunctions(benchmark::State& state) {
  floe::Jit jit = floe::Jit::Create({.lazy = true}).value();
  std::vector<floe::ModuleHandle> modules;
  while (state.KeepRunning()) {
    TimeThrows(state, [&] {
      floe::ModuleBuilder module;
      for (int64_t number = 0; number < state.range(); ++number) AddFunction(module, number);
      modules.push_back(jit.Add(std::move(module)).value());
      for (int64_t number = 0; number < state.range(); ++number) Call(jit, number);
    });
    TimeRemoval(state, jit, modules);
  }
}

BENCHMARK(ManyModules)->Arg(10'000)->Arg(100'000)->Iterations(1);
BENCHMARK(ManyLazyFunctions)->Arg(10'000)->Arg(100'000)->Iterations(1);

}  // namespace
