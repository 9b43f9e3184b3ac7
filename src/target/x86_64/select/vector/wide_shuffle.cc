// What AVX adds to selection: results that need not overwrite an operand, and ymm registers.
//
// Most instructions treat a ymm register as two xmm registers side by side, so the other files
// serve both widths. This one has what crosses between the halves: joining, splitting and
// shuffling.

#include <algorithm>
#include <array>
#include <optional>

#include "src/target/x86_64/select/selector.h"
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
struct TwinShuffle {
  static std::optional<TwinShuffle> Of(const Sources& bytes) {
    TwinShuffle twin;
    for (int i = 0; i < kHalf; ++i) {
      if (!twin.Add(i, bytes[i], bytes[kHalf + i])) return std::nullopt;
    }
    return twin;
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

std::optional<TwinShuffle> WithinHalves(const Sources& bytes) {
  const std::optional<TwinShuffle> twin = TwinShuffle::Of(bytes);
  return twin.has_value() && std::ranges::all_of(twin->inputs, IsOperand) ? twin : std::nullopt;
}

// Where a byte goes when the two middle quadwords change places. That is all that interleaving two
// vectors, or the reverse, lacks when it is done within each half.
constexpr int kSwapMiddle = 0b11'01'10'00;
int SwapMiddle(int byte) { return byte == kAny || byte / 8 % 4 % 3 == 0 ? byte : byte ^ 24; }

}  // namespace

class InstSelector::WideShuffler {
 public:
  WideShuffler(InstSelector& selector, Inst shuffle)
      : s_(selector), type_(shuffle.type()), operands_{shuffle.a(), shuffle.b()} {}

  VReg Shuffle(const Sources& bytes) {
    const std::optional<TwinShuffle> twin = TwinShuffle::Of(bytes);
    if (WithinHalves(bytes).has_value() || (twin.has_value() && InLanes(bytes, kHalf).has_value()))
      return Do(*twin);
    const bool has_both = From(bytes, 0) != bytes && From(bytes, 1) != bytes;
    const std::optional<Sources> doublewords = InLanes(bytes, 4);
    if (doublewords.has_value()) {
      if (!has_both) return Permute(Use(From(bytes, 0) == bytes ? 0 : 1), bytes);
      if (const VReg result = ByBlendingFirst(bytes); result != kNo<VReg>) return result;
    }
    if (const VReg result = BySwappingMiddle(bytes); result != kNo<VReg>) return result;
    if (twin.has_value()) return Do(*twin);
    if (!doublewords.has_value()) return PickBytes(bytes);

    int from_second = 0;
    for (int i = 0; i < 8; ++i) from_second |= ((*doublewords)[i] >= 8 ? 1 : 0) << i;
    const VReg first = Shuffle(From(bytes, 0));
    return s_.Packed(kBlendpsRRI, first, Shuffle(From(bytes, 1)), from_second);
  }

 private:
  static Sources From(Sources bytes, int operand) {
    for (int8_t& byte : bytes) byte = byte != kAny && byte / kWhole == operand ? byte : kAny;
    return bytes;
  }
  VReg Use(int operand) { return s_.Use(operands_[operand]); }
  template <typename ByteAt>
  VReg Constant(ByteAt byte_at) {
    PoolEntry entry = {{}, kWhole};
    for (int i = 0; i < kWhole; ++i)
      entry.words[i / 8] |= (byte_at(i) & uint64_t{0xff}) << i % 8 * 8;
    return s_.XmmConstant(entry);
  }

  // The halves are numbered through both operands.
  VReg Join(std::array<int, 2> halves) {
    if (IsOperand(halves)) return Use(std::max({halves[0], halves[1], 0}) / 2);
    const int low = halves[0] != kAny ? halves[0] : halves[1];
    const int high = halves[1] != kAny ? halves[1] : low;
    const VReg a = Use(low / 2);
    const VReg b = Use(high / 2);
    if (low % 2 != 0) return s_.Packed(kVperm2f128RRRI, a, b, high % 2 == 0 ? 0x21 : 0x31);
    return high % 2 == 0 ? s_.Packed(kVinsertf128RRRI, a, b, 1)
                         : s_.Packed(kBlendpsRRI, a, b, 0xf0);
  }

  VReg Do(const TwinShuffle& twin) {
    const ShuffleMask mask = ShuffleMask::Of(1, twin.pattern);
    const VReg first = Join(twin.inputs[0]);
    return s_.Shuffle(type_, first, mask.Reads(1) ? Join(twin.inputs[1]) : kNo<VReg>, mask);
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
    return Permute(s_.Packed(kBlendpsRRI, Use(0), second, wanted[1]), bytes);
  }

  // In the result, or else in the operands.
  VReg BySwappingMiddle(const Sources& bytes) {
    Sources other;
    for (int i = 0; i < kWhole; ++i) other[i] = bytes[SwapMiddle(i)];
    if (const std::optional<TwinShuffle> twin = WithinHalves(other))
      return s_.Packed(kVpermqRRI, Do(*twin), kSwapMiddle);
    std::ranges::transform(bytes, other.begin(), SwapMiddle);
    const std::optional<TwinShuffle> twin = WithinHalves(other);
    if (!twin.has_value()) return kNo<VReg>;
    const auto input = [&](int i) {
      return s_.Packed(kVpermqRRI, Join(twin->inputs[i]), kSwapMiddle);
    };
    const ShuffleMask mask = ShuffleMask::Of(1, twin->pattern);
    const VReg first = input(0);
    return s_.Shuffle(type_, first, mask.Reads(1) ? input(1) : kNo<VReg>, mask);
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
      return s_.Packed(kVpermqRRI, source, immediate);
    }
    const Sources lanes = *InLanes(bytes, 4);
    if (std::ranges::all_of(lanes, [](int lane) { return lane == kAny || lane % 8 == 0; }))
      return s_.Packed(kVpbroadcastdRR, source);
    const VReg indices = Constant([&](int i) { return i % 4 == 0 ? lanes[i / 4] & 7 : 0; });
    return s_.Packed(kVpermdRRR, indices, source);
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
      const VReg picked = s_.Packed(kPshufbRR, Join({low, low ^ 1}), Constant(index_at));
      result = result == kNo<VReg> ? picked : s_.Packed(kPorRR, result, picked);
    }
    return result;
  }

  InstSelector& s_;
  const Type type_;
  const Value operands_[2];
};

VReg InstSelector::ShuffleWide(Inst inst) {
  const std::span<const uint32_t> lanes = cfg_->numbers(inst.c<NumberList>());
  const int width = inst.type().lane().bytes();
  Sources bytes;
  for (int i = 0; i < kWhole; ++i) {
    const uint32_t lane = lanes[i / width];
    const bool matters =
        lane != kAnyLane && At(inst.operand(lane / lanes.size())).op() != Op::kUndef;
    const int byte = (lane * width + i % width) % (inst.a() == inst.b() ? kWhole : 2 * kWhole);
    bytes[i] = matters ? byte : kAny;
  }
  return WideShuffler(*this, inst).Shuffle(bytes);
}

VReg InstSelector::JoinHalves(Value low, Value high) {
  const VReg whole = NewXmm(kYmmBytes);
  if (At(high).op() == Op::kUndef || At(high).op() == Op::kZero) {
    // With AVX, writing an xmm register clears the half above it.
    Emit(kMovapsRR, kHalf, {whole, Use(low)});
  } else {
    Emit(kVinsertf128RRRI, kYmmBytes, {whole, Use(low), Use(high)}, 1);
  }
  return whole;
}

VReg InstSelector::Resize(Inst inst) {
  if (inst.type().bytes() == kYmmBytes) return JoinHalves(inst.a(), inst.b());
  if (cfg_->numbers(inst.c<NumberList>())[0] == 0) return Use(inst.a());
  return Packed(kVextractf128RRI, Use(inst.a()), 1);
}

// ----- Calls, which take and give a ymm register as its two halves -----

InstSelector::Arrival InstSelector::ReceiveUpperHalf(Vector<Operand>& operands, Reg reg,
                                                     VReg high) {
  const bool wants_low = !operands.empty() && operands.back().rule.fixed == reg;
  const Arrival arrival = {NewXmm(kYmmBytes), wants_low ? operands.pop_back_val().vreg : kNo<VReg>,
                           high};
  operands.push_back(FixedDef(arrival.whole, reg));
  return arrival;
}

void InstSelector::PassUpperHalf(Reg reg, Value low, Value high) {
  if (At(low).op() != Op::kUndef) operands_.pop_back();
  operands_.push_back(FixedUse(JoinHalves(low, high), reg));
  lists_ymm_ = true;
}

void InstSelector::Split(std::span<const Arrival> arrivals) {
  for (const auto [whole, low, high] : arrivals) {
    if (high != kNo<VReg>) Emit(kVextractf128RRI, kYmmBytes, {high, whole}, 1);
    if (low != kNo<VReg>) Copy(low, whole);
  }
}

void InstSelector::UntieResults() {
  for (const MachineInstId id : code_->entries()) {
    const MachineInst& inst = (*code_)[id];
    const Encoding::Avx avx = EncodingOf(inst.opcode).avx;
    if (avx == Encoding::kFirstSource || avx == Encoding::kResult)
      code_->operands(inst).front().rule = {Role::kDef};
  }
}

}  // namespace floe::x86_64
