// A rearrangement of two vectors, told byte by byte so that the types of their lanes don't matter.

#ifndef FLOE_SRC_TARGET_X86_64_SELECT_VECTOR_SHUFFLE_MASK_H_
#define FLOE_SRC_TARGET_X86_64_SELECT_VECTOR_SHUFFLE_MASK_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

namespace floe::x86_64 {

// Each byte of the result is byte 0 to 15 of the first source, or 16 to 31 for the second.
class ShuffleMask {
 public:
  static constexpr int kBytes = 16;
  static constexpr int kAny = -1;
  // Likewise, in lanes of some width. Those past the last are kAny.
  using Lanes = std::array<int8_t, kBytes>;

  // `lane_at` gives the source of each lane of `width` bytes.
  template <typename LaneAt>
  static ShuffleMask Of(int width, LaneAt lane_at) {
    ShuffleMask mask;
    for (int i = 0; i < kBytes; ++i) {
      const int lane = lane_at(i / width);
      mask.bytes_[i] = lane == kAny ? kAny : lane * width + i % width;
    }
    return mask;
  }
  static ShuffleMask Of(int width, const Lanes& lanes) {
    return Of(width, [&](int i) { return lanes[i]; });
  }
  static Lanes AnyLanes() {
    return Of(1, [](int) { return kAny; }).bytes_;
  }

  int operator[](int i) const { return bytes_[i]; }

  // Whether `holds(i, source)` for each byte that matters.
  template <typename Predicate>
  bool All(Predicate holds) const {
    for (int i = 0; i < kBytes; ++i) {
      if (bytes_[i] != kAny && !holds(i, bytes_[i])) return false;
    }
    return true;
  }
  // Replaces the source of each byte that matters by `change(i, source)`.
  template <typename Change>
  ShuffleMask Map(Change change) const {
    return Of(1, [&](int i) { return bytes_[i] == kAny ? kAny : change(i, bytes_[i]); });
  }

  bool Reads(int source) const {
    return !All([=](int, int byte) { return byte / kBytes != source; });
  }
  // Whether each byte stays at its place in its own source.
  bool IsBlend() const {
    return All([](int i, int byte) { return byte % kBytes == i; });
  }
  // The part that one source gives, as a rearrangement of that source alone.
  ShuffleMask From(int source) const {
    return Map([=](int, int byte) { return byte / kBytes == source ? byte % kBytes : kAny; });
  }

  // None if it breaks up lanes of this width.
  std::optional<Lanes> InLanes(int width) const {
    Lanes lanes = AnyLanes();
    const bool is_whole = All([&](int i, int byte) {
      int8_t& lane = lanes[i / width];
      if (lane == kAny) lane = byte / width;
      return byte == lane * width + i % width;
    });
    return is_whole ? std::optional(lanes) : std::nullopt;
  }

 private:
  Lanes bytes_;
};

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_SELECT_VECTOR_SHUFFLE_MASK_H_
