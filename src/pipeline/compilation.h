// Compiles a whole module, its functions in parallel, and writes it as an object or as text.

#ifndef FLOE_SRC_PIPELINE_COMPILATION_H_
#define FLOE_SRC_PIPELINE_COMPILATION_H_

#include <atomic>
#include <cstdint>
#include <forward_list>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "src/bitcode/reader.h"
#include "src/machine/target.h"
#include "src/object/assembly_names.h"
#include "src/object/assembly_text.h"
#include "src/object/bytes.h"
#include "src/object/function_code.h"
#include "src/object/object_plan.h"
#include "src/pipeline/options.h"
#include "src/pipeline/timings.h"
#include "src/support/arena.h"
#include "src/support/id.h"

namespace floe {

class Compilation {
 public:
  explicit Compilation(CompileOptions options) : options_(std::move(options)) {}

  // Called once. `bitcode` must outlive the compilation. Of several faulty functions, the error
  // names the module's first.
  absl::Status Compile(std::span<const uint8_t> bitcode);
  // Follows a successful Compile. On failure, nothing has been written.
  absl::Status Write(ByteSink sink);
  // With several threads, a pass's time is their sum.
  std::string TimingReport() const;

 private:
  absl::Status ReadModule(std::span<const uint8_t> bitcode);
  absl::Status ChooseTarget();
  unsigned ChooseThreadCount() const;
  void CompileFunctions();
  void Work();

  const CompileOptions options_;
  std::unique_ptr<BitcodeFile> file_;
  const Target* target_ = nullptr;
  Policy policy_;
  std::optional<ObjectPlan> plan_;
  std::optional<AssemblyNames> assembly_names_;

  // Functions go by their index in plan_->functions(). Only one of these is filled.
  Vector<FunctionCode> code_;
  Vector<FunctionText> text_;

  Vector<uint32_t> queue_;
  std::atomic<uint32_t> next_in_queue_ = 0;
  std::atomic<uint32_t> first_failure_ = ~uint32_t{0};

  std::mutex mutex_;  // Guards the rest, and changes to first_failure_.
  absl::Status status_;
  std::forward_list<Arena> results_;  // One for each thread.
  Timings timings_;
};

}  // namespace floe

#endif  // FLOE_SRC_PIPELINE_COMPILATION_H_
