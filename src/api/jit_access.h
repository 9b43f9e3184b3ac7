// What lies behind a Jit. Not a public header.

#ifndef FLOE_SRC_API_JIT_ACCESS_H_
#define FLOE_SRC_API_JIT_ACCESS_H_

#include <utility>
#include <vector>

#include "src/api/jit.h"
#include "src/jit/linker.h"

namespace floe {

struct Jit::State : Linker {
  using Linker::Linker;

  absl::StatusOr<ModuleHandle> AddUnit(std::vector<ModuleInput> inputs) {
    const absl::StatusOr<uint64_t> handle = Add(std::move(inputs));
    if (!handle.ok()) return handle.status();
    return ModuleHandle{*handle};
  }
};

}  // namespace floe

#endif  // FLOE_SRC_API_JIT_ACCESS_H_
