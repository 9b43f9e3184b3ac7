// Reads LLVM bitcode, versions 14 to 22: first the module, then any function body on demand.

#ifndef FLOE_SRC_INPUT_BITCODE_READER_H_
#define FLOE_SRC_INPUT_BITCODE_READER_H_

#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "src/input/module_file.h"

namespace floe {

// Whether it starts as bitcode does, bare or wrapped.
bool MayBeBitcode(std::string_view file);

// It recurses as deep as the limits allow, so it needs one of Floe's own stacks.
absl::Status ReadBitcode(std::string_view bytes, const OpenOptions& options,
                         std::unique_ptr<ModuleFile>& file);

}  // namespace floe

#endif  // FLOE_SRC_INPUT_BITCODE_READER_H_
