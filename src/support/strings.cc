#include "src/support/strings.h"

namespace floe {

std::string Quoted(std::string_view name) {
  return Concat("'", absl::Utf8SafeCHexEscape(ForAbseil(name)), "'");
}

}  // namespace floe
