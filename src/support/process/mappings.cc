#include "src/support/process/mappings.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstring>

#include "src/support/strings.h"

namespace floe {
namespace {

constexpr int kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS;

// mmap counts the mappings first, then sees whether the address is taken, and only then whether
// there is room. So asking for a page that is taken tells the two shortages apart.
bool IsPastMappingLimit() {
  const uintptr_t taken = reinterpret_cast<uintptr_t>(&kAnonymous) / getpagesize() * getpagesize();
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  void* page =
      mmap(reinterpret_cast<void*>(taken), 1, PROT_NONE, kAnonymous | MAP_FIXED_NOREPLACE, -1, 0);
  if (page == MAP_FAILED) return errno == ENOMEM;
  munmap(page, 1);  // An emulator may take the address for a hint.
  return false;
}

// Splitting a mapping is refused one short of where making one is, so this makes one more.
bool IsOutOfMappings() {
  void* last = mmap(nullptr, 1, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);  // Joins no other.
  const bool is_out = IsPastMappingLimit();
  if (last != MAP_FAILED) munmap(last, 1);
  return is_out;
}

}  // namespace

absl::Status MappingError(std::string_view action, int error) {
  const char* cause = error != ENOMEM     ? std::strerror(error)
                      : IsOutOfMappings() ? "out of mappings; see vm.max_map_count"
                                          : "out of memory";
  return absl::ResourceExhaustedError(Concat("cannot ", action, ": ", cause));
}

}  // namespace floe
