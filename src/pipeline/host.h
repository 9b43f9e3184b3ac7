// The target of the machine that Floe runs on, for which the JIT and the sandbox compile.

#ifndef FLOE_SRC_PIPELINE_HOST_H_
#define FLOE_SRC_PIPELINE_HOST_H_

#include <string_view>
#include "src/abi/host.h"
#include "src/machine/target.h"

namespace floe::host {

inline constexpr std::string_view kTriple = kHostAbi.triple;

const Target& target();
const Target& core_target();

}  // namespace floe::host

#endif  // FLOE_SRC_PIPELINE_HOST_H_
