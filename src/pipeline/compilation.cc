#include "src/pipeline/compilation.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <mutex>
#include <numeric>
#include <span>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "src/object/assembly_writer.h"
#include "src/object/elf_writer.h"
#include "src/pipeline/function_compiler.h"
#include "src/pipeline/targets.h"
#include "src/pipeline/threads.h"
#include "src/support/strings.h"

namespace floe {
namespace {

// About two milliseconds of work, which repays starting a thread and growing its storage.
constexpr uint64_t kBodyBytesPerThread = 24 << 10;

}  // namespace

absl::Status Compilation::Compile(std::span<const uint8_t> bitcode) {
  Stopwatch stopwatch(options_.time_passes);
  if (absl::Status status = ReadModule(bitcode); !status.ok()) return status;
  stopwatch.Lap(timings_.read_module);
  CompileFunctions();
  return status_;
}

absl::Status Compilation::ReadModule(std::span<const uint8_t> bitcode) {
  auto file = BitcodeFile::Open(bitcode, options_.triple);
  if (!file.ok()) return file.status();
  file_ = *std::move(file);
  if (absl::Status status = ChooseTarget(); !status.ok()) return status;
  plan_.emplace(file_->module(), options_.sections);
  if (absl::Status status = plan_->Compute(); !status.ok()) return status;
  if (options_.format == OutputFormat::kAssembly) assembly_names_.emplace(*plan_);
  return absl::OkStatus();
}

absl::Status Compilation::ChooseTarget() {
  const Module& module = file_->module();
  const auto target = FindTarget(options_.triple.empty() ? module.triple : options_.triple);
  if (!target.ok()) return target.status();
  target_ = *target;
  if (module.pointer_type.bits() != target_->elf.pointer_size * 8U) {
    return absl::InvalidArgumentError(Concat("the module's ", module.pointer_type.bits(),
                                             "-bit pointers don't suit ", target_->name));
  }
  policy_ = {.optimize = options_.optimize,
             .relocation = options_.relocation,
             .may_be_shared = options_.relocation == Policy::Relocation::kPic};
  if (options_.cpu.empty() || target_->knows_cpu(options_.cpu)) return absl::OkStatus();
  return absl::InvalidArgumentError(
      Concat("unknown processor ", Quoted(options_.cpu), " for ", target_->name));
}

unsigned Compilation::ChooseThreadCount() const {
  if (options_.print_after.any()) return 1;
  uint64_t count = options_.threads;
  if (count == 0) {
    uint64_t bytes = 0;
    for (const GlobalId function : plan_->functions()) bytes += file_->body_bytes(function);
    count = bytes / kBodyBytesPerThread;
    if (count > 1) count = std::min<uint64_t>(count, AvailableCores());
  }
  return std::max<uint64_t>(1, std::min<uint64_t>(count, plan_->functions().size()));
}

void Compilation::CompileFunctions() {
  const std::span<const GlobalId> functions = plan_->functions();
  if (assembly_names_) {
    text_.resize(functions.size());
  } else {
    code_.resize(functions.size());
  }
  queue_.resize(functions.size());
  std::iota(queue_.begin(), queue_.end(), 0);
  const unsigned threads = ChooseThreadCount();
  if (threads > 1) {
    // A large function that started last would keep every other thread waiting.
    std::ranges::sort(queue_, std::greater(),
                      [&](uint32_t index) { return file_->body_bytes(functions[index]); });
  }
  RunOnThreads(threads, [this] { Work(); });
}

// After a failure, the functions before it in the module are still compiled, as one of them may
// fail too. So the error that stands doesn't depend on which thread got there first.
void Compilation::Work() {
  std::unique_lock lock(mutex_);
  Arena& results = results_.emplace_front();
  lock.unlock();
  FunctionCompiler compiler(*file_, target_->new_backend(policy_), options_,
                            assembly_names_ ? &*assembly_names_ : nullptr, results);
  for (uint32_t turn = next_in_queue_++; turn < queue_.size(); turn = next_in_queue_++) {
    const uint32_t index = queue_[turn];
    if (index > first_failure_) continue;
    if (absl::Status status = compiler.Compile(plan_->functions()[index]); !status.ok()) {
      const std::lock_guard guard(mutex_);
      if (index > first_failure_) continue;
      first_failure_ = index;
      status_ = std::move(status);
    } else if (assembly_names_) {
      text_[index] = compiler.text();
    } else {
      code_[index] = compiler.code();
    }
  }
  const std::lock_guard guard(mutex_);
  timings_.Add(compiler.timings());
}

absl::Status Compilation::Write(ByteSink sink) {
  Stopwatch stopwatch(options_.time_passes);
  absl::Status status = assembly_names_
                            ? WriteAssembly(*plan_, *assembly_names_, text_, target_->elf, sink)
                            : WriteObject(*plan_, code_, target_->elf, sink);
  stopwatch.Lap(timings_.write);
  return status;
}

std::string Compilation::TimingReport() const {
  return timings_.Report(PassesToRun(options_.optimize, options_.disabled));
}

}  // namespace floe
