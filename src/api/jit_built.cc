// This stands apart from the rest of Jit, so that a program that only adds bitcode links no
// builder.

#include <utility>
#include <vector>

#include "src/api/builder.h"
#include "src/api/builder_access.h"
#include "src/api/jit_access.h"

namespace floe {

absl::StatusOr<ModuleHandle> Jit::Add(ModuleBuilder module) {
  auto source = FinishModule(std::move(module));
  if (!source.ok()) return source.status();
  std::vector<ModuleInput> inputs(1);
  inputs[0].source = *std::move(source);
  return state_->AddUnit(std::move(inputs));
}

}  // namespace floe
