// Takes one function at a time through the passes. Each thread has its own.

#ifndef FLOE_SRC_PIPELINE_FUNCTION_COMPILER_H_
#define FLOE_SRC_PIPELINE_FUNCTION_COMPILER_H_

#include <cstddef>
#include <memory>

#include "absl/status/status.h"
#include "src/bitcode/reader.h"
#include "src/ir/module.h"
#include "src/machine/target.h"
#include "src/object/assembly_text.h"
#include "src/object/function_code.h"
#include "src/pipeline/options.h"
#include "src/pipeline/passes.h"
#include "src/pipeline/timings.h"
#include "src/support/arena.h"

namespace floe {

class FunctionCompiler {
 public:
  // The output is text if there are `assembly_names`. It lives in `results`.
  FunctionCompiler(const BitcodeFile& file, std::unique_ptr<Backend> backend,
                   const CompileOptions& options, const AssemblyNames* assembly_names,
                   Arena& results);
  ~FunctionCompiler();

  // An error names the function.
  absl::Status Compile(GlobalId function);
  // Of the function last compiled.
  const FunctionCode& code() const;
  const FunctionText& text() const;

  const Timings& timings() const { return timings_; }

 private:
  absl::Status SetSubtarget(const FunctionAttributes& attributes);
  absl::Status RunPasses();
  absl::Status Inspect(size_t pass, Stopwatch& stopwatch);

  const Module& module_;
  const CompileOptions& options_;
  PassSet passes_;
  std::unique_ptr<Workspace> workspace_;
  const FunctionAttributes* subtarget_ = nullptr;  // What the back end is set for.
  Timings timings_;
};

}  // namespace floe

#endif  // FLOE_SRC_PIPELINE_FUNCTION_COMPILER_H_
