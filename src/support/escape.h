#ifndef FLOE_SRC_SUPPORT_ESCAPE_H_
#define FLOE_SRC_SUPPORT_ESCAPE_H_

#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"

namespace floe {

// Makes text fit for one line of a terminal. Quotes and backslashes stay, so a path still opens.
inline std::string EscapeControls(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (absl::ascii_iscntrl(c)) {
      escaped += absl::CHexEscape({&c, 1});
    } else {
      escaped += c;
    }
  }
  return escaped;
}

}  // namespace floe

#endif  // FLOE_SRC_SUPPORT_ESCAPE_H_
