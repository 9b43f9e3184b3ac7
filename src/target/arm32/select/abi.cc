#include "src/target/arm32/select/abi.h"

#include <algorithm>

#include "src/support/bits.h"

namespace floe::arm32 {
namespace {

constexpr uint32_t kArgSingles = 16;
constexpr uint32_t kMaxHomogeneousMembers = 4;

// The ABI knows no alignment but 4 and 8.
constexpr uint32_t AlignmentFor(unsigned align_log2) { return align_log2 >= 3 ? 8 : 4; }

bool HasHalves(const Module& module, Type type) {
  if (!type.is_aggregate()) return type == kF16;
  const AggregateType& aggregate = module.aggregate(type);
  for (uint32_t i = 0; i < (aggregate.is_array ? 1 : aggregate.num_fields); ++i) {
    if (HasHalves(module, aggregate.field_type(i))) return true;
  }
  return false;
}

// Whether the parts of one argument stay together: those of a homogeneous aggregate or a vector,
// and those of an array of integers, which is how front ends pass every other small struct.
bool IsBlock(const Cfg& cfg, Type whole, std::span<const Value> parts) {
  const Type member = cfg.type(parts.front());
  if (!std::ranges::all_of(parts, [&](Value part) { return cfg.type(part) == member; }))
    return false;
  if (!whole.is_aggregate())
    return whole.is_vector() && (whole.bits() == 64 || whole.bits() == 128);
  return member.is_int()
             ? cfg.module().aggregate(whole).is_array
             : parts.size() <= kMaxHomogeneousMembers && !HasHalves(cfg.module(), whole);
}

}  // namespace

ArgLocation ArgAssigner::Next(Type type) {
  if (type.is_int()) return InCore(4, 0);
  const unsigned align_log2 = Log2(type.bytes());
  return uses_vfp_ ? InVfp(type, 1, align_log2) : InCore(type.bytes(), align_log2);
}

void ArgAssigner::AssignAll(const Cfg& cfg, std::span<const Value> arguments,
                            const Signature& signature, Vector<ArgLocation>& locations) {
  locations.clear();
  for (size_t i = 0; i < arguments.size(); i = locations.size()) {
    const ArgAttributes& attributes = signature.arg(i);
    const Type type = cfg.type(arguments[i]);
    const uint32_t count = attributes.num_parts;
    if (attributes.is_byval) {
      locations.push_back(InCore(attributes.byval_size, attributes.align_log2));
    } else if (!attributes.whole.is_void() &&
               IsBlock(cfg, attributes.whole, arguments.subspan(i, count))) {
      const uint32_t stride = std::max(type.bytes(), 4U);
      ArgLocation next = uses_vfp_ && !type.is_int()
                             ? InVfp(type, count, attributes.align_log2)
                             : InCore(uint64_t{stride} * count, attributes.align_log2);
      for (uint32_t k = 0; k < count; ++k) {
        locations.push_back(next);
        if (next.vfp != kNo<Reg>) next.vfp = static_cast<Reg>(IndexOf(next.vfp) + 1);
        next.offset += stride;
      }
    } else {
      // The first word of an i64 takes an even register, and the second then follows by itself.
      // So it is with a vector's first lane.
      const bool is_first_word =
          count > 1 &&
          (type.is_int() || (type == kF32 && !uses_vfp_ && attributes.whole.is_vector()));
      locations.push_back(is_first_word ? InCore(4, attributes.align_log2) : Next(type));
    }
  }
}

// Takes the lowest run of free registers, which may be a gap that a larger argument has left.
ArgLocation ArgAssigner::InVfp(Type member, uint32_t count, unsigned align_log2) {
  const uint32_t step = member.bytes() / 4;
  const uint32_t run = LowMask(step * count);
  for (uint32_t first = 0; first < kArgSingles; first += step) {
    if ((free_singles_ >> first & run) != run) continue;
    free_singles_ &= ~(run << first);
    return {step == 1 ? S(first) : step == 2 ? D(first / 2) : Q(first / 4)};
  }
  free_singles_ = 0;
  return OnStack(uint64_t{member.bytes()} * count, align_log2);
}

ArgLocation ArgAssigner::InCore(uint64_t size, unsigned align_log2) {
  if (size == 0) return {.offset = next_offset()};
  const int32_t first = -(-core_ & -AlignmentFor(align_log2));
  const int64_t end = first + static_cast<int64_t>(AlignUp(size, 4));
  core_ = std::min<int64_t>(end, 0);
  // An argument runs on into the stack only while that is empty.
  if (end > 0 && stack_bytes_ != 0) return OnStack(size, align_log2);
  if (end > 0) stack_bytes_ = end;
  return {.offset = first};
}

ArgLocation ArgAssigner::OnStack(uint64_t size, unsigned align_log2) {
  const uint64_t offset = AlignUp(stack_bytes_, AlignmentFor(align_log2));
  stack_bytes_ = offset + AlignUp(size, 4);
  // A caller refuses the sizes that this loses bits of.
  return {.offset = static_cast<int32_t>(offset & LowMask(30))};
}

}  // namespace floe::arm32
