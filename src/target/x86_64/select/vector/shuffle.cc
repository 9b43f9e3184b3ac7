#include "src/target/x86_64/select/vector/shuffle.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <utility>

#include "src/support/bits.h"

namespace floe::x86_64 {
namespace {

using Lanes = ShuffleMask::Lanes;

constexpr int kBytes = ShuffleMask::kBytes;
constexpr int kAny = ShuffleMask::kAny;
constexpr int kZeroByte = -2;  // In a pattern.
constexpr VReg kNoMatch = kNo<VReg>;

// These are indexed by the logarithm of a lane's width, and then by low half or high.
constexpr Opcode kUnpacks[][2] = {{kPunpcklbwRR, kPunpckhbwRR},
                                  {kPunpcklwdRR, kPunpckhwdRR},
                                  {kPunpckldqRR, kPunpckhdqRR},
                                  {kPunpcklqdqRR, kPunpckhqdqRR}};
constexpr Opcode kFloatUnpacks[][2] = {{kPunpcklbwRR, kPunpckhbwRR},
                                       {kPunpcklwdRR, kPunpckhwdRR},
                                       {kUnpcklpsRR, kUnpckhpsRR},
                                       {kUnpcklpdRR, kUnpckhpdRR}};

struct ByteShift {
  int width;
  Opcode left;
  Opcode right;
};
constexpr ByteShift kShifts[] = {{16, kPslldqRI, kPsrldqRI},
                                 {8, kPsllqRI, kPsrlqRI},
                                 {4, kPslldRI, kPsrldRI},
                                 {2, kPsllwRI, kPsrlwRI}};

// The immediate that picks four lanes, from `first` on.
int PickFour(const Lanes& lanes, int first = 0) {
  int immediate = 0;
  for (int i = 0; i < 4; ++i)
    immediate |= (lanes[first + i] == kAny ? i : lanes[first + i] % 4) << 2 * i;
  return immediate;
}

// Finds `item` among the two places from `first`, or puts it in a free one. Returns kAny if full.
int PlaceAmongTwo(Lanes& places, int first, int item) {
  for (const int i : {first, first + 1}) {
    if (places[i] == kAny) places[i] = item;
    if (places[i] == item) return i;
  }
  return kAny;
}

// Two shuffles, of which the second rearranges the result of the first.
struct Steps {
  ShuffleMask first;
  ShuffleMask second;
};

// First gathers doublewords, each into the half that `half_for(i, source)` names.
template <typename HalfFor>
std::optional<Steps> GatherDoublewords(const ShuffleMask& mask, HalfFor half_for) {
  Lanes gathered = ShuffleMask::AnyLanes();
  bool fits = true;
  const ShuffleMask rest = mask.Map([&](int i, int byte) {
    const int place = PlaceAmongTwo(gathered, 2 * half_for(i, byte), byte / 4);
    fits &= place != kAny;
    return 4 * place + byte % 4;
  });
  if (!fits) return std::nullopt;
  return Steps{ShuffleMask::Of(4, gathered), rest};
}

// First pairs up the words within each half, so that only doublewords are left to move.
std::optional<Steps> PairWords(const Lanes& words) {
  Lanes pairs = ShuffleMask::AnyLanes();
  Lanes places = ShuffleMask::AnyLanes();
  for (int i = 0; i < 4; ++i) {
    const int low = words[2 * i] != kAny ? words[2 * i] : words[2 * i + 1];
    const int high = words[2 * i + 1] != kAny ? words[2 * i + 1] : low;
    if (low == kAny) continue;
    if (low / 4 != high / 4) return std::nullopt;
    places[i] = PlaceAmongTwo(pairs, low / 4 * 2, 8 * high + low);
    if (places[i] == kAny) return std::nullopt;
  }
  const auto word_at = [&](int i) {
    return pairs[i / 2] == kAny ? kAny : pairs[i / 2] >> 3 * (i % 2) & 7;
  };
  return Steps{ShuffleMask::Of(2, word_at), ShuffleMask::Of(4, places)};
}

class Shuffler {
 public:
  Shuffler(VectorBuilder v, bool is_float) : v_(v), is_float_(is_float) {}

  // A source that the mask doesn't read may be none, unless both are.
  VReg Shuffle(VReg a, VReg b, const ShuffleMask& mask) {
    if (a == b) return Permute(a, mask.Map([](int, int byte) { return byte % kBytes; }));
    if (!mask.Reads(1) && a != kNo<VReg>) return Permute(a, mask);
    if (!mask.Reads(0)) return Permute(b, mask.From(1));
    Request request = {a, b, mask};
    if (IsZero(a)) request = request.Swapped();
    if (IsZero(request.b)) {
      request.zero_source = 1;
      request.mask =
          request.mask.Map([](int i, int byte) { return byte < kBytes ? byte : kBytes + i; });
    }
    for (const auto strategy :
         {&Shuffler::InOneStep, &Shuffler::ByClearing, &Shuffler::ByTwoShufps,
          &Shuffler::ByRotating, &Shuffler::ByPacking, &Shuffler::ByInterleaving}) {
      if (const VReg result = (this->*strategy)(request); result != kNoMatch) return result;
      if (const VReg result = (this->*strategy)(request.Swapped()); result != kNoMatch)
        return result;
    }
    return Merge(request);
  }

 private:
  struct Request {
    Request Swapped() const {
      return {b, a, mask.Map([](int, int byte) { return byte ^ kBytes; }), zero_source ^ 1};
    }
    bool IsZero(int byte) const { return byte == kZeroByte || byte / kBytes == zero_source; }
    // Whether an instruction will do whose byte i comes from `pattern(i)`.
    template <typename Pattern>
    bool Matches(Pattern pattern) const {
      return mask.All([&](int i, int byte) {
        const int given = pattern(i);
        return byte == (a == b ? given % kBytes : given) || (IsZero(byte) && IsZero(given));
      });
    }
    // How far down the first byte that matters has moved.
    int Distance() const {
      int i = 0;
      while (i < kBytes - 1 && (mask[i] == kAny || IsZero(mask[i]))) ++i;
      return mask[i] % kBytes - i;
    }

    VReg a;
    VReg b;
    ShuffleMask mask;
    int zero_source = 2;  // More than 1 if neither is all zeros.
  };

  bool Has(Feature feature) const { return v_.context().has(feature); }
  bool IsZero(VReg vreg) const { return v_.context().IsZeroVector(vreg); }
  template <typename... Operands>
  VReg Emit(Opcode opcode, Operands... operands) {
    return v_.Packed(opcode, operands...);
  }
  template <typename ByteAt>
  VReg Constant(ByteAt byte_at) {
    uint64_t words[2] = {};
    for (int i = 0; i < kBytes; ++i) words[i / 8] |= (byte_at(i) & uint64_t{0xff}) << i % 8 * 8;
    return v_.RepeatedBlocks(words[0], words[1]);
  }
  VReg Unpack(int width, int half, VReg a, VReg b) {
    return x86_64::Unpack(v_, width, is_float_, half, a, b);
  }
  // Moves the bytes of each lane down, or for a negative distance up.
  VReg Shift(const ByteShift& shift, VReg vreg, int distance) {
    return Emit(distance < 0 ? shift.left : shift.right, vreg,
                std::abs(distance) * (shift.width == kBytes ? 1 : 8));
  }
  // Clears the bytes that the mask doesn't take from the first source.
  VReg Keep(VReg vreg, const ShuffleMask& mask) {
    return Emit(is_float_ ? kAndpsRR : kPandRR, vreg,
                Constant([&](int i) { return mask[i] < kBytes ? -1 : 0; }));
  }
  // Clears the bytes that don't matter, too.
  VReg Pshufb(VReg vreg, const ShuffleMask& mask) {
    return Emit(kPshufbRR, vreg, Constant([&](int i) { return mask[i]; }));
  }

  // ----- One source -----

  VReg Permute(VReg vreg, const ShuffleMask& mask) {
    if (mask.IsBlend() || IsZero(vreg)) return vreg;
    if (const std::optional<Lanes> lanes = mask.InLanes(4); lanes.has_value() && !is_float_) {
      return Emit(kPshufdRRI, vreg, PickFour(*lanes));
    }
    const Request request = {vreg, vreg, mask};
    const std::optional<Lanes> words = mask.InLanes(2);
    const bool low_stays = mask.All([](int i, int byte) { return i >= 8 || byte == i; });
    const bool high_stays = mask.All([](int i, int byte) { return i < 8 || byte == i; });
    const bool is_within_halves =
        words.has_value() && mask.All([](int i, int byte) { return i / 8 == byte / 8; });
    if (const VReg result = InOneStep(request); result != kNoMatch) return result;
    if (is_within_halves && (low_stays || high_stays || !Has(kSsse3))) {
      if (!low_stays) vreg = Emit(kPshuflwRRI, vreg, PickFour(*words));
      return high_stays ? vreg : Emit(kPshufhwRRI, vreg, PickFour(*words, 4));
    }
    if (Has(kSsse3)) return Pshufb(vreg, mask);

    if (words.has_value()) {
      std::optional<Steps> steps = PairWords(*words);
      if (!steps.has_value()) steps = GatherDoublewords(mask, [](int i, int) { return i / 8; });
      if (steps.has_value()) return Permute(Permute(vreg, steps->first), steps->second);
    }
    if (const VReg result = ByRotating(request); result != kNoMatch) return result;
    if (const VReg result = ByPacking(request); result != kNoMatch) return result;
    if (!words.has_value()) return PermuteBytes(vreg, mask);
    // The words of either half alone can always be gathered.
    return PermuteAndBlend(
        {vreg, vreg, mask.Map([](int, int byte) { return byte + byte / 8 * kBytes; })});
  }

  // Widens the bytes to words, which can be moved.
  VReg PermuteBytes(VReg vreg, const ShuffleMask& mask) {
    const ShuffleMask doubled = mask.Map([](int i, int byte) { return 2 * byte + i % 2; });
    const bool is_doubled = doubled.InLanes(2).has_value();
    const VReg filler = is_doubled ? vreg : v_.RepeatedConstant(0, 1);
    const VReg low = doubled.Reads(0) ? Unpack(1, 0, vreg, filler) : kNo<VReg>;
    const VReg high = doubled.Reads(1) ? Unpack(1, 1, vreg, filler) : kNo<VReg>;
    if (is_doubled) return Shuffle(low, high, doubled);
    const auto half = [&](int first) {
      return Shuffle(low, high, ShuffleMask::Of(2, [&](int i) { return mask[first + i]; }));
    };
    const VReg first = half(0);
    return Emit(kPackuswbRR, first, half(8));
  }

  // ----- Strategies that suit only some masks -----

  VReg InOneStep(const Request& request) {
    const auto& [a, b, mask, zero_source] = request;
    const int distance = request.Distance();
    for (const ByteShift& shift : kShifts) {
      const auto shifted = [&](int i) {
        const int within = i % shift.width + distance;
        return within >= 0 && within < shift.width ? i + distance : kZeroByte;
      };
      if (distance != 0 && !(is_float_ && a == b) && request.Matches(shifted))
        return Shift(shift, a, distance);
    }
    if (!v_.is_wide() && request.Matches([](int i) { return i < 8 ? i : kZeroByte; }))
      return Emit(kMovqRR, a);
    for (const int width : {8, 4, 2, 1}) {
      for (const int half : {0, 1}) {
        const auto unpacked = [=](int i) {
          return i / width % 2 * kBytes + 8 * half + i / (2 * width) * width + i % width;
        };
        if (request.Matches(unpacked)) return Unpack(width, half, a, b);
      }
    }
    for (const int low : {8, 4}) {
      if (!v_.is_wide() && request.Matches([=](int i) { return i < low ? kBytes + i : i; }))
        return Emit(low == 8 ? kMovsdRR : kMovssRR, a, b);
    }

    const std::optional<Lanes> doublewords = mask.InLanes(4);
    if (doublewords.has_value() &&
        (a == b || mask.All([](int i, int byte) { return i / 8 == byte / kBytes; }))) {
      return Emit(kShufpsRRI, a, b, PickFour(*doublewords));
    }
    const int width = is_float_ && doublewords.has_value() ? 4 : 2;
    const std::optional<Lanes> lanes = mask.InLanes(width);
    if (!Has(kSse41) || !mask.IsBlend() || !lanes.has_value()) return kNoMatch;
    int from_b = 0;
    for (int i = 0; i < kBytes / width; ++i) from_b |= ((*lanes)[i] > i ? 1 : 0) << i;
    if (width == 2) return Emit(kPblendwRRI, a, b, from_b);
    return Emit(kBlendpsRRI, a, b, v_.is_wide() ? from_b * 0x11 : from_b);
  }

  VReg ByClearing(const Request& request) {
    if (request.zero_source != 1) return kNoMatch;
    const ShuffleMask own = request.mask.From(0);
    if (Has(kSsse3) && !own.IsBlend()) return Pshufb(request.a, own);
    return Keep(Permute(request.a, own), request.mask);
  }

  // For three doublewords from `a` and one from `b`: first joins the odd one to its neighbour.
  VReg ByTwoShufps(const Request& request) {
    std::optional<Lanes> lanes = request.mask.InLanes(4);
    const auto is_from_b = [](int lane) { return lane >= 4; };
    if (!lanes.has_value() || std::ranges::count_if(*lanes, is_from_b) != 1) return kNoMatch;
    const int odd = std::ranges::find_if(*lanes, is_from_b) - lanes->begin();
    Lanes pair = ShuffleMask::AnyLanes();
    pair[0] = std::exchange((*lanes)[odd], 0);
    pair[2] = std::exchange((*lanes)[odd ^ 1], 2);
    const VReg joined = Emit(kShufpsRRI, request.b, request.a, PickFour(pair));
    return odd < 2 ? Emit(kShufpsRRI, joined, request.a, PickFour(*lanes))
                   : Emit(kShufpsRRI, request.a, joined, PickFour(*lanes));
  }

  // Each lane takes the top of a's, and then the bottom of b's.
  VReg ByRotating(const Request& request) {
    for (const ByteShift& shift : kShifts) {
      const int distance = request.Distance() & (shift.width - 1);
      const auto rotated = [&](int i) {
        return i + distance + (i % shift.width + distance < shift.width ? 0 : kBytes - shift.width);
      };
      if (distance == 0 || !request.Matches(rotated)) continue;
      if (shift.width == kBytes && Has(kSsse3))
        return Emit(kPalignrRRI, request.b, request.a, distance);
      const VReg low = Shift(shift, request.a, distance);
      return Emit(kPorRR, low, Shift(shift, request.b, distance - shift.width));
    }
    return kNoMatch;
  }

  // Every other byte or word. A pack saturates, so each is first extended over its neighbour.
  VReg ByPacking(const Request& request) {
    for (const int width : {1, 2}) {
      for (const int odd : {0, 1}) {
        if (!request.Matches([=](int i) { return (i / width * 2 + odd) * width + i % width; }))
          continue;
        const bool is_signed = width == 2 && (odd != 0 || !Has(kSse41));
        const auto extend = [&](VReg vreg) {
          if (is_signed) return Emit(kPsradRI, odd != 0 ? vreg : Emit(kPslldRI, vreg, 16), 16);
          return odd != 0 ? Emit(kPsrlwRI, vreg, 8)
                          : Emit(kPandRR, vreg, v_.RepeatedConstant(LowMask(8 * width), 2 * width));
        };
        const VReg low = extend(request.a);
        return Emit(is_signed    ? kPackssdwRR
                    : width == 1 ? kPackuswbRR
                                 : kPackusdwRR,
                    low, request.b == request.a ? low : extend(request.b));
      }
    }
    return kNoMatch;
  }

  // The sources take turns.
  VReg ByInterleaving(const Request& request) {
    const ShuffleMask& mask = request.mask;
    if (mask.IsBlend() || mask.InLanes(4).has_value() || Has(kSsse3)) return kNoMatch;
    for (const int width : {4, 2, 1}) {
      if (!mask.All([=](int i, int byte) { return i / width % 2 == byte / kBytes; })) continue;
      const auto share_of = [&](int source) {
        const ShuffleMask own = mask.From(source);
        return ShuffleMask::Of(1, [&](int i) {
          return i < 8 ? own[(i / width * 2 + source) * width + i % width] : kAny;
        });
      };
      const VReg low = Permute(request.a, share_of(0));
      return Unpack(width, 0, low, Permute(request.b, share_of(1)));
    }
    return kNoMatch;
  }

  // ----- Any two sources -----

  VReg Merge(const Request& request) {
    const auto& [a, b, mask, zero_source] = request;
    const std::optional<Steps> steps =
        GatherDoublewords(mask, [](int, int byte) { return byte / kBytes; });
    if (steps.has_value() && (!mask.IsBlend() || mask.InLanes(4).has_value())) {
      return Permute(Shuffle(a, b, steps->first), steps->second);
    }
    if (mask.IsBlend()) {
      const VReg kept = Keep(a, mask);
      return Emit(kPorRR, kept, Keep(b, request.Swapped().mask));
    }
    if (!Has(kSsse3)) return PermuteAndBlend(request);
    const VReg from_a = Pshufb(a, mask.From(0));
    return Emit(kPorRR, from_a, Pshufb(b, mask.From(1)));
  }

  VReg PermuteAndBlend(const Request& request) {
    const VReg a = Permute(request.a, request.mask.From(0));
    const VReg b = Permute(request.b, request.mask.From(1));
    return Shuffle(a, b, request.mask.Map([](int i, int byte) { return (byte & kBytes) + i; }));
  }

  const VectorBuilder v_;
  const bool is_float_;  // Floats take longer to pass through an integer instruction.
};

}  // namespace

VReg Shuffle(VectorBuilder v, Type type, VReg a, VReg b, const ShuffleMask& mask) {
  return Shuffler(v, type.lane().is_float()).Shuffle(a, b, mask);
}

VReg Unpack(VectorBuilder v, unsigned width, bool is_float, unsigned half, VReg a, VReg b) {
  const Opcode form = (is_float ? kFloatUnpacks : kUnpacks)[Log2(width)][half];
  // It is shorter, but has no form for ymm registers.
  return v.Packed(form == kUnpcklpdRR && !v.is_wide() ? kMovlhpsRR : form, a, b);
}

}  // namespace floe::x86_64
