// Compiles a module's functions in parallel. The object writer, the JIT and the sandbox all get
// their code from here.

#ifndef FLOE_SRC_PIPELINE_COMPILER_H_
#define FLOE_SRC_PIPELINE_COMPILER_H_

#include <forward_list>
#include <memory>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "src/code/assembly_text.h"
#include "src/code/compiled_module.h"
#include "src/code/function_code.h"
#include "src/ir/module_source.h"
#include "src/machine/policy.h"
#include "src/machine/target.h"
#include "src/pipeline/options.h"
#include "src/pipeline/timings.h"
#include "src/support/arena.h"
#include "src/support/id.h"

namespace floe {

class FunctionCompiler;

// Takes a CompiledModule's place when the output is text.
struct CompiledText {
  Vector<FunctionText> functions;
  std::forward_list<Arena> storage;  // One for each thread.
};

// Several threads may use one at once. It keeps the passes' storage from call to call, so that a
// small function costs microseconds. An exception, from an allocation or from the host's callbacks,
// reaches the caller whichever thread it arose on, and leaves the compiler fit for use.
class Compiler {
 public:
  Compiler(const Target& target, const Policy& policy, CompileOptions options);
  ~Compiler();

  const Target& target() const { return target_; }
  const CompileOptions& options() const { return options_; }

  // Each appends the functions to `out`, in their order, and adds to `timings`: with several
  // threads, a pass's time is their sum. Of several faulty functions, the error names the first.
  // One of the threads first runs `side_job`.
  absl::Status Compile(
      const ModuleSource& source, std::span<const GlobalId> functions, CompiledModule& out,
      Timings& timings, absl::FunctionRef<void()> side_job = [] {});
  absl::Status Compile(
      const ModuleSource& source, std::span<const GlobalId> functions, const AssemblyNames& names,
      CompiledText& out, Timings& timings, absl::FunctionRef<void()> side_job = [] {});
  // For a caller that keeps a reader, and is on one of Floe's own stacks. The code lives in
  // `storage`.
  absl::StatusOr<FunctionCode> CompileOne(const Module& module, FunctionReader& reader,
                                          GlobalId function, Arena& storage);
  // Prints them, if the options ask for that.
  void Report(const Timings& timings) const;

  // ----- For the optimiser's own stages -----

  // How many threads are worth starting for that many functions, of that many bytes in all.
  unsigned CountThreads(size_t num_functions, uint64_t bytes) const;
  // After an exception a worker's storage is in no known state, so it is not given back.
  std::unique_ptr<FunctionCompiler> Borrow();
  void GiveBack(std::unique_ptr<FunctionCompiler> compiler);

 private:
  class Job;

  FunctionCode CodeOf(const FunctionCompiler& worker, const Module& module,
                      GlobalId function) const;

  const Target& target_;
  const Policy policy_;
  const CompileOptions options_;

  std::vector<std::unique_ptr<FunctionCompiler>> idle_;  // Under the ProcessLock.
};

}  // namespace floe

#endif  // FLOE_SRC_PIPELINE_COMPILER_H_
