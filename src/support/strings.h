// Abseil's string routines, extended to std::string_view: Debian's Abseil has a view of its own.

#ifndef FLOE_SRC_SUPPORT_STRINGS_H_
#define FLOE_SRC_SUPPORT_STRINGS_H_

#include <string>
#include <string_view>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"

namespace floe {

template <typename Piece>
const Piece& ForAbseil(const Piece& piece) {
  return piece;  // NOLINT(bugprone-return-const-ref-from-parameter): used within the expression.
}
inline absl::string_view ForAbseil(std::string_view text) { return {text.data(), text.size()}; }
inline std::string_view FromAbseil(absl::string_view text) { return {text.data(), text.size()}; }

inline bool ConsumePrefix(std::string_view* text, std::string_view prefix) {
  absl::string_view rest = ForAbseil(*text);
  const bool found = absl::ConsumePrefix(&rest, ForAbseil(prefix));
  *text = FromAbseil(rest);
  return found;
}

template <typename... Pieces>
std::string Concat(const Pieces&... pieces) {
  return absl::StrCat(ForAbseil(pieces)...);
}

template <typename... Pieces>
void AppendTo(std::string& text, const Pieces&... pieces) {
  absl::StrAppend(&text, ForAbseil(pieces)...);
}

// A user's name as a message shows it: in single quotes, and on one line.
std::string Quoted(std::string_view name);

}  // namespace floe

#endif  // FLOE_SRC_SUPPORT_STRINGS_H_
