// Emits the forms of SSE and AVX, for the families of floats and of vectors.
//
// Most forms treat a wide register as blocks of 16 bytes side by side, so one pattern serves every
// width.

#ifndef FLOE_SRC_TARGET_X86_64_SELECT_SSE_H_
#define FLOE_SRC_TARGET_X86_64_SELECT_SSE_H_

#include <cstdint>

#include "src/target/x86_64/select/context.h"

namespace floe::x86_64 {

// The vector that this one is a bitcast of, if nothing else needs the cast.
Value Uncast(const Context& s, Value value);
// `rr` is a form with a memory form and one result. The last of its uses may be a folded load.
void EmitSse(Context& s, Opcode rr, VReg result, Value a, int64_t immediate = 0);
void EmitSse(Context& s, Opcode rr, VReg result, Value a, Value b, int64_t immediate = 0,
             Folding folding = Folding::kAllowed);

// Makes instructions and constants for vectors of one width. It is small, and passed by value.
class VectorBuilder {
 public:
  VectorBuilder(Context& s, unsigned bytes) : s_(s), bytes_(bytes) {}

  Context& context() const { return s_; }
  unsigned bytes() const { return bytes_; }
  // Whether a vector has more than one block.
  bool is_wide() const { return bytes_ > kXmmBytes; }

  VReg NewVector() const { return s_.NewXmm(bytes_); }
  // These emit a form into a new register. The last may fold the load of either value.
  VReg Packed(Opcode opcode, VReg a, int immediate = 0) const;
  VReg Packed(Opcode opcode, VReg a, VReg b, int immediate = 0) const;
  VReg Packed(Opcode opcode, Value a, Value b) const;
  // `sse` is a form that has its mask in xmm0.
  void EmitBlend(Opcode sse, VReg result, VReg if_false, VReg if_true, VReg mask) const;

  // A vector whose lanes have `width` bytes and are all alike.
  VReg RepeatedConstant(uint64_t lane, unsigned width) const;
  // The same 16 bytes in each block.
  VReg RepeatedBlocks(uint64_t low, uint64_t high) const;

 private:
  Context& s_;
  unsigned bytes_;
};

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_SELECT_SSE_H_
