// The command's input and output. A path of "-" means standard input or output.
// Messages omit the path.

#ifndef FLOE_TOOLS_FLOE_FILES_H_
#define FLOE_TOOLS_FLOE_FILES_H_

#include <string>
#include <string_view>
#include <utility>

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
  std::string_view bytes() const { return mapping_.empty() ? copy_ : mapping_; }

 private:
  absl::Status Load(int descriptor);

  std::string_view mapping_;
  std::string copy_;
};

// Replaces a regular file only once all of the new one is written. Devices and pipes, which can't
// be replaced, are written directly. Symbolic links are followed.
//
// Until then the new file has no name, so nothing is left of it however the command ends. On a file
// system without O_TMPFILE, the contents are buffered in memory.
class OutputFile {
 public:
  // The file is opened by the first write, and closed by Commit.
  explicit OutputFile(std::string path) : path_(std::move(path)) {}

  // Commit reports a failure.
  void Write(std::string_view bytes);
  // After a failure, no unfinished file is left.
  absl::Status Commit();

 private:
  absl::Status Open();
  absl::Status Replace();

  std::string path_;
  bool is_open_ = false;
  int descriptor_ = -1;
  absl::Status status_;
  std::string destination_;  // Empty when writing directly.
  std::string buffered_;     // The contents, while there is no descriptor.
};

}  // namespace floe

#endif  // FLOE_TOOLS_FLOE_FILES_H_
