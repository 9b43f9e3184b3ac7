// What Jit::Add makes of a module before it compiles it.

#ifndef FLOE_TESTS_INPUT_BUILDER_FINISHED_H_
#define FLOE_TESTS_INPUT_BUILDER_FINISHED_H_

#include <memory>

#include "src/api/builder.h"
#include "src/api/builder_access.h"
#include "src/input/builder/built_module.h"

namespace floe {

inline absl::StatusOr<std::unique_ptr<ModuleSource>> Finished(ModuleBuilder module) {
  if (ModuleOf(module) == nullptr) return module.status();
  return FinishModule(api::DraftOf(ModuleOf(module)), /*keeps_lines=*/false);
}

}  // namespace floe

#endif  // FLOE_TESTS_INPUT_BUILDER_FINISHED_H_
