// Finds the source of a compiled function's code, for those that want no DWARF.

#ifndef FLOE_SRC_CODE_SOURCE_FRAMES_H_
#define FLOE_SRC_CODE_SOURCE_FRAMES_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "src/code/function_debug_info.h"
#include "src/ir/debug_metadata.h"

namespace floe {

// Of the code before the first row.
SourceLocation PrologueLocation(const DebugMetadata& metadata, const FunctionDebugInfo& function);
// The innermost frame's. Its `inlined_at` leads to the others.
SourceLocation LocationAt(const DebugMetadata& metadata, const FunctionDebugInfo& function,
                          uint32_t offset);

// A module's text is cut to this length, since it is repeated for each frame or row.
inline constexpr size_t kMaxSourceText = 4096;

// Each is empty if the module doesn't say. The name is that which the function's symbol would have.
std::string_view FunctionNameOf(const DebugMetadata& metadata, MetadataId scope);
std::string PathOf(const DebugMetadata& metadata, MetadataId scope);

}  // namespace floe

#endif  // FLOE_SRC_CODE_SOURCE_FRAMES_H_
