#include "src/target/arm32/select/vector/lanes.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

namespace floe::arm32 {
namespace {

using Lanes = std::span<const uint32_t>;

// Whether each lane i that matters is lane `source(i)`, counting modulo `period`.
template <typename Source>
bool Follows(Lanes lanes, uint32_t period, Source source) {
  for (uint32_t i = 0; i < lanes.size(); ++i) {
    if (lanes[i] != kAnyLane && lanes[i] % period != source(i) % period) return false;
  }
  return true;
}

// The instructions that rearrange two registers into two others. `source` gives the lane that goes
// to lane i of result `which`, of n.
struct Interleaving {
  Opcode opcode;
  uint32_t (*source)(uint32_t i, uint32_t which, uint32_t n);
};
constexpr Interleaving kInterleavings[] = {
    {kVzip, [](uint32_t i, uint32_t which, uint32_t n) { return i % 2 * n + (which * n + i) / 2; }},
    {kVuzp, [](uint32_t i, uint32_t which, uint32_t) { return 2 * i + which; }},
    {kVtrn, [](uint32_t i, uint32_t which, uint32_t n) { return i % 2 * n + i / 2 * 2 + which; }},
};

// How far apart two shuffles may be for one instruction to make both.
constexpr uint32_t kSiblingWindow = 24;

// Looks for one instruction that does the shuffle.
VReg TryPermutation(Context& s, Type type, Value a, Value b, Lanes lanes) {
  const uint32_t count = lanes.size();
  const uint32_t size = type.lane().bytes();
  const uint32_t period = a == b ? count : 2 * count;
  const auto known = std::ranges::find_if(lanes, [](uint32_t lane) { return lane != kAnyLane; });
  if (known == lanes.end()) return s.Use(a);

  const uint32_t start = (*known + period - (known - lanes.begin())) % period;
  if (Follows(lanes, period, [=](uint32_t i) { return start + i; })) {
    if (start >= count) std::swap(a, b);
    if (start % count == 0) return s.Use(a);
    return s.Packed(kVext, type, {s.Use(a), s.Use(b)}, start % count * size);
  }
  if (size == 8) return kNo<VReg>;
  if (Follows(lanes, period, [&](uint32_t) { return *known; }))
    return s.Packed(kVdupLane, type, {s.Use(a)}, *known % count);
  for (const auto& [opcode, bytes] :
       {std::pair(kVrev64, 8U), std::pair(kVrev32, 4U), std::pair(kVrev16, 2U)}) {
    const uint32_t group = bytes / size;
    if (group > 1 && Follows(lanes, period, [=](uint32_t i) { return i ^ (group - 1); }))
      return s.Packed(opcode, type, {s.Use(a)});
  }
  for (const Interleaving& form : kInterleavings) {
    for (uint32_t which = 0; which < 2; ++which) {
      if (!Follows(lanes, period, [&](uint32_t i) { return form.source(i, which, count); }))
        continue;
      const VReg results[] = {s.New(kQuad), s.New(kQuad)};
      // The instruction overwrites both of its registers.
      const VReg second =
          s.Use(a) == s.Use(b) ? s.Packed(kVorr, type, {s.Use(b), s.Use(b)}) : s.Use(b);
      s.Emit(form.opcode, size, {results[0], results[1], s.Use(a), second});
      return results[which];
    }
  }
  return kNo<VReg>;
}

// Looks each byte up in one source and then in the other. An index past the table finds nothing.
VReg LookUpLanes(Context& s, Type type, Value a, Value b, Lanes lanes) {
  const uint32_t size = type.lane().bytes();
  const auto indices_into = [&](uint32_t source) {
    PoolEntry entry = {{}, 16};
    for (uint32_t byte = 0; byte < 16; ++byte) {
      const uint32_t lane = lanes[byte / size];
      const bool is_there = lane != kAnyLane && (a == b || lane / lanes.size() == source);
      const uint64_t index = is_there ? lane % lanes.size() * size + byte % size : 0xff;
      entry.words[byte / 8] |= index << byte % 8 * 8;
    }
    return s.QuadConstant(entry);
  };
  const VReg from_a = s.Make(kQuad, kVtbl, 1, {s.Use(a), indices_into(0)});
  return a == b ? from_a : s.Make(kQuad, kVtbx, 1, {from_a, s.Use(b), indices_into(1)});
}

}  // namespace

VReg Splat(Context& s, Type type, Value lane) {
  const VReg source = s.Use(lane);
  if (type.lane() == kF64) return s.Packed(kJoinHalves, type, {source, source});
  return s.Packed(type.lane() == kF32 ? kVdupLane : kVdup, type, {source});
}

VReg WithLane(Context& s, Type type, VReg vector, Value lane, unsigned index) {
  return s.Packed(type.lane().is_int() ? kVmovToLane : kInsertPart, type, {vector, s.Use(lane)},
                  index);
}

VReg Build(Context& s, Inst inst) {
  const Type type = inst.type();
  const std::span<const Value> lanes = s.cfg().list(inst.list());
  const auto is_undefined = [&](Value lane) { return s.At(lane).op() == Op::kUndef; };
  if (type.lane() == kF64 || type.lane() == kI32) {
    const auto half = [&](std::span<const Value> part) {
      if (part.size() == 1) return s.Use(part[0]);
      return s.Make(kDouble, kVmovToDouble, 8, {s.Use(part[0]), s.Use(part[1])});
    };
    const VReg low = half(lanes.first(lanes.size() / 2));
    const std::span<const Value> rest = lanes.last(lanes.size() / 2);
    return s.Packed(kJoinHalves, type,
                    {low, std::ranges::all_of(rest, is_undefined) ? low : half(rest)});
  }
  VReg vector = Splat(s, type, lanes[0]);
  for (unsigned i = 1; i < lanes.size(); ++i) {
    if (lanes[i] != lanes[0] && !is_undefined(lanes[i]))
      vector = WithLane(s, type, vector, lanes[i], i);
  }
  return vector;
}

VReg ExtractLane(Context& s, Inst inst) {
  const Type type = inst.type();
  const Opcode to_core = type == kI32 ? kVmovFromWord : kVmovFromLaneU;
  return s.Make(ClassOf(type), type.is_int() ? to_core : kExtractPart, type.bytes(),
                {s.Use(inst.a())}, s.At(inst.b()).unsigned_value());
}

VReg Shuffle(Context& s, Inst inst) {
  const Type type = inst.type();
  const Lanes lanes = s.cfg().numbers(inst.c<NumberList>());
  const uint32_t count = lanes.size();
  const auto takes_from = [&](uint32_t source) {
    return std::ranges::any_of(lanes, [=](uint32_t lane) { return lane / count == source; });
  };
  const Value a = takes_from(0) ? inst.a() : inst.b();
  const Value b = takes_from(1) ? inst.b() : a;
  const VReg permuted = TryPermutation(s, type, a, b, lanes);
  if (permuted != kNo<VReg>) return permuted;

  // Each half of the result may be a whole half of a source.
  const uint32_t half = count / 2;
  uint32_t sources[2];
  for (uint32_t i = 0; i < 2; ++i) {
    const Lanes part = lanes.subspan(i * half, half);
    sources[i] = *std::ranges::min_element(part) / half % 4;
    if (!Follows(part, 2 * count, [&](uint32_t k) { return sources[i] * half + k; }))
      return LookUpLanes(s, type, a, b, lanes);
  }
  const auto take = [&](uint32_t source) { return s.Half(s.Use(source < 2 ? a : b), source % 2); };
  return s.Packed(kJoinHalves, type, {take(sources[0]), take(sources[1])});
}

// Two shuffles of the same registers may be the two results of one interleaving. The later leaves
// its work to the earlier.
bool SelectInterleavedPair(Context& s, Value value) {
  const Inst inst = s.At(value);
  const uint32_t count = inst.type().lanes();
  if (count == 2) return false;
  const auto is_result = [&](Inst shuffle, const Interleaving& form, uint32_t which) {
    const Lanes lanes = s.cfg().numbers(shuffle.c<NumberList>());
    return std::ranges::count(lanes, kAnyLane) == 0 &&
           Follows(lanes, 2 * count, [&](uint32_t i) { return form.source(i, which, count); });
  };
  for (const Interleaving& form : kInterleavings) {
    const uint32_t which = is_result(inst, form, 0) ? 0 : 1;
    if (!is_result(inst, form, which) || s.Use(inst.a()) == s.Use(inst.b())) continue;
    if (const Value sibling = s.request(value).sibling; sibling != kNo<Value>) {
      s.Emit(form.opcode, inst.type().lane().bytes(),
             {s.Def(which == 0 ? value : sibling), s.Def(which == 0 ? sibling : value),
              s.Use(inst.a()), s.Use(inst.b())});
      return true;
    }
    for (uint32_t distance = 1; distance <= kSiblingWindow; ++distance) {
      const Value earlier = s.Preceding(distance);
      if (earlier == kNo<Value>) break;
      const Inst other = s.At(earlier);
      if (other.op() != Op::kShuffle || other.a() != inst.a() || other.b() != inst.b() ||
          s.request(earlier).sibling != kNo<Value> || !is_result(other, form, 1 - which)) {
        continue;
      }
      s.Use(earlier);
      s.request(earlier).sibling = value;
      return true;
    }
  }
  return false;
}

}  // namespace floe::arm32
