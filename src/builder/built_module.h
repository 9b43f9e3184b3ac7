// A finished draft, as the pipeline reads it.

#ifndef FLOE_SRC_BUILDER_BUILT_MODULE_H_
#define FLOE_SRC_BUILDER_BUILT_MODULE_H_

#include <memory>

#include "src/builder/module_draft.h"
#include "src/ir/module_source.h"

namespace floe::builder {

std::unique_ptr<ModuleSource> SourceOf(std::shared_ptr<const ModuleDraft> draft);

}  // namespace floe::builder

#endif  // FLOE_SRC_BUILDER_BUILT_MODULE_H_
