// Takes one function at a time through the passes. Each thread has its own.

#ifndef FLOE_SRC_PIPELINE_FUNCTION_COMPILER_H_
#define FLOE_SRC_PIPELINE_FUNCTION_COMPILER_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "src/code/assembly_text.h"
#include "src/code/function_code.h"
#include "src/ir/module_source.h"
#include "src/machine/target.h"
#include "src/pipeline/options.h"
#include "src/pipeline/pass_table.h"
#include "src/pipeline/timings.h"
#include "src/support/arena.h"

namespace floe {

class FunctionCompiler {
 public:
  FunctionCompiler(std::unique_ptr<Backend> backend, const CompileOptions& options);
  ~FunctionCompiler();

  // Turns to a module, and clears the timings. The output lives in `results`, and is text if there
  // are `assembly_names`.
  void Start(const Module& module, FunctionReader& reader, Arena* results = nullptr,
             const AssemblyNames* assembly_names = nullptr);
  // An error names the function.
  absl::Status Compile(GlobalId function);
  // Runs only the passes of Pass::kOnArrival, which starts by reading, or of Pass::kBottomUp.
  absl::Status RunStage(GlobalId function, Pass::Trait stage);
  Workspace& workspace() { return *workspace_; }
  // Of the function last compiled.
  const FunctionCode& code() const;
  const FunctionText& text() const;
  const std::string& warnings() const;  // A line for each.
  size_t size() const;                  // Of its IR and its inline assembly.

  const Timings& timings() const { return timings_; }

 private:
  using Rows = Vector<uint8_t>;  // Of the table.

  absl::Status SetSubtarget(const FunctionAttributes& attributes);
  absl::Status RunPasses(const Rows& rows);
  absl::Status Inspect(size_t pass, Stopwatch& stopwatch);

  const Module* module_ = nullptr;
  const CompileOptions& options_;
  // The passes that are enabled, by stage.
  Rows on_arrival_, bottom_up_, with_back_end_, back_end_;
  std::unique_ptr<Workspace> workspace_;
  // The attributes that the back end is set for, if it is.
  std::optional<std::string> cpu_;
  std::string features_;
  Timings timings_;
};

}  // namespace floe

#endif  // FLOE_SRC_PIPELINE_FUNCTION_COMPILER_H_
