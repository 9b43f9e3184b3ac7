// Numbers of fixed and variable width, at any bit position.

#ifndef FLOE_SRC_BITCODE_BIT_READER_H_
#define FLOE_SRC_BITCODE_BIT_READER_H_

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>

#include "src/support/bits.h"

namespace floe::bitcode {

// Reads zeros past the end of the bytes, so bounds need checking only once a record. A local copy
// lives in registers, where a member would be reloaded after each operand is stored.
class BitReader {
 public:
  BitReader(std::span<const uint8_t> bytes, uint64_t position)
      : bytes_(bytes), position_(position) {}

  uint64_t position() const { return position_; }
  void AlignToWord() { position_ = AlignUp(position_, 32); }
  void Skip(uint64_t bits) { position_ += bits; }

  [[gnu::always_inline]] uint64_t Fixed(uint32_t width) {
    const uint64_t value = Peek() & ((uint64_t{1} << width) - 1);
    position_ += width;
    return value;
  }

  // Chunks of `width` bits, least significant first. A chunk's top bit says that more follow.
  [[gnu::always_inline]] uint64_t Vbr(uint32_t width) {
    const uint64_t more = uint64_t{1} << (width - 1);
    uint64_t value = 0;
    for (uint32_t shift = 0; shift < 64; shift += width - 1) {
      const uint64_t chunk = Fixed(width);
      value |= (chunk & (more - 1)) << shift;
      if (chunk < more) break;
    }
    return value;
  }

  // A number's length is unpredictable, so up to four chunks are joined without a branch.
  [[gnu::always_inline]] uint64_t Vbr6() {
    const uint64_t window = Peek();
    const uint32_t last_chunks = ~window & 0x820820;
    if (last_chunks == 0) [[unlikely]] {
      return Vbr(6);
    }
    position_ += std::countr_zero(last_chunks) + 1;
    const uint32_t chunks = window & (last_chunks ^ (last_chunks - 1));
    const uint32_t pairs = (chunks & 0x1f01f) | (chunks >> 1 & 0x3e03e0);
    return (pairs & 0x3ff) | (pairs >> 2 & 0xffc00);
  }

 private:
  [[gnu::cold, gnu::noinline]] static uint64_t LoadNearEnd(std::span<const uint8_t> bytes,
                                                           uint64_t at) {
    uint64_t word = 0;
    if (at < bytes.size()) std::memcpy(&word, &bytes[at], bytes.size() - at);
    return word;
  }

  // At least the next 57 bits.
  [[gnu::always_inline]] uint64_t Peek() const {
    static_assert(std::endian::native == std::endian::little);
    const uint64_t at = position_ / 8;
    uint64_t word;
    if (at + sizeof word <= bytes_.size()) [[likely]] {
      std::memcpy(&word, bytes_.data() + at, sizeof word);
    } else {
      word = LoadNearEnd(bytes_, at);
    }
    return word >> position_ % 8;
  }

  std::span<const uint8_t> bytes_;
  uint64_t position_;
};

}  // namespace floe::bitcode

#endif  // FLOE_SRC_BITCODE_BIT_READER_H_
