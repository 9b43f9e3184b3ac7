#include "src/target/x86_64/select/sse.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "src/support/bits.h"
#include "src/target/x86_64/select/memory/address.h"

namespace floe::x86_64 {

Value Uncast(const Context& s, Value value) {
  const bool is_cast = s.IsFoldable(value, Op::kBitcast) && s.TypeOf(value).is_vector() &&
                       s.TypeOf(s.At(value).a()).is_vector();
  return is_cast ? s.At(value).a() : value;
}

void EmitSse(Context& s, Opcode rr, VReg result, Value a, int64_t immediate) {
  const Descriptor& descriptor = DescriptorOf(rr);
  const unsigned size = s.TypeOf(a).bytes();
  if (const auto memory =
          descriptor.memory_bytes <= size ? FoldLoad(s, Uncast(s, a)) : std::nullopt) {
    s.Emit(descriptor.memory_form, size, {result}, *memory, immediate);
  } else {
    s.Emit(rr, size, {result, s.Use(a)}, immediate);
  }
}

void EmitSse(Context& s, Opcode rr, VReg result, Value a, Value b, int64_t immediate,
             Folding folding) {
  const Descriptor& descriptor = DescriptorOf(rr);
  if (descriptor.has(Descriptor::kCommutes) && s.IsFoldableLoad(Uncast(s, a), folding))
    std::swap(a, b);
  const unsigned size = std::max(s.TypeOf(a).bytes(), s.TypeOf(b).bytes());
  const bool fits = descriptor.memory_bytes <= s.TypeOf(b).bytes();
  if (const auto memory = fits ? FoldLoad(s, Uncast(s, b), folding) : std::nullopt) {
    s.Emit(descriptor.memory_form, size, {result, s.Use(a)}, *memory, immediate);
  } else {
    s.Emit(rr, size, {result, s.Use(a), s.Use(b)}, immediate);
  }
}

VReg VectorBuilder::Packed(Opcode opcode, VReg a, int immediate) const {
  const VReg result = NewVector();
  s_.Emit(opcode, bytes_, {result, a}, immediate);
  return result;
}

VReg VectorBuilder::Packed(Opcode opcode, VReg a, VReg b, int immediate) const {
  const VReg result = NewVector();
  s_.Emit(opcode, bytes_, {result, a, b}, immediate);
  return result;
}

VReg VectorBuilder::Packed(Opcode opcode, Value a, Value b) const {
  const VReg result = NewVector();
  EmitSse(s_, opcode, result, a, b);
  return result;
}

VReg VectorBuilder::RepeatedConstant(uint64_t lane, unsigned width) const {
  const uint64_t ones = LowMask(8 * width);
  const uint64_t word = (lane & ones) * (~uint64_t{0} / ones);
  return RepeatedBlocks(word, word);
}

VReg VectorBuilder::RepeatedBlocks(uint64_t low, uint64_t high) const {
  PoolEntry entry = {{}, bytes_};
  for (unsigned i = 0; i < bytes_ / 8; ++i) entry.words[i] = i % 2 == 0 ? low : high;
  return s_.XmmConstant(entry);
}

void VectorBuilder::EmitBlend(Opcode sse, VReg result, VReg if_false, VReg if_true,
                              VReg mask) const {
  const Opcode avx = sse == kBlendvpsRR   ? kVblendvpsRRRR
                     : sse == kBlendvpdRR ? kVblendvpdRRRR
                                          : kVpblendvbRRRR;
  s_.Emit(s_.Supports(avx) ? avx : sse, bytes_, {result, if_false, if_true, mask});
}

}  // namespace floe::x86_64
