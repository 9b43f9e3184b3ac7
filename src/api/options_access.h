// Turns the public options into the pipeline's. Not a public header.

#ifndef FLOE_SRC_API_OPTIONS_ACCESS_H_
#define FLOE_SRC_API_OPTIONS_ACCESS_H_

#include "absl/status/statusor.h"
#include "src/api/options.h"
#include "src/pipeline/options.h"

namespace floe {

absl::StatusOr<CompileOptions> ResolveOptions(const Options& options);

}  // namespace floe

#endif  // FLOE_SRC_API_OPTIONS_ACCESS_H_
