// Keeps the first fault found in the input.
//
// A step that meets a fault reports it here and goes on with a harmless placeholder, so no status
// travels along the hot paths. Cursors stop at the next record.

#ifndef FLOE_SRC_INPUT_BITCODE_FIRST_ERROR_H_
#define FLOE_SRC_INPUT_BITCODE_FIRST_ERROR_H_

#include <string_view>

#include "absl/status/status.h"

namespace floe::bitcode {

class FirstError {
 public:
  bool ok() const { return ok_; }
  const absl::Status& status() const { return status_; }

  // `what` completes "damaged bitcode: ".
  [[gnu::cold]] void Damaged(std::string_view what);
  // `what` and `name` complete "unsupported ". The name comes from the input, so it is escaped.
  [[gnu::cold]] void Unsupported(std::string_view what, std::string_view name = {});
  [[gnu::cold]] void PastLimit(std::string_view what, uint64_t limit);
  [[gnu::cold]] void UnknownRecord(std::string_view kind, uint64_t code, std::string_view producer);
  [[gnu::cold]] void Invalid(std::string_view message);

  // Returns `holds`, and reports damage if it is false.
  bool Expect(bool holds, const char* otherwise) {
    if (!holds) [[unlikely]] {
      Damaged(otherwise);
    }
    return holds;
  }

 private:
  void Report(absl::StatusCode code, std::string_view message);

  bool ok_ = true;
  absl::Status status_;
};

}  // namespace floe::bitcode

#endif  // FLOE_SRC_INPUT_BITCODE_FIRST_ERROR_H_
