#include "src/machine/confinement.h"

#include "src/support/strings.h"

namespace floe {

absl::Status Unconfined(std::string_view instruction) {
  return absl::UnimplementedError(
      Concat("unsupported in the sandbox: the instruction ", instruction, " is not confined"));
}

absl::Status NativeFrameTooLarge() {
  return absl::ResourceExhaustedError(
      Concat("spills and arguments are past the sandbox's limit of ", kMaxNativeFrameBytes,
             " bytes a frame"));
}

}  // namespace floe
