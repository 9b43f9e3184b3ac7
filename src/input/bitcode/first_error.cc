#include "src/input/bitcode/first_error.h"

#include <string>

#include "absl/strings/escaping.h"

namespace floe::bitcode {
namespace {

std::string Escaped(std::string_view text) {
  return absl::Utf8SafeCHexEscape({text.data(), text.size()});
}

}  // namespace

void FirstError::Report(absl::StatusCode code, std::string_view message) {
  if (ok_) status_ = absl::Status(code, {message.data(), message.size()});
  ok_ = false;
}

void FirstError::Damaged(std::string_view what) {
  Invalid("damaged bitcode: " + std::string(what));
}

void FirstError::Unsupported(std::string_view what, std::string_view name) {
  Report(absl::StatusCode::kUnimplemented,
         "unsupported " + std::string(what) + (name.empty() ? "" : " ") + Escaped(name));
}

void FirstError::PastLimit(std::string_view what, uint64_t limit) {
  Report(absl::StatusCode::kResourceExhausted,
         std::string(what) + " exceeds the limit of " + std::to_string(limit));
}

void FirstError::UnknownRecord(std::string_view kind, uint64_t code, std::string_view producer) {
  Unsupported(std::string(kind) + " record " + std::to_string(code) + ", written by", producer);
}

void FirstError::Invalid(std::string_view message) {
  Report(absl::StatusCode::kInvalidArgument, message);
}

}  // namespace floe::bitcode
