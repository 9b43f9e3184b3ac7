#include "src/link/memory/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "src/support/bits.h"
#include "src/support/process/mappings.h"
#include "src/support/strings.h"

namespace floe {
namespace {

absl::Status Protect(std::span<uint8_t> bytes, int rights) {
  if (bytes.empty() || mprotect(bytes.data(), bytes.size(), rights) == 0) return absl::OkStatus();
  return MappingError("protect memory", errno);
}

}  // namespace

uint64_t PageSize() { return getpagesize(); }

uint64_t WholePages(uint64_t bytes) { return AlignUp(bytes, PageSize()); }

absl::StatusOr<Pages> Pages::Map(uint64_t size, unsigned align_log2) {
  Pages pages;
  if (size == 0) return pages;
  const uint64_t alignment = WholePages(uint64_t{1} << align_log2);
  const uint64_t padded = WholePages(size) + alignment - PageSize();
  void* start = padded > PTRDIFF_MAX ? MAP_FAILED
                                     : mmap(nullptr, padded, PROT_READ | PROT_WRITE,
                                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) {
    const int error = padded > PTRDIFF_MAX ? ENOMEM : errno;
    return MappingError(Concat("map ", padded, " bytes of memory"), error);
  }
  pages.mapping_ = {static_cast<uint8_t*>(start), static_cast<size_t>(padded)};
  pages.bytes_ = pages.mapping_.subspan(AlignUp(AddressOf(start), alignment) - AddressOf(start),
                                        WholePages(size));
  return pages;
}

// Out of mappings, a hole can't be made amid neighbours that it has joined. Then only the addresses
// are lost.
Pages::~Pages() {
  if (mapping_.empty() || munmap(mapping_.data(), mapping_.size()) == 0) return;
  madvise(mapping_.data(), mapping_.size(), MADV_DONTNEED);
}

absl::Status MakeWritable(std::span<uint8_t> bytes) {
  return Protect(bytes, PROT_READ | PROT_WRITE);
}

absl::Status MakeReadOnly(std::span<uint8_t> bytes) { return Protect(bytes, PROT_READ); }

absl::Status MakeExecutable(std::span<uint8_t> bytes) {
  char* start = reinterpret_cast<char*>(bytes.data());
  __builtin___clear_cache(start, start + bytes.size());
  return Protect(bytes, PROT_READ | PROT_EXEC);
}

}  // namespace floe
