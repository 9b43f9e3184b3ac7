#include "src/input/module_file.h"

#include "src/input/bitcode/reader.h"
#include "src/support/process/own_stack.h"

namespace floe {

bool MayBeModule(std::string_view start) { return MayBeBitcode(start); }

absl::StatusOr<std::unique_ptr<ModuleFile>> OpenModule(std::string_view bytes,
                                                       const OpenOptions& options) {
  std::unique_ptr<ModuleFile> file;
  absl::Status status = OnOwnStack([&] { return ReadBitcode(bytes, options, file); });
  if (!status.ok()) return status;
  return file;
}

}  // namespace floe
