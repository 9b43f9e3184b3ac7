// A run of addresses, of which only a part can be touched.

#ifndef FLOE_SRC_SANDBOX_RUNTIME_RESERVATION_H_
#define FLOE_SRC_SANDBOX_RUNTIME_RESERVATION_H_

#include <cstdint>
#include <span>

#include "absl/status/status.h"

namespace floe::sandbox {

class Reservation {
 public:
  Reservation() = default;
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  // The pages go back to the system, so no later instance sees what they held.
  ~Reservation();

  // Takes `size` bytes at a multiple of `alignment`, and `guard` more on either side. Of those,
  // the bytes from `begin` up to `end` are zero and writable. All the numbers are whole pages.
  absl::Status Map(uint64_t size, uint64_t alignment, uint64_t guard, uint64_t begin, uint64_t end);

  uint8_t* base() const { return base_; }
  // With the guards.
  bool Contains(uintptr_t address) const;

 private:
  std::span<uint8_t> mapping_;
  uint8_t* base_ = nullptr;
};

}  // namespace floe::sandbox

#endif  // FLOE_SRC_SANDBOX_RUNTIME_RESERVATION_H_
