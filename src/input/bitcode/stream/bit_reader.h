// Numbers of fixed and variable width, at any bit position.

#ifndef FLOE_SRC_INPUT_BITCODE_STREAM_BIT_READER_H_
#define FLOE_SRC_INPUT_BITCODE_STREAM_BIT_READER_H_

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
  static constexpr uint32_t kWindowBits = 57;

  BitReader(std::span<const uint8_t> bytes, uint64_t position)
      : bytes_(bytes), position_(position) {}

  uint64_t position() const { return position_; }
  void AlignToWord() { position_ = AlignUp(position_, 32); }
  void Skip(uint64_t bits) { position_ += bits; }

  // At least the next kWindowBits.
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

  // The number at the start of `window`, and its length. That is unpredictable, so up to four
  // chunks are joined without a branch. A longer number gives a length past any window's.
  static uint64_t ShortVbr6(uint64_t window, uint32_t& length) {
    const uint64_t ends = (~window & kMoreBits & LowMask(kShortBits)) | uint64_t{1} << kWindowBits;
    length = std::countr_zero(ends) + 1;
    return JoinChunks(window & (ends ^ (ends - 1)));
  }

  // One load finds where all the numbers in it end, so no number waits for the one before it.
  [[gnu::always_inline]] void Vbr6(uint64_t* numbers, const uint64_t* end) {
    while (numbers != end) {
      const uint64_t window = Peek();
      unsigned used = 0;
      for (uint64_t ends = ~window & kMoreBits; ends != 0; ends &= ends - 1) {
        const uint64_t chunks = (window & (ends ^ (ends - 1))) >> used;
        if (chunks >> kShortBits != 0) [[unlikely]] {
          break;
        }
        *numbers++ = JoinChunks(chunks);
        used = std::countr_zero(ends) + 1;
        if (numbers == end) break;
      }
      position_ += used;
      if (used == 0) [[unlikely]] {
        *numbers++ = Vbr(6);
      }
    }
  }

 private:
  static constexpr uint64_t kMoreBits = 0x20820820820820;  // The top bits of nine 6-bit chunks.
  static constexpr unsigned kShortBits = 24;

  static uint32_t JoinChunks(uint32_t chunks) {
    const uint32_t pairs = (chunks & 0x1f01f) | (chunks >> 1 & 0x3e03e0);
    return (pairs & 0x3ff) | (pairs >> 2 & 0xffc00);
  }

  static uint64_t LoadNearEnd(std::span<const uint8_t> bytes, uint64_t at) {
    uint64_t word = 0;
    for (uint64_t i = bytes.size(); i > at; --i) word = word << 8 | bytes[i - 1];
    return word;
  }

  std::span<const uint8_t> bytes_;
  uint64_t position_;
};

}  // namespace floe::bitcode

#endif  // FLOE_SRC_INPUT_BITCODE_STREAM_BIT_READER_H_
