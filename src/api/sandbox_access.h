// What the C API's options for an instance hold. Not a public header.

#ifndef FLOE_SRC_API_SANDBOX_ACCESS_H_
#define FLOE_SRC_API_SANDBOX_ACCESS_H_

#include <string>
#include <vector>

#include "src/api/floe_binding.h"
#include "src/sandbox/runtime/instance.h"

namespace floe::api {

struct Grant {
  std::string name;
  std::vector<floe_type> types;  // The result's and then the parameters', as they cross.
  floe_import function;
  void* context;
};

// A pointer crosses as the integer of its width.
constexpr floe_type Crossing(floe_type type) {
  if (type != FLOE_PTR) return type;
  return sizeof(floe_guest_address) == 8 ? FLOE_I64 : FLOE_I32;
}

}  // namespace floe::api

struct floe_instance_options {  // NOLINT(readability-identifier-naming)
  floe::sandbox::Limits limits = {FLOE_DEFAULT_MEMORY, FLOE_DEFAULT_STACK, {}};
  floe::sandbox::OutputSink output;
  std::vector<floe::api::Grant> grants;
};

#endif  // FLOE_SRC_API_SANDBOX_ACCESS_H_
