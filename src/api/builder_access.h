// What lies behind a floe_module. Not a public header.

#ifndef FLOE_SRC_API_BUILDER_ACCESS_H_
#define FLOE_SRC_API_BUILDER_ACCESS_H_

#include "src/api/floe.h"
#include "src/input/builder/module_draft.h"

namespace floe::api {

// A floe_module is a draft by another name, as a floe_function is.
inline builder::ModuleDraft& DraftOf(const floe_module* module) {
  return *reinterpret_cast<builder::ModuleDraft*>(const_cast<floe_module*>(module));
}

}  // namespace floe::api

#endif  // FLOE_SRC_API_BUILDER_ACCESS_H_
