#include "src/target/x86_64/select/vector/known_bits.h"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace floe::x86_64 {

unsigned ActiveBits(const Context& s, Value vector, unsigned depth) {
  constexpr unsigned kMaxDepth = 6;
  const Inst inst = s.At(vector);
  const unsigned bits = inst.type().lane_bits();
  const auto of = [&](Value operand) {
    return depth < kMaxDepth ? ActiveBits(s, operand, depth + 1) : s.TypeOf(operand).lane_bits();
  };
  const auto of_both = [&] { return std::max(of(inst.a()), of(inst.b())); };
  switch (inst.op()) {
    case Op::kZero: return 0;
    case Op::kWords: return std::bit_width(std::ranges::max(s.cfg().words(inst)));
    case Op::kZExt:
    case Op::kZExtHalf: return inst.type().is_vector() ? of(inst.a()) : bits;
    case Op::kShuffle: return inst.a() == inst.b() ? of(inst.a()) : of_both();
    case Op::kNarrow: return std::min(bits, of_both());
    case Op::kOr:
    case Op::kSMin: return of_both();
    case Op::kSMax: {
      // One operand that isn't negative hides all the negative numbers in the other.
      const unsigned floor = of(inst.b());
      const Inst first = s.At(inst.a());
      const unsigned ceiling = of(first.op() == Op::kSMin ? first.b() : inst.a());
      return floor == bits ? bits : std::min(bits - 1, std::max(floor, ceiling));
    }
    case Op::kAdd: return std::min(bits, of_both() + 1);
    case Op::kMul: return std::min(bits, of(inst.a()) + of(inst.b()));
    case Op::kAnd:
    case Op::kUMin: return std::min(of(inst.a()), of(inst.b()));
    case Op::kLShr: {
      const unsigned before = of(inst.a());
      return before - std::min<uint64_t>(before, s.UniformLane(inst.b()).value_or(0) % bits);
    }
    default: return bits;
  }
}

bool FitsHalfLane(const Context& s, Value vector, Extension extension) {
  const Inst inst = s.At(vector);
  const unsigned half = inst.type().lane_bits() / 2;
  if (extension == Extension::kZero) return ActiveBits(s, vector) <= half;
  switch (inst.op()) {
    case Op::kSExt:
    case Op::kSExtHalf: return true;
    case Op::kAShr: return s.UniformLane(inst.b()) >= half;
    default: return ActiveBits(s, vector) < half;
  }
}

}  // namespace floe::x86_64
