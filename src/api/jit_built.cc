// This stands apart from the rest of the JIT's calls, so that a program that only adds bitcode
// links no builder.

#include <utility>
#include <vector>

#include "src/api/builder_access.h"
#include "src/api/errors_access.h"
#include "src/api/jit_access.h"
#include "src/input/builder/built_module.h"
#include "src/pipeline/host.h"

namespace api = floe::api;

floe_error* floe_jit_add_module(floe_jit* jit, floe_module* module, floe_handle* handle) {
  if (floe_error* error =
          api::CheckArguments(__func__, {{"jit", jit != nullptr}, {"module", module != nullptr}})) {
    return error;
  }
  if (!api::IsMade(module)) return api::OutOfMemory();
  return api::AtEdge([&] {
    auto source =
        FinishModule(api::DraftOf(module), /*keeps_lines=*/jit->debug_reader() != nullptr);
    if (!source.ok()) return api::ToError(source.status());
    if (jit->options().optimizer_use() != floe::OptimizerUse::kOnlyForcedInlining)
      (*source)->mutable_module().optimization = floe::Optimization::kFull;
    std::vector<floe::ModuleInput> inputs(1);
    inputs[0].source = *std::move(source);
    return jit->AddUnit(floe::host::core_target(), std::move(inputs), handle);
  });
}
