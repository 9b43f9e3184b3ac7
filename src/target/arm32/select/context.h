// What every family of ARM32's patterns works with: the shared context, the processor's features,
// registers and constants.
//
// Most patterns emit the code for a value and return a new register that holds it, which the
// selector then names as the value's own.

#ifndef FLOE_SRC_TARGET_ARM32_SELECT_CONTEXT_H_
#define FLOE_SRC_TARGET_ARM32_SELECT_CONTEXT_H_

#include <cstdint>
#include <optional>

#include "src/machine/select/context.h"
#include "src/target/arm32/isa/features.h"
#include "src/target/arm32/isa/forms.h"
#include "src/target/arm32/isa/immediates.h"
#include "src/target/arm32/isa/registers.h"
#include "src/target/arm32/select/abi.h"

namespace floe::arm32 {

constexpr RegClass ClassOf(Type type) {
  return type.is_int() ? kCore : type.is_vector() ? kQuad : type == kF32 ? kSingle : kDouble;
}

class Context : public SelectionContext<Context> {
 public:
  // What later instructions have asked of a load, a store or a shuffle.
  struct Request {
    Value step = kNo<Value>;  // A kOffset from its address, to compute on the way.
    Value sibling =
        kNo<Value>;  // Of a shuffle, a later one that is its instruction's other result.
    bool extends_sign = false;
  };

  explicit Context(const Policy& policy) : SelectionContext(policy) {}

  void Start(Cfg& cfg, Features features, MachineCfg& code);

  Features features() const { return features_; }
  bool has(Feature feature) const { return features_.has(feature); }
  Request& request(Value value) { return requests_[value]; }
  const Request& request(Value value) const { return requests_[value]; }
  // Where each of the function's parameters arrives.
  Vector<ArgLocation>& parameters() { return parameters_; }
  const Vector<ArgLocation>& parameters() const { return parameters_; }

  // ----- Registers -----

  VReg New(RegClass reg_class) { return code().NewVReg(reg_class, kRegisterFile[reg_class].bytes); }
  VReg NewVRegFor(Type type) { return New(ClassOf(type)); }
  // These emit a form with one result, into a new register.
  VReg Make(RegClass reg_class, Opcode opcode, unsigned size, VRegs uses, int64_t immediate = 0);
  VReg Make(Opcode opcode, VRegs uses, int64_t immediate = 0) {
    return Make(kCore, opcode, 4, uses, immediate);
  }
  // Into a Q register, for lanes of the type's size.
  VReg Packed(Opcode opcode, Type type, VRegs uses, int64_t immediate = 0) {
    return Make(kQuad, opcode, type.lane().bytes(), uses, immediate);
  }
  VReg Half(VReg quad, unsigned half) { return Make(kDouble, kExtractPart, 8, {quad}, half); }
  void KeepLowBit(VReg result, VReg source) { Emit(kAndRI, 4, {result, source}, 1); }
  // What lr held on entry. It is none until something uses it.
  VReg return_address() const { return return_address_; }
  VReg UseReturnAddress() {
    if (return_address_ == kNo<VReg>) return_address_ = New(kCore);
    return return_address_;
  }

  // ----- Constants, which the allocator rematerialises -----

  // The bits of an integer constant, zero-extended.
  std::optional<uint32_t> AsWord(Value value) const {
    if (At(value).op() != Op::kConst) return std::nullopt;
    return At(value).unsigned_value();
  }
  VReg Constant(uint64_t bits, RegClass reg_class = kCore);
  VReg QuadConstant(const PoolEntry& entry);
  VReg AddressConstant(const Memory& memory);
  VReg SymbolAddress(SymbolId symbol, int32_t offset);

 private:
  struct GlobalBase {
    uint32_t function = 0;  // The number of the function that `vreg` belongs to.
    VReg vreg = kNo<VReg>;
  };

  Features features_;
  IdVector<Value, Request> requests_;
  uint32_t function_number_ = 0;
  IdVector<GlobalId, GlobalBase> global_bases_;
  Vector<ArgLocation> parameters_;
  VReg return_address_ = kNo<VReg>;
};

// See SelectionContext. It is in selector.cc.
VReg SelectWithoutCode(Context& s, Value value);

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_SELECT_CONTEXT_H_
