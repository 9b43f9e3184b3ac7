// What lies behind a floe_jit. Not a public header.

#ifndef FLOE_SRC_API_JIT_ACCESS_H_
#define FLOE_SRC_API_JIT_ACCESS_H_

#include <utility>
#include <vector>

#include "src/api/errors_access.h"
#include "src/jit/link/linker.h"

struct floe_jit : floe::Linker {  // NOLINT(readability-identifier-naming)
  using Linker::Linker;

  floe_error* AddUnit(const floe::Target& target, std::vector<floe::ModuleInput> inputs,
                      floe_handle* handle) {
    const absl::StatusOr<uint64_t> added = Add(target, std::move(inputs));
    if (added.ok() && handle != nullptr) *handle = *added;
    return floe::api::ToError(added.status());
  }
};

#endif  // FLOE_SRC_API_JIT_ACCESS_H_
