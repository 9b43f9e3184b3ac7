#include "tools/floe/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "src/input/module_file.h"
#include "src/ir/limits.h"
#include "src/support/strings.h"

namespace floe {
namespace {

constexpr size_t kReadBytes = size_t{1} << 16;
constexpr int kMaxLinks = 40;  // Linux's own limit.
constexpr char kOpenFiles[] = "/proc/self/fd/";

absl::Status SystemError(std::string_view action, int error = errno) {
  return absl::UnavailableError(Concat("cannot ", action, ": ", std::strerror(error)));
}

// With its final slash; empty for the working folder.
std::string FolderOf(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

// Unlike realpath, this copes with a link to a file that doesn't exist yet. It stops at /proc,
// where /dev/stdout and /dev/fd lead: a link there stands for an open file rather than for a name.
std::string FollowLinks(std::string path) {
  struct stat proc = {};
  struct stat link = {};
  for (int depth = 0; depth < kMaxLinks; ++depth) {
    char target[PATH_MAX];
    const ssize_t size = readlink(path.c_str(), target, sizeof(target));
    if (size <= 0) break;
    if (lstat(path.c_str(), &link) == 0 && lstat("/proc/self", &proc) == 0 &&
        link.st_dev == proc.st_dev) {
      break;
    }
    path = Concat(target[0] == '/' ? "" : FolderOf(path), std::string_view(target, size));
  }
  return path;
}

bool WriteAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t size = write(descriptor, bytes.data(), bytes.size());
    if (size < 0) return false;
    bytes.remove_prefix(size);
  }
  return true;
}

// Blocks this thread's signals for as long as it lives.
class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_ = {};
};

}  // namespace

// ----- Input -----

InputFile::~InputFile() {
  if (!mapping_.empty()) munmap(const_cast<char*>(mapping_.data()), mapping_.size());
}

absl::Status InputFile::Open(const std::string& path) {
  if (path == "-") return Load(STDIN_FILENO);
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return SystemError("open");
  absl::Status status = Load(descriptor);
  close(descriptor);
  return status;
}

absl::Status InputFile::Load(int descriptor) {
  struct stat info = {};
  if (fstat(descriptor, &info) == 0 && S_ISREG(info.st_mode) && info.st_size > 0 &&
      lseek(descriptor, 0, SEEK_CUR) == 0) {
    const size_t size = info.st_size;
    const void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (start == MAP_FAILED) return SystemError("map");
    mapping_ = {static_cast<const char*>(start), size};
    return absl::OkStatus();
  }
  while (true) {
    char piece[kReadBytes];
    const ssize_t size = read(descriptor, piece, sizeof(piece));
    if (size < 0) return SystemError("read");
    if (size == 0) return absl::OkStatus();
    copy_.append(piece, size);
    // This much is enough for the reader to say what is wrong, and ends an endless input.
    if (copy_.size() > (MayBeModule(copy_) ? Limits().file_bytes : kReadBytes)) {
      return absl::OkStatus();
    }
  }
}

// ----- Output -----

absl::Status OutputFile::Open() {
  if (path_ == "-") {
    descriptor_ = dup(STDOUT_FILENO);
    return descriptor_ < 0 ? SystemError("open") : absl::OkStatus();
  }
  std::string target = FollowLinks(path_);
  if (struct stat info = {}; lstat(target.c_str(), &info) == 0 && !S_ISREG(info.st_mode)) {
    descriptor_ = open(target.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC);
    return descriptor_ < 0 ? SystemError("open") : absl::OkStatus();
  }
  destination_ = std::move(target);
  // An O_TMPFILE file can be linked only through /proc. Replace reports any other problem.
  if (access(kOpenFiles, X_OK) == 0) {
    descriptor_ =
        open((FolderOf(destination_) + ".").c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
  }
  return absl::OkStatus();
}

void OutputFile::Write(std::string_view bytes) {
  if (!std::exchange(is_open_, true)) status_ = Open();
  if (!status_.ok()) return;
  if (descriptor_ < 0) {
    buffered_ += bytes;
  } else if (!WriteAll(descriptor_, bytes)) {
    status_ = SystemError("write");
  }
}

// The temporary name is beside the destination, since a rename can't cross file systems. While it
// exists, signals are blocked and nothing is allocated, so only SIGKILL could end the command.
absl::Status OutputFile::Replace() {
  const bool is_written = descriptor_ >= 0;
  const std::string source = Concat(kOpenFiles, descriptor_);
  const BlockedSignals blocked;
  std::string temporary;
  for (unsigned attempt = 0;; ++attempt) {
    temporary = Concat(FolderOf(destination_), ".floe-", getpid(), "-", attempt, ".tmp");
    if (is_written) {
      if (linkat(AT_FDCWD, source.c_str(), AT_FDCWD, temporary.c_str(), AT_SYMLINK_FOLLOW) == 0)
        break;
    } else {
      descriptor_ = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
      if (descriptor_ >= 0) break;
    }
    if (errno != EEXIST) return SystemError("create");
  }
  // Some file systems report a full disk only when the file is closed.
  const bool is_whole = WriteAll(descriptor_, buffered_) && close(descriptor_) == 0;
  if (is_whole && std::rename(temporary.c_str(), destination_.c_str()) == 0)
    return absl::OkStatus();
  const int error = errno;
  unlink(temporary.c_str());
  return SystemError(is_whole ? "replace" : "write", error);
}

absl::Status OutputFile::Commit() {
  Write({});
  if (!status_.ok()) return status_;
  if (!destination_.empty()) return Replace();
  return close(descriptor_) == 0 ? absl::OkStatus() : SystemError("write");
}

}  // namespace floe
