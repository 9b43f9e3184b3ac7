#include "src/target/x86_64/select/vector/wide_shuffle.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "src/target/x86_64/select/vector/shuffle.h"
#include "src/target/x86_64/select/vector/shuffle_mask.h"

namespace floe::x86_64 {
namespace {

constexpr int kHalf = ShuffleMask::kBytes;
constexpr int kWhole = 2 * kHalf;
constexpr int kAny = ShuffleMask::kAny;

// The source of each byte or lane of a result. Those of the second operand follow the first's.
using Sources = std::array<int8_t, kWhole>;

// None if it breaks up lanes of this width.
std::optional<Sources> InLanes(const Sources& bytes, int width) {
  Sources lanes;
  lanes.fill(kAny);
  for (int i = 0; i < kWhole; ++i) {
    if (bytes[i] == kAny) continue;
    int8_t& lane = lanes[i / width];
    if (lane == kAny) lane = bytes[i] / width;
    if (bytes[i] != lane * width + i % width) return std::nullopt;
  }
  return lanes;
}

// A shuffle that does the same to both halves, once its two inputs have been put together from the
// halves of the operands.
struct HalfwiseShuffle {
  static std::optional<HalfwiseShuffle> Of(const Sources& bytes) {
    HalfwiseShuffle halfwise;
    for (int i = 0; i < kHalf; ++i) {
      if (!halfwise.Add(i, bytes[i], bytes[kHalf + i])) return std::nullopt;
    }
    return halfwise;
  }

  bool Add(int i, int low, int high) {
    if (low == kAny && high == kAny) return true;
    if (low != kAny && high != kAny && low % kHalf != high % kHalf) return false;
    const auto fits = [](int half, int byte) {
      return half == kAny || byte == kAny || half == byte / kHalf;
    };
    for (int input = 0; input < 2; ++input) {
      auto& [low_half, high_half] = inputs[input];
      if (!fits(low_half, low) || !fits(high_half, high)) continue;
      if (low != kAny) low_half = low / kHalf;
      if (high != kAny) high_half = high / kHalf;
      pattern[i] = input * kHalf + std::max(low, high) % kHalf;
      return true;
    }
    return false;
  }

  std::array<int, 2> inputs[2] = {{kAny, kAny}, {kAny, kAny}};
  ShuffleMask::Lanes pattern = ShuffleMask::AnyLanes();
};

// Whether it takes no instruction to put these halves together.
bool IsOperand(std::array<int, 2> halves) {
  const auto [low, high] = halves;
  return (low == kAny || low % 2 == 0) && (high == kAny || high % 2 == 1) &&
         (low == kAny || high == kAny || high == low + 1);
}

std::optional<HalfwiseShuffle> WithinHalves(const Sources& bytes) {
  const std::optional<HalfwiseShuffle> halfwise = HalfwiseShuffle::Of(bytes);
  return halfwise.has_value() && std::ranges::all_of(halfwise->inputs, IsOperand) ? halfwise
                                                                                  : std::nullopt;
}

// Where a byte goes when the two middle quadwords change places. That is all that interleaving two
// vectors, or the reverse, lacks when it is done within each half.
constexpr int kSwapMiddle = 0b11'01'10'00;
int SwapMiddle(int byte) { return byte == kAny || byte / 8 % 4 % 3 == 0 ? byte : byte ^ 24; }

class WideShuffler {
 public:
  WideShuffler(VectorBuilder v, Inst shuffle)
      : v_(v), type_(shuffle.type()), operands_{shuffle.a(), shuffle.b()} {}

  VReg Shuffle(const Sources& bytes) {
    const std::optional<HalfwiseShuffle> halfwise = HalfwiseShuffle::Of(bytes);
    if (WithinHalves(bytes).has_value() ||
        (halfwise.has_value() && InLanes(bytes, kHalf).has_value()))
      return EmitHalfwise(*halfwise);
    const bool has_both = From(bytes, 0) != bytes && From(bytes, 1) != bytes;
    const std::optional<Sources> doublewords = InLanes(bytes, 4);
    if (doublewords.has_value()) {
      if (!has_both) return Permute(Use(From(bytes, 0) == bytes ? 0 : 1), bytes);
      if (const VReg result = ByBlendingFirst(bytes); result != kNo<VReg>) return result;
    }
    if (const VReg result = BySwappingMiddle(bytes); result != kNo<VReg>) return result;
    if (halfwise.has_value()) return EmitHalfwise(*halfwise);
    if (!doublewords.has_value()) return PickBytes(bytes);

    int from_second = 0;
    for (int i = 0; i < 8; ++i) from_second |= ((*doublewords)[i] >= 8 ? 1 : 0) << i;
    const VReg first = Shuffle(From(bytes, 0));
    return v_.Packed(kBlendpsRRI, first, Shuffle(From(bytes, 1)), from_second);
  }

 private:
  static Sources From(Sources bytes, int operand) {
    for (int8_t& byte : bytes) byte = byte != kAny && byte / kWhole == operand ? byte : kAny;
    return bytes;
  }
  VReg Use(int operand) { return v_.context().Use(operands_[operand]); }
  template <typename ByteAt>
  VReg Constant(ByteAt byte_at) {
    PoolEntry entry = {{}, kWhole};
    for (int i = 0; i < kWhole; ++i)
      entry.words[i / 8] |= (byte_at(i) & uint64_t{0xff}) << i % 8 * 8;
    return v_.context().XmmConstant(entry);
  }

  // The halves are numbered through both operands.
  VReg Join(std::array<int, 2> halves) {
    if (IsOperand(halves)) return Use(std::max({halves[0], halves[1], 0}) / 2);
    const int low = halves[0] != kAny ? halves[0] : halves[1];
    const int high = halves[1] != kAny ? halves[1] : low;
    const VReg a = Use(low / 2);
    const VReg b = Use(high / 2);
    if (low % 2 != 0) return v_.Packed(kVperm2f128RRRI, a, b, high % 2 == 0 ? 0x21 : 0x31);
    return high % 2 == 0 ? v_.Packed(kVinsertf128RRRI, a, b, 1)
                         : v_.Packed(kBlendpsRRI, a, b, 0xf0);
  }

  VReg EmitHalfwise(const HalfwiseShuffle& halfwise) {
    const ShuffleMask mask = ShuffleMask::Of(1, halfwise.pattern);
    const VReg first = Join(halfwise.inputs[0]);
    return x86_64::Shuffle(v_, type_, first, mask.Reads(1) ? Join(halfwise.inputs[1]) : kNo<VReg>,
                           mask);
  }

  // For doublewords, if the operands give none from the same place.
  VReg ByBlendingFirst(Sources bytes) {
    int wanted[2] = {};
    for (int8_t& byte : bytes) {
      if (byte == kAny) continue;
      wanted[byte / kWhole] |= 1 << byte % kWhole / 4;
      byte %= kWhole;
    }
    if ((wanted[0] & wanted[1]) != 0) return kNo<VReg>;
    const VReg second = Use(1);
    return Permute(v_.Packed(kBlendpsRRI, Use(0), second, wanted[1]), bytes);
  }

  // In the result, or else in the operands.
  VReg BySwappingMiddle(const Sources& bytes) {
    Sources other;
    for (int i = 0; i < kWhole; ++i) other[i] = bytes[SwapMiddle(i)];
    if (const std::optional<HalfwiseShuffle> halfwise = WithinHalves(other))
      return v_.Packed(kVpermqRRI, EmitHalfwise(*halfwise), kSwapMiddle);
    std::ranges::transform(bytes, other.begin(), SwapMiddle);
    const std::optional<HalfwiseShuffle> halfwise = WithinHalves(other);
    if (!halfwise.has_value()) return kNo<VReg>;
    const auto input = [&](int i) {
      return v_.Packed(kVpermqRRI, Join(halfwise->inputs[i]), kSwapMiddle);
    };
    const ShuffleMask mask = ShuffleMask::Of(1, halfwise->pattern);
    const VReg first = input(0);
    return x86_64::Shuffle(v_, type_, first, mask.Reads(1) ? input(1) : kNo<VReg>, mask);
  }

  // For doublewords from one source.
  VReg Permute(VReg source, const Sources& bytes) {
    const auto stays = [&](const int8_t& byte) {
      return byte == kAny || byte % kWhole == &byte - bytes.data();
    };
    if (std::ranges::all_of(bytes, stays)) return source;
    if (const std::optional<Sources> quadwords = InLanes(bytes, 8)) {
      int immediate = 0;
      for (int i = 0; i < 4; ++i) immediate |= ((*quadwords)[i] & 3) << 2 * i;
      return v_.Packed(kVpermqRRI, source, immediate);
    }
    const Sources lanes = *InLanes(bytes, 4);
    if (std::ranges::all_of(lanes, [](int lane) { return lane == kAny || lane % 8 == 0; }))
      return v_.Packed(kVpbroadcastdRR, source);
    const VReg indices = Constant([&](int i) { return i % 4 == 0 ? lanes[i / 4] & 7 : 0; });
    return v_.Packed(kVpermdRRR, indices, source);
  }

  // pshufb stays within each half, so it runs on each operand as it is and with its halves swapped.
  VReg PickBytes(const Sources& bytes) {
    VReg result = kNo<VReg>;
    for (int low = 0; low < 4; ++low) {
      const auto index_at = [&](int i) {
        const bool is_here = bytes[i] != kAny && bytes[i] / kHalf == (low ^ i / kHalf);
        return is_here ? bytes[i] % kHalf : kAny;
      };
      bool is_needed = false;
      for (int i = 0; i < kWhole; ++i) is_needed |= index_at(i) != kAny;
      if (!is_needed) continue;
      const VReg picked = v_.Packed(kPshufbRR, Join({low, low ^ 1}), Constant(index_at));
      result = result == kNo<VReg> ? picked : v_.Packed(kPorRR, result, picked);
    }
    return result;
  }

  const VectorBuilder v_;
  const Type type_;
  const Value operands_[2];
};

}  // namespace

VReg ShuffleWide(VectorBuilder v, Inst inst) {
  Context& s = v.context();
  const std::span<const uint32_t> lanes = s.cfg().numbers(inst.c<NumberList>());
  const int width = inst.type().lane().bytes();
  Sources bytes;
  for (int i = 0; i < kWhole; ++i) {
    const uint32_t lane = lanes[i / width];
    const bool matters =
        lane != kAnyLane && s.At(inst.operand(lane / lanes.size())).op() != Op::kUndef;
    const int byte = (lane * width + i % width) % (inst.a() == inst.b() ? kWhole : 2 * kWhole);
    bytes[i] = matters ? byte : kAny;
  }
  return WideShuffler(v, inst).Shuffle(bytes);
}

VReg JoinHalves(Context& s, Value low, Value high) {
  const VReg whole = s.NewXmm(kYmmBytes);
  if (s.At(high).op() == Op::kUndef || s.At(high).op() == Op::kZero) {
    // With AVX, writing an xmm register clears the half above it.
    s.Emit(kMovapsRR, kHalf, {whole, s.Use(low)});
  } else {
    s.Emit(kVinsertf128RRRI, kYmmBytes, {whole, s.Use(low), s.Use(high)}, 1);
  }
  return whole;
}

VReg Resize(VectorBuilder v, Inst inst) {
  Context& s = v.context();
  if (inst.type().bytes() > s.TypeOf(inst.a()).bytes()) return JoinHalves(s, inst.a(), inst.b());
  if (s.cfg().numbers(inst.c<NumberList>())[0] == 0) return s.Use(inst.a());
  return v.Packed(kVextractf128RRI, s.Use(inst.a()), 1);
}

}  // namespace floe::x86_64
