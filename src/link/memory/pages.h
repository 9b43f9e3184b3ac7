// Memory for code and its data.
//
// The pages are private, and start writable; those that become executable stop being writable. A
// second, writable view would let small functions share pages, but it would be shared with a forked
// child too, and debuggers could set no breakpoint in it. So no page of code is ever added to: code
// that is running is never touched.

#ifndef FLOE_SRC_LINK_MEMORY_PAGES_H_
#define FLOE_SRC_LINK_MEMORY_PAGES_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace floe {

uint64_t PageSize();
uint64_t WholePages(uint64_t bytes);

class Pages {
 public:
  // They are zero, and cost only addresses until they are touched.
  static absl::StatusOr<Pages> Map(uint64_t size, unsigned align_log2 = 0);

  Pages() = default;
  Pages(Pages&& other) noexcept { *this = std::move(other); }
  Pages& operator=(Pages&& other) noexcept {
    std::swap(mapping_, other.mapping_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Pages();

  std::span<uint8_t> bytes() const { return bytes_; }

 private:
  std::span<uint8_t> mapping_;
  std::span<uint8_t> bytes_;  // The aligned part.
};

// Each takes part of some Pages, from the start of a page.
absl::Status MakeWritable(std::span<uint8_t> bytes);
absl::Status MakeReadOnly(std::span<uint8_t> bytes);
// This also makes the processor fetch what was written there.
absl::Status MakeExecutable(std::span<uint8_t> bytes);

inline uintptr_t AddressOf(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }
template <typename Result, typename... Parameters>
uintptr_t AddressOf(Result (*function)(Parameters...)) {
  return reinterpret_cast<uintptr_t>(function);
}
template <typename T>
T* PointerTo(uintptr_t address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace floe

#endif  // FLOE_SRC_LINK_MEMORY_PAGES_H_
