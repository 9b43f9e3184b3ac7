#include "src/target/arm32/select/context.h"

#include <algorithm>
#include <cstdint>

#include "src/target/arm32/isa/frame_registers.h"

namespace floe::arm32 {

void Context::Start(Cfg& cfg, Features features, MachineCfg& code) {
  features_ = features;
  code.Reset(cfg, kRegisterFile, kFormTable);
  StartFunction(cfg, code, kStackAlignLog2);
  requests_.Assign(cfg.values().size(), {});
  ++function_number_;
  global_bases_.Resize(cfg.module().globals.size());
  return_address_ = kNo<VReg>;
}

VReg Context::Make(RegClass reg_class, Opcode opcode, unsigned size, VRegs uses,
                   int64_t immediate) {
  VReg vregs[Descriptor::kMaxOperands] = {New(reg_class)};
  std::ranges::copy(uses, vregs + 1);
  EmitOver(opcode, size, {vregs, uses.size() + 1}, immediate);
  return vregs[0];
}

VReg Context::Constant(uint64_t bits, RegClass reg_class) {
  return NewConstant(New(reg_class), {.opcode = kConstant,
                                      .size = kRegisterFile[reg_class].bytes,
                                      .immediate = static_cast<int64_t>(bits)});
}

VReg Context::QuadConstant(const PoolEntry& entry) {
  if (entry.words[0] == entry.words[1]) return Constant(entry.words[0], kQuad);
  const Memory pooled =
      Memory::At(Anchor::kPool, IndexOf(code().AddToPool(entry)), 0, MemorySpace::kPool);
  return NewConstant(New(kQuad), {.opcode = kQuadConstant, .size = 16, .address = pooled.address});
}

VReg Context::AddressConstant(const Memory& memory) {
  return NewConstant(New(kCore), {.opcode = kLoadAddress, .size = 4, .address = memory.address});
}

// An address takes three words to make, so a function has one register for each global.
VReg Context::SymbolAddress(SymbolId symbol, int32_t offset) {
  const Memory memory =
      Memory::Of(IsNear(symbol) ? Anchor::kSymbol : Anchor::kGot, symbol).Plus(offset);
  if (IsHelper(symbol) || offset != 0) return AddressConstant(memory);
  GlobalBase& base = global_bases_[GlobalOf(symbol)];
  if (base.function != function_number_) base = {function_number_, AddressConstant(memory)};
  return base.vreg;
}

}  // namespace floe::arm32
