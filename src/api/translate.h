// Translates LLVM bitcode to an ELF object or to assembly text, from memory to memory.

#ifndef FLOE_SRC_API_TRANSLATE_H_
#define FLOE_SRC_API_TRANSLATE_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "options.h"

#pragma GCC visibility push(default)
namespace floe {
inline namespace FLOE_ABI {

enum class FileFormat : uint8_t { kObject, kAssembly };

// The target is the module's own, unless a flag names another.
absl::StatusOr<std::string> Translate(std::string_view bitcode,
                                      FileFormat format = FileFormat::kObject,
                                      const Options& options = {});

// Hands the file to `write` piece by piece, so that it is never whole in memory. On failure,
// nothing has been written, unless memory has run out or `write` has thrown.
absl::Status Translate(std::string_view bitcode, FileFormat format, const Options& options,
                       absl::FunctionRef<void(std::string_view)> write);

// Such as "0.1.0".
const char* Version();

}  // namespace FLOE_ABI
}  // namespace floe
#pragma GCC visibility pop

#include "inline/translate.h"

#endif  // FLOE_SRC_API_TRANSLATE_H_
