// What a function of the host's sees of the guest that has called it.

#ifndef FLOE_SRC_SANDBOX_RUNTIME_HOST_CALL_H_
#define FLOE_SRC_SANDBOX_RUNTIME_HOST_CALL_H_

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>

#include "src/sandbox/runtime/guest_output.h"

namespace floe::sandbox {

// The checked view: the host's only way to an instance's memory.
class GuestMemory {
 public:
  GuestMemory() = default;
  // The guest has the addresses from `begin` up to `end`.
  GuestMemory(uint8_t* base, uint64_t begin, uint64_t end)
      : base_(base), begin_(begin), end_(end) {}

  // None unless all the bytes are the guest's. An empty view is good at any address.
  std::optional<std::span<uint8_t>> View(uint64_t address, uint64_t size) const {
    if (size == 0) return std::span(base_ + begin_, 0);
    if (address < begin_ || address > end_ || size > end_ - address) return std::nullopt;
    return std::span(base_ + address, static_cast<size_t>(size));
  }
  // Without its terminating zero, which must be the guest's too.
  std::optional<std::string_view> Text(uint64_t address) const {
    if (address < begin_ || address >= end_) return std::nullopt;
    const char* const text = reinterpret_cast<const char*>(base_ + address);
    const size_t length = strnlen(text, end_ - address);
    if (length == end_ - address) return std::nullopt;
    return std::string_view(text, length);
  }

  // These say whether the bytes are the guest's.
  template <typename T>
  bool Read(uint64_t address, T& value) const {
    const auto bytes = View(address, sizeof value);
    if (bytes) std::memcpy(&value, bytes->data(), sizeof value);
    return bytes.has_value();
  }
  template <typename T>
  bool Write(uint64_t address, const T& value) const {
    const auto bytes = View(address, sizeof value);
    if (bytes) std::memcpy(bytes->data(), &value, sizeof value);
    return bytes.has_value();
  }

 private:
  uint8_t* base_ = nullptr;
  uint64_t begin_ = 0;
  uint64_t end_ = 0;
};

// Each argument, and the result, is a value's bits with zeros above them.
struct HostCall {
  const GuestMemory& memory;
  GuestOutput& output;
  uint64_t errno_address;  // Of the guest's library.
  const uint64_t* args;
  uint64_t result = 0;
};

// An import that every guest has. `signature` is the result's type and then the parameters': v for
// void, i and l for integers of 32 and 64 bits, f, d, and p for a pointer or a size.
struct TrustedImport {
  std::string_view signature;
  bool (*run)(HostCall& call);  // False is an out-of-bounds trap.
};

}  // namespace floe::sandbox

#endif  // FLOE_SRC_SANDBOX_RUNTIME_HOST_CALL_H_
