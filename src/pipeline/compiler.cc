#include "src/pipeline/compiler.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <numeric>
#include <utility>

#include "absl/functional/function_ref.h"
#include "src/code/elf_target.h"
#include "src/pipeline/function_compiler.h"
#include "src/pipeline/inspector.h"
#include "src/pipeline/threads.h"
#include "src/support/process/mappings.h"
#include "src/support/process/own_stack.h"
#include "src/support/process/process_lock.h"
#include "src/support/strings.h"

namespace floe {
namespace {

// About two milliseconds of work, which repays starting a thread and growing its storage.
constexpr uint64_t kBodyBytesPerThread = 24 << 10;

}  // namespace

// One call of Compile, whose threads take the functions from a queue.
class Compiler::Job {
 public:
  // Any thread may call it, once for each index into the functions.
  using Collector = absl::FunctionRef<void(uint32_t index, const FunctionCompiler& worker)>;

  Job(Compiler& compiler, const ModuleSource& source, std::span<const GlobalId> functions,
      const AssemblyNames* names, std::forward_list<Arena>& storage, Timings& timings,
      Collector collect)
      : compiler_(compiler),
        source_(source),
        functions_(functions),
        names_(names),
        storage_(storage),
        timings_(timings),
        collect_(collect) {}

  absl::Status Run(absl::FunctionRef<void()> side_job) {
    if (functions_.empty()) {
      side_job();
      return absl::OkStatus();
    }
    queue_.resize(functions_.size());
    std::iota(queue_.begin(), queue_.end(), 0);
    uint64_t bytes = 0;
    for (const GlobalId function : functions_) bytes += source_.body_bytes(function);
    const uint64_t max_size = source_.module().limits.function_size + 8 * bytes;
    room_ = max_size;
    const unsigned threads = compiler_.CountThreads(functions_.size(), bytes);
    if (threads > 1) {
      // A large function that started last would keep every other thread waiting.
      std::ranges::sort(queue_, std::greater(),
                        [&](uint32_t index) { return source_.body_bytes(functions_[index]); });
    }
    // A thread that can get no stack leaves the work to the others.
    std::atomic<int> stack_error = 0;
    std::atomic<bool> is_side_job_taken = false;
    RunOnThreads(threads, [&] {
      if (!is_side_job_taken.exchange(true)) side_job();
      if (!TryOnOwnStack([this] { WorkOrStopAll(); })) stack_error = errno;
    });
    if (next_in_queue_ == 0) return MappingError("map a stack", stack_error);
    if (room_ >= 0 && status_.ok()) {
      for (const auto& [index, lines] : warnings_) compiler_.options_.print(lines);
    }
    if (room_ >= 0) return status_;
    return absl::ResourceExhaustedError(
        Concat("the size of all the functions exceeds the limit of ", max_size));
  }

 private:
  static constexpr size_t kMaxFunctionsWarned = 64;

  void WorkOrStopAll() {
    try {
      Work();
    } catch (...) {
      next_in_queue_ = queue_.size();
      throw;
    }
  }

  // After a failure, the functions before it are still compiled, as one of them may fail too. So
  // the error that stands doesn't depend on which thread got there first.
  void Work() {
    std::unique_lock lock(mutex_);
    Arena& results = storage_.emplace_front();
    lock.unlock();
    const std::unique_ptr<FunctionReader> reader = source_.NewReader();
    std::unique_ptr<FunctionCompiler> worker = compiler_.Borrow();
    worker->Start(source_.module(), *reader, &results, names_);
    for (uint32_t turn = next_in_queue_++; turn < queue_.size(); turn = next_in_queue_++) {
      const uint32_t index = queue_[turn];
      if (index > first_failure_ || room_ < 0) continue;
      if (absl::Status status = worker->Compile(functions_[index]); !status.ok()) {
        const std::lock_guard guard(mutex_);
        if (index > first_failure_) continue;
        first_failure_ = index;
        status_ = std::move(status);
        continue;
      }
      room_ -= worker->size();
      if (!worker->warnings().empty()) {
        const std::lock_guard guard(mutex_);
        warnings_[index] = worker->warnings();
        if (warnings_.size() > kMaxFunctionsWarned) warnings_.erase(std::prev(warnings_.end()));
      }
      collect_(index, *worker);
    }
    lock.lock();
    timings_.Add(worker->timings());
    compiler_.GiveBack(std::move(worker));
  }

  Compiler& compiler_;
  const ModuleSource& source_;
  const std::span<const GlobalId> functions_;
  const AssemblyNames* const names_;
  std::forward_list<Arena>& storage_;
  Timings& timings_;
  const Collector collect_;

  Vector<uint32_t> queue_;
  std::atomic<uint32_t> next_in_queue_ = 0;
  std::atomic<int64_t> room_ = 0;  // For more IR.
  std::atomic<uint32_t> first_failure_ = ~uint32_t{0};

  std::mutex mutex_;  // Guards the status, the storage, the timings and changes to first_failure_.
  absl::Status status_;
  std::map<uint32_t, std::string> warnings_;  // They are printed in the functions' order.
};

Compiler::Compiler(const Target& target, const Policy& policy, CompileOptions options)
    : target_(target), policy_(policy), options_(std::move(options)) {}

Compiler::~Compiler() = default;

absl::Status Compiler::Compile(const ModuleSource& source, std::span<const GlobalId> functions,
                               CompiledModule& out, Timings& timings,
                               absl::FunctionRef<void()> side_job) {
  const size_t first = out.functions.size();
  out.functions.resize(first + functions.size());
  const auto collect = [&](uint32_t index, const FunctionCompiler& worker) {
    out.functions[first + index] = CodeOf(worker, source.module(), functions[index]);
  };
  return Job(*this, source, functions, nullptr, out.code_storage, timings, collect).Run(side_job);
}

absl::Status Compiler::Compile(const ModuleSource& source, std::span<const GlobalId> functions,
                               const AssemblyNames& names, CompiledText& out, Timings& timings,
                               absl::FunctionRef<void()> side_job) {
  const size_t first = out.functions.size();
  out.functions.resize(first + functions.size());
  const auto collect = [&](uint32_t index, const FunctionCompiler& worker) {
    out.functions[first + index] = worker.text();
  };
  return Job(*this, source, functions, &names, out.storage, timings, collect).Run(side_job);
}

absl::StatusOr<FunctionCode> Compiler::CompileOne(const Module& module, FunctionReader& reader,
                                                  GlobalId function, Arena& storage) {
  std::unique_ptr<FunctionCompiler> worker = Borrow();
  worker->Start(module, reader, &storage);
  absl::Status status = worker->Compile(function);
  const FunctionCode code = CodeOf(*worker, module, function);
  if (!worker->warnings().empty()) options_.print(worker->warnings());
  GiveBack(std::move(worker));
  if (!status.ok()) return status;
  return code;
}

void Compiler::Report(const Timings& timings) const {
  if (!options_.time_passes) return;
  options_.print(options_.inspector->report(timings, options_.passes));
}

FunctionCode Compiler::CodeOf(const FunctionCompiler& worker, const Module& module,
                              GlobalId function) const {
  FunctionCode result = worker.code();
  result.symbol = function;
  result.code.align_log2 =
      std::max(result.code.align_log2, target_.elf.AlignLog2Of(module.globals[function]));
  return result;
}

unsigned Compiler::CountThreads(size_t num_functions, uint64_t bytes) const {
  // The host hears of dumps and pictures in order, and while no other thread of Floe's runs.
  const bool draws = !options_.dot_cfg.empty() || !options_.dot_dag.empty();
  if (options_.print_after.any() || draws || num_functions <= 1) return 1;
  uint64_t count = options_.threads;
  if (count == 0) {
    count = bytes / kBodyBytesPerThread;
    if (count > 1) count = std::min<uint64_t>(count, AvailableCores());
  }
  return std::clamp<uint64_t>(count, 1, num_functions);
}

std::unique_ptr<FunctionCompiler> Compiler::Borrow() {
  if (const ProcessLock lock; !idle_.empty()) {
    std::unique_ptr<FunctionCompiler> compiler = std::move(idle_.back());
    idle_.pop_back();
    return compiler;
  }
  return std::make_unique<FunctionCompiler>(target_.new_backend(policy_), options_);
}

void Compiler::GiveBack(std::unique_ptr<FunctionCompiler> compiler) {
  const ProcessLock lock;
  idle_.push_back(std::move(compiler));
}

}  // namespace floe
