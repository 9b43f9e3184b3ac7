#include "src/sandbox/reservation.h"

#include <sys/mman.h>

#include "src/jit/pages.h"
#include "src/support/bits.h"
#include "src/support/strings.h"

namespace floe::sandbox {
namespace {

void Unmap(std::span<uint8_t> bytes) {
  if (!bytes.empty()) munmap(bytes.data(), bytes.size());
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
  if (start == MAP_FAILED) {
    return absl::ResourceExhaustedError(Concat("cannot reserve ", needed, " bytes of addresses"));
  }
  const std::span all(static_cast<uint8_t*>(start), static_cast<size_t>(padded));
  const size_t skipped = AlignUp(AddressOf(start) + guard, alignment) - guard - AddressOf(start);
  Unmap(all.first(skipped));
  Unmap(all.subspan(skipped + needed));
  mapping_ = all.subspan(skipped, needed);
  base_ = mapping_.data() + guard;
  if (mprotect(base_ + begin, end - begin, PROT_READ | PROT_WRITE) == 0) return absl::OkStatus();
  return absl::ResourceExhaustedError(Concat("cannot map ", end - begin, " bytes of memory"));
}

bool Reservation::Contains(uintptr_t address) const {
  return address - AddressOf(mapping_.data()) < mapping_.size();
}

}  // namespace floe::sandbox
