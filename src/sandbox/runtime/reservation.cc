#include "src/sandbox/runtime/reservation.h"

#include <sys/mman.h>

#include <cerrno>

#include "src/link/memory/pages.h"
#include "src/support/bits.h"
#include "src/support/process/mappings.h"
#include "src/support/strings.h"

namespace floe::sandbox {
namespace {

// It fails if it would split a mapping in a process that has as many as it may.
bool Unmap(std::span<uint8_t> bytes) {
  return bytes.empty() || munmap(bytes.data(), bytes.size()) == 0;
}

absl::Status Exhausted(const char* verb, uint64_t bytes) {
  const int error = errno;
  return MappingError(Concat(verb, " ", bytes, " bytes"), error);
}

}  // namespace

Reservation::~Reservation() { Unmap(mapping_); }

absl::Status Reservation::Map(uint64_t size, uint64_t alignment, uint64_t guard, uint64_t begin,
                              uint64_t end) {
  const uint64_t needed = size + 2 * guard;
  const uint64_t padded = needed + alignment;
  void* const start = padded > SIZE_MAX ? MAP_FAILED
                                        : mmap(nullptr, padded, PROT_NONE,
                                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return Exhausted("reserve", needed);
  mapping_ = {static_cast<uint8_t*>(start), static_cast<size_t>(padded)};
  const size_t skipped = AlignUp(AddressOf(start) + guard, alignment) - guard - AddressOf(start);
  base_ = mapping_.data() + skipped + guard;
  if (Unmap(mapping_.subspan(skipped + needed))) mapping_ = mapping_.first(skipped + needed);
  if (Unmap(mapping_.first(skipped))) mapping_ = mapping_.subspan(skipped);
  if (mprotect(base_ + begin, end - begin, PROT_READ | PROT_WRITE) == 0) return absl::OkStatus();
  return Exhausted("map", end - begin);
}

bool Reservation::Contains(uintptr_t address) const {
  return address - AddressOf(mapping_.data()) < mapping_.size();
}

}  // namespace floe::sandbox
