#include "src/jit/runtime/jitdump.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <initializer_list>
#include <span>
#include <string_view>
#include <tuple>

#include "src/code/bytes.h"
#include "src/code/source_frames.h"
#include "src/link/memory/pages.h"
#include "src/support/escape.h"
#include "src/support/process/process_lock.h"
#include "src/support/strings.h"

namespace floe {
namespace {

constexpr uint32_t kMagic = 0x4a695444;
constexpr uint32_t kVersion = 1;
constexpr uint32_t kHeaderBytes = 40;
enum RecordId : uint32_t { kCodeLoad = 0, kDebugInfo = 2 };
// Each line repeats its path. A function's lines past this size are left out.
constexpr size_t kMaxDebugInfoBytes = 1 << 26;

// Under the ProcessLock. No descriptor is kept, since a host may close any and reuse its number.
struct DumpFile {
  pid_t owner = 0;  // A forked child starts its own.
  uint64_t num_functions = 0;
  char path[64] = {};
};
constinit DumpFile dump_file;

class Records {
 public:
  std::span<const uint8_t> bytes() const { return bytes_; }

  void AddHeader(uint16_t machine) {
    Add32({kMagic, kVersion, kHeaderBytes, machine, 0, pid_});
    Add64({now_, /*flags*/ 0});
  }

  // A function's lines must come before its code.
  void AddFunction(const CodeBlock& block, size_t i, uint64_t index) {
    const FunctionCode& function = block.functions()[i];
    const uint64_t address = block.address_of(i);
    const size_t size = function.code.bytes.size();
    if (function.debug != nullptr) AddLines(*block.module().debug, *function.debug, address, size);
    const size_t start = Open(kCodeLoad);
    Add32({pid_, static_cast<uint32_t>(gettid())});
    Add64({address, address, size, index});
    AddText(block.name_of(i));
    const auto* code = PointerTo<const uint8_t>(block.address_of(i));
    bytes_.append(code, code + size);
    Close(start);
  }

 private:
  // The clock of `perf record -k mono`.
  static uint64_t Now() {
    timespec time = {};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return uint64_t{1'000'000'000} * time.tv_sec + time.tv_nsec;
  }

  void AddLines(const DebugMetadata& metadata, const FunctionDebugInfo& function, uint64_t address,
                size_t size) {
    const size_t start = Open(kDebugInfo);
    Add64({address, 0});
    const size_t count_field = bytes_.size() - sizeof(uint64_t);
    uint64_t count = 0;
    SourceLocation last;
    const auto add = [&](uint64_t offset, const SourceLocation& location) {
      if (location.line == 0 || bytes_.size() - start > kMaxDebugInfoBytes) return;
      Add64({address + offset});
      Add32({location.line, location.column});
      AddText(PathOf(metadata, location.scope));
      last = location;
      ++count;
    };
    add(0, LocationAt(metadata, function, 0));
    for (const LineRow& row : function.rows) {
      const uint32_t offset = function.offsets[row.label];
      if (offset != 0) add(offset, function[row.location]);
    }
    add(size, last);  // perf ends its table at the last entry.
    StoreNumber(&bytes_[count_field], count, sizeof count);
    count != 0 ? Close(start) : bytes_.truncate(start);
  }

  size_t Open(RecordId id) {
    const size_t start = bytes_.size();
    Add32({id, 0});
    Add64({now_});
    return start;
  }
  void Close(size_t start) {
    StoreNumber(&bytes_[start + sizeof(RecordId)], bytes_.size() - start, sizeof(uint32_t));
  }

  void Add32(std::initializer_list<uint32_t> numbers) {
    for (const uint32_t number : numbers) AppendNumber(number, sizeof number, bytes_);
  }
  void Add64(std::initializer_list<uint64_t> numbers) {
    for (const uint64_t number : numbers) AppendNumber(number, sizeof number, bytes_);
  }
  // perf prints it as it is.
  void AddText(std::string_view text) {
    const std::string escaped = EscapeControls(text);
    bytes_.append(escaped.c_str(), escaped.c_str() + escaped.size() + 1);
  }

  const uint32_t pid_ = getpid();
  const uint64_t now_ = Now();
  Vector<uint8_t> bytes_;
};

// Each sets errno if it fails.
bool NameNewFile() {
  char folder[] = "/tmp/floe-perf-XXXXXX";
  if (mkdtemp(folder) == nullptr) return false;
  std::snprintf(dump_file.path, sizeof dump_file.path, "%s/jit-%d.dump", folder, getpid());
  return true;
}

bool Append(std::span<const uint8_t> bytes, bool is_new) {
  const int flags = O_RDWR | O_APPEND | O_NOFOLLOW | O_CLOEXEC | (is_new ? O_CREAT | O_EXCL : 0);
  const int file = open(dump_file.path, flags, 0600);
  if (file < 0) return false;
  // It stays, for a perf that attaches later. Where /tmp allows no such mapping, perf has the map.
  if (is_new) std::ignore = mmap(nullptr, PageSize(), PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0);
  errno = ENOSPC;  // The cause of a short write.
  const bool is_written = write(file, bytes.data(), bytes.size()) == std::ssize(bytes);
  const int error = errno;
  close(file);
  errno = error;
  return is_written;
}

}  // namespace

absl::Status AddToJitDump(const CodeBlock& block) {
  const ProcessLock lock;
  const bool is_new = dump_file.owner != getpid() || access(dump_file.path, F_OK) != 0;
  Records records;
  if (is_new) records.AddHeader(block.target().machine);
  for (size_t i = 0; i < block.functions().size(); ++i)
    records.AddFunction(block, i, dump_file.num_functions++);
  const bool is_written = (!is_new || NameNewFile()) && Append(records.bytes(), is_new);
  // Nothing can follow half a record.
  dump_file.owner = is_written ? getpid() : 0;
  if (is_written) return absl::OkStatus();
  return absl::UnavailableError(Concat("cannot write a jitdump in /tmp: ", std::strerror(errno)));
}

}  // namespace floe
