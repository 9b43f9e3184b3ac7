// The command's input and output. A path of "-" means the standard one. Messages omit the path.

#ifndef FLOE_TOOLS_FLOE_FILES_H_
#define FLOE_TOOLS_FLOE_FILES_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace floe {

// Maps a regular file, and reads anything else to its end.
class InputFile {
 public:
  InputFile() = default;
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  absl::Status Open(const std::string& path);
  std::span<const uint8_t> bytes() const { return mapping_.empty() ? copy_ : mapping_; }

 private:
  absl::Status Load(int descriptor);

  std::span<const uint8_t> mapping_;
  std::vector<uint8_t> copy_;
};

// Replaces a regular file only once all of the new one is written. Devices and pipes, which can't
// be replaced, are written directly. Symbolic links are followed.
class OutputFile {
 public:
  OutputFile() = default;
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  absl::Status Open(const std::string& path);
  // Commit reports a failure.
  void Write(std::string_view bytes);
  absl::Status Commit();

 private:
  absl::Status OpenTemporary();

  int descriptor_ = -1;
  int write_error_ = 0;
  std::string destination_;
  std::string temporary_;  // Empty when writing directly.
};

}  // namespace floe

#endif  // FLOE_TOOLS_FLOE_FILES_H_
