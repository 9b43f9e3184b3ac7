#include "src/machine/confinement.h"

#include "src/support/strings.h"

namespace floe {

absl::Status UnsupportedInSandbox(std::string_view what) {
  return absl::UnimplementedError(Concat("unsupported in the sandbox: ", what));
}

absl::Status Unconfined(std::string_view instruction) {
  return UnsupportedInSandbox(Concat("the instruction ", instruction, " is not confined"));
}

absl::Status NativeFrameTooLarge() {
  return absl::ResourceExhaustedError(
      Concat("spills and arguments are past the sandbox's limit of ", kMaxNativeFrameBytes,
             " bytes a frame"));
}

}  // namespace floe
