// The one way to open a module that is in a file, whatever its format.
//
// A message names the construct at fault; the caller adds the file and the function.

#ifndef FLOE_SRC_INPUT_MODULE_FILE_H_
#define FLOE_SRC_INPUT_MODULE_FILE_H_

#include <memory>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "src/ir/cfg.h"
#include "src/ir/limits.h"
#include "src/ir/module_source.h"

namespace floe {

class ModuleFile : public ModuleSource {
 public:
  // Shows each function that is defined or declared as a Cfg without nodes, if Floe has its types.
  virtual void ForEachPrototype(
      absl::FunctionRef<void(const Cfg&, bool never_returns)> visit) const = 0;
};

// What the user allows. Module::optimization says what that comes to.
enum class OptimizerUse : uint8_t { kNever, kOnlyForcedInlining, kIfUnoptimized, kAlways };

namespace bitcode {
struct DebugReader;
// A host that never names it doesn't link it.
extern const DebugReader kDebugReader;
}  // namespace bitcode

struct OpenOptions {
  // The target that it will be compiled for. If empty, the module's own, or else the default.
  std::string_view triple = {};
  Limits limits = {};
  bool reads_weights = true;  // Of branches. Finding them takes time.
  OptimizerUse optimizer = OptimizerUse::kNever;
  const bitcode::DebugReader* debug_reader = nullptr;  // Null drops debug information.
};

// Whether a file that starts so is worth reading to its end.
bool MayBeModule(std::string_view start);

// Reads all but the function bodies. `bytes` must outlive the file.
absl::StatusOr<std::unique_ptr<ModuleFile>> OpenModule(std::string_view bytes,
                                                       const OpenOptions& options = {});

}  // namespace floe

#endif  // FLOE_SRC_INPUT_MODULE_FILE_H_
