// What every family of x86-64's patterns works with: the shared context, the processor's features,
// registers and constants.

#ifndef FLOE_SRC_TARGET_X86_64_SELECT_CONTEXT_H_
#define FLOE_SRC_TARGET_X86_64_SELECT_CONTEXT_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "src/machine/select/context.h"
#include "src/support/bits.h"
#include "src/target/x86_64/isa/features.h"
#include "src/target/x86_64/isa/forms.h"
#include "src/target/x86_64/isa/pseudo.h"
#include "src/target/x86_64/isa/registers.h"
#include "src/target/x86_64/select/abi.h"

namespace floe::x86_64 {

// The size at which an integer of this type is computed.
constexpr unsigned SizeFor(Type type) { return type.bits() <= 32 ? 4 : 8; }
// The bytes that moving the type's register must carry.
constexpr unsigned RegisterBytes(Type type) { return type == kF80 ? 16 : type.bytes(); }

class Context : public SelectionContext<Context> {
 public:
  explicit Context(const Policy& policy) : SelectionContext(policy) {}

  void Start(Cfg& cfg, Features features, MachineCfg& code);

  Features features() const { return features_; }
  bool has(Feature feature) const { return features_.has(feature); }
  bool Supports(Opcode form) const { return form != Opcode::kNop && has(RequiredFeature(form)); }
  // Whether the code model is the large one.
  bool is_far() const { return is_far_; }
  // Where each of the function's parameters arrives.
  Vector<ArgLocation>& parameters() { return parameters_; }
  const Vector<ArgLocation>& parameters() const { return parameters_; }

  // ----- Registers -----

  VReg NewGpr(unsigned size) { return code().NewVReg(kGpr, size); }
  VReg NewXmm(unsigned size = kXmmBytes) { return code().NewVReg(kXmm, size); }
  VReg NewVRegFor(Type type) {
    return type.is_int() ? NewGpr(SizeFor(type)) : NewXmm(RegisterBytes(type));
  }
  // These emit a form with one result, into a new general register.
  VReg Compute(Opcode opcode, unsigned size, VReg a, int64_t immediate = 0) {
    const VReg result = NewGpr(size);
    Emit(opcode, size, {result, a}, immediate);
    return result;
  }
  VReg Compute(Opcode opcode, unsigned size, VReg a, VReg b) {
    const VReg result = NewGpr(size);
    Emit(opcode, size, {result, a, b});
    return result;
  }
  void KeepLowBit(VReg result, VReg source) { Emit(kAndRI, 4, {result, source}, 1); }
  // 16 bytes of the frame, for what reaches the x87 unit or a control register only through memory.
  Memory ScratchSlot();

  // ----- Constants, which the allocator rematerialises -----

  // The value as the immediate of an instruction that works on its type.
  std::optional<int32_t> AsImmediate(Value value) const {
    const Inst inst = At(value);
    if (inst.op() != Op::kConst || !FitsSigned(inst.signed_value(), 32)) return std::nullopt;
    return inst.type() == kI1 ? inst.unsigned_value() : inst.signed_value();
  }
  VReg IntConstant(uint64_t bits, unsigned size);
  // Of a float, or of a whole vector register.
  VReg XmmConstant(PoolEntry entry);
  VReg AddressConstant(const Memory& memory);
  bool IsZeroVector(VReg vreg) const {
    return vreg != kNo<VReg> && std::ranges::count(zero_vectors_, vreg) != 0;
  }

 private:
  Features features_;
  bool is_far_ = false;
  SlotId scratch_slot_ = kNo<SlotId>;
  std::array<VReg, kNumVectorWidths> zero_vectors_ = {};  // From the narrowest up.
  IdVector<PoolId, VReg> pool_constants_;
  Vector<ArgLocation> parameters_;
};

// See SelectionContext. It is in selector.cc.
VReg SelectWithoutCode(Context& s, Value value);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_SELECT_CONTEXT_H_
