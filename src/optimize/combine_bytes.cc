#include "src/optimize/combine_bytes.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>

#include "src/ir/debug_values.h"
#include "src/support/bits.h"

namespace floe {
namespace {

using enum Op;

constexpr uint32_t kMaxBytes = 8;
constexpr int32_t kMaxDistance = 48;  // Between the first access and the last.

// base + index * scale + offset.
struct Location {
  bool IsNear(const Location& other) const {
    return base == other.base && index == other.index && scale == other.scale;
  }

  Value base;
  Value index = kNo<Value>;
  uint32_t scale = 0;
  uint64_t offset = 0;
};

Location Locate(const Cfg& cfg, Value address) {
  Location location = {address};
  if (cfg[address].op() == kOffset) {
    location = {.base = cfg[address].a(),
                .offset = static_cast<uint64_t>(cfg[address].b<int32_t>())};
  }
  const Inst indexed = cfg[location.base];
  if (indexed.op() != kIndex) return location;
  location = {indexed.a(), indexed.b(), indexed.c<uint32_t>(), location.offset};
  const Inst sum = cfg[location.index];
  if (sum.is_sum() && cfg[sum.b()].op() == kConst) {
    location.index = sum.a();
    location.offset += cfg[sum.b()].signed_value() * uint64_t{location.scale};
  }
  return location;
}

// Says where in memory each byte of a number is, the least significant being byte 0.
class ByteMap {
 public:
  // `access` reaches the byte `within` bytes past its own address.
  bool Add(const Cfg& cfg, uint32_t byte, Value access, uint32_t within) {
    const Location location = Locate(cfg, cfg[access].a());
    if (known_ == 0) origin_ = location;
    if ((known_ >> byte & 1) != 0 || !location.IsNear(origin_)) return false;
    known_ |= 1U << byte;
    offsets_[byte] = location.offset + within;
    accesses_[byte] = access;
    return true;
  }

  uint32_t first() const { return std::countr_zero(known_) % kMaxBytes; }
  uint32_t size() const { return std::popcount(known_); }
  std::span<const Value> accesses() const { return {accesses_ + first(), size()}; }

  // Whether the bytes make an integer type, and lie side by side in one order or the other.
  bool IsWhole() const {
    if (size() < 2 || !std::has_single_bit(size()) || known_ != LowMask(size()) << first()) {
      return false;
    }
    for (uint32_t i = first() + 1; i < first() + size(); ++i) {
      if (offsets_[i] != offsets_[i - 1] + (is_reversed() ? -1 : 1)) return false;
    }
    return true;
  }
  // These three are for a map that is whole.
  bool is_reversed() const { return offsets_[(first() + 1) % kMaxBytes] + 1 == offsets_[first()]; }
  Type type() const { return Type::Int(8 * size()); }
  Value LowestAddress(const Cfg& cfg) const {
    return cfg[is_reversed() ? accesses().back() : accesses().front()].a();
  }

 private:
  Location origin_ = {};
  uint32_t known_ = 0;
  uint64_t offsets_[kMaxBytes] = {};
  Value accesses_[kMaxBytes] = {};
};

// A count of bits, if it is a constant number of whole bytes.
std::optional<uint32_t> AsByteCount(const Cfg& cfg, Value count) {
  const uint64_t bits = cfg.AsConst(count).value_or(-1);
  return bits % 8 == 0 && bits < 8 * kMaxBytes ? std::optional(bits / 8) : std::nullopt;
}

// Maps the loads that make up `value`, which stands at byte `start` and is cut off at `end`.
bool MapLoads(const Cfg& cfg, Value value, uint32_t start, uint32_t end, ByteMap& map,
              int32_t& steps_left) {
  const Inst inst = cfg[value];
  if (--steps_left < 0 || !inst.type().is_int() || inst.type().bits() % 8 != 0) return false;
  const uint32_t size = inst.type().bytes();
  end = std::min(end, start + size);
  switch (inst.op()) {
    case kOr:
      return MapLoads(cfg, inst.a(), start, end, map, steps_left) &&
             MapLoads(cfg, inst.b(), start, end, map, steps_left);
    case kZExt: return MapLoads(cfg, inst.a(), start, end, map, steps_left);
    case kShl: {
      const std::optional<uint32_t> count = AsByteCount(cfg, inst.b());
      return count && MapLoads(cfg, inst.a(), start + *count, end, map, steps_left);
    }
    default: break;
  }
  const bool is_swapped = inst.op() == kBswap;
  const Value load = is_swapped ? inst.a() : value;
  if (cfg[load].op() != kLoad || !cfg[load].access().is_plain() || start + size > end) return false;
  for (uint32_t i = 0; i < size; ++i) {
    if (!map.Add(cfg, start + i, load, is_swapped ? size - 1 - i : i)) return false;
  }
  return true;
}

// Whether nothing has written to memory since the first of the loads. One that an earlier join
// inserted is as fresh as the instruction that it was inserted for.
bool AreFresh(const Editor& editor, std::span<const Value> loads, Value first_new) {
  const Cfg& cfg = editor.cfg();
  uint32_t unseen = LowMask(loads.size());
  for (int32_t distance = 1; distance <= kMaxDistance && unseen != 0; ++distance) {
    Value value = editor.Nearby(-distance);
    if (value == kNo<Value> || cfg[value].has_effect()) return false;
    while ((cfg[value].op() == kZExt || cfg[value].op() == kBswap) && cfg[value].a() >= first_new) {
      value = cfg[value].a();
    }
    for (uint32_t i = 0; i < loads.size(); ++i) {
      if (loads[i] == value) unseen &= ~(1U << i);
    }
  }
  return unseen == 0;
}

struct Slice {
  Value number;
  uint32_t byte;
};

std::optional<Slice> SliceStored(const Cfg& cfg, Inst store) {
  if (store.op() != kStore || !store.access().is_plain()) return std::nullopt;
  const Inst byte = cfg[store.b()];
  if (byte.op() != kTrunc || byte.type() != kI8) return std::nullopt;
  const Inst shift = cfg[byte.a()];
  const std::optional<uint32_t> count =
      shift.op() == kLShr ? AsByteCount(cfg, shift.b()) : std::nullopt;
  if (!count || 8 * (*count + 1) > shift.type().bits()) return Slice{byte.a(), 0};
  return Slice{shift.a(), *count};
}

}  // namespace

void JoinLoads(Editor& editor, Type word, Value first_new) {
  Cfg& cfg = editor.cfg();
  const Type type = cfg.type(editor.current());
  ByteMap map;
  int32_t steps_left = 5 * kMaxBytes;
  if (!MapLoads(cfg, editor.current(), 0, word.bytes(), map, steps_left) || !map.IsWhole() ||
      map.first() != 0 || !AreFresh(editor, map.accesses(), first_new)) {
    return;
  }
  Inst result = {kLoad, map.type(), map.LowestAddress(cfg), {}, Access()};
  if (map.is_reversed()) result = {kBswap, map.type(), editor.Append(result)};
  if (map.type() != type) result = {kZExt, type, editor.Append(result)};
  editor.Redefine(result);
}

void JoinStores(Editor& editor, Type word) {
  Cfg& cfg = editor.cfg();
  const std::optional<Slice> first = SliceStored(cfg, cfg[editor.current()]);
  if (!first) return;
  ByteMap map;
  ByteMap whole;
  int32_t last = 0;
  for (int32_t distance = 0; distance <= kMaxDistance && map.size() < word.bytes(); ++distance) {
    const Value value = editor.Nearby(distance);  // The terminator ends the search.
    if (cfg[value].info().is_pure()) continue;
    const std::optional<Slice> slice = SliceStored(cfg, cfg[value]);
    if (!slice || slice->number != first->number || !map.Add(cfg, slice->byte, value, 0)) break;
    if (!map.IsWhole()) continue;
    whole = map;
    last = distance;
  }
  if (last == 0) return;

  for (int32_t i = 0; i < last; ++i) editor.Advance();
  const Value address = whole.LowestAddress(cfg);
  const Type type = cfg.type(first->number);
  Value number = first->number;
  if (whole.first() != 0) {
    number = editor.Append({kLShr, type, number, cfg.Const(type, 8 * whole.first())});
  }
  if (whole.type() != type) number = editor.Append({kTrunc, whole.type(), number});
  if (whole.is_reversed()) number = editor.Append({kBswap, whole.type(), number});
  for (const Value store : whole.accesses()) {
    if (store != editor.current()) cfg.Replace(store, address);  // Nothing uses it, so it goes.
  }
  NoteDroppedStore(cfg, address);
  editor.Redefine({kStore, kVoid, address, number, Access()});
}

// The last piece may overlap the one before it.
void CompareInline(Editor& editor, Type word) {
  Cfg& cfg = editor.cfg();
  const Inst call = cfg[editor.current()];
  const std::span<const Value> list = cfg.list(call.list());
  const auto is_word = [&](Value value) { return cfg.type(value) == word; };
  if (cfg.call_site(call).unwinds || cfg.call_site(call).tail == TailKind::kMust ||
      call.type() != kI32 || list.size() != 3 || !std::ranges::all_of(list, is_word)) {
    return;
  }
  const Value blocks[] = {list[0], list[1]};
  const uint64_t size = cfg.AsConst(list[2]).value_or(0);
  if (size == 0 || size > kMaxComparedWords * word.bytes()) return;

  const uint32_t step = std::min<uint32_t>(std::bit_floor(size), word.bytes());
  const Type type = Type::Int(8 * step);
  Value pieces[2];
  Value differences = kNo<Value>;
  for (uint32_t done = 0; done < size; done += step) {
    const uint32_t offset = std::min<uint32_t>(done, size - step);
    for (const int i : {0, 1}) {
      const Value address =
          offset == 0 ? blocks[i] : editor.Append({kOffset, cfg.pointer_type(), blocks[i], offset});
      pieces[i] = editor.Append({kLoad, type, address, {}, Access()});
    }
    if (size == step) break;
    const Value difference = editor.Append({kXor, type, pieces[0], pieces[1]});
    differences = done == 0 ? difference : editor.Append({kOr, type, differences, difference});
  }
  const Value differs = editor.Append(
      size == step ? Inst(kICmp, kI1, pieces[0], pieces[1], IntPredicate::kNe)
                   : Inst(kICmp, kI1, differences, cfg.Const(type, 0), IntPredicate::kNe));
  editor.Redefine({kZExt, call.type(), differs});
}

}  // namespace floe
