#include "src/target/x86_64/select/scalar/extend.h"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "src/target/x86_64/select/memory/address.h"

namespace floe::x86_64 {
namespace {

void Extend(Context& s, VReg result, Value value, Extension extension, unsigned size) {
  const unsigned bits = s.TypeOf(value).bits();
  if (extension == Extension::kSign && bits == 1) {
    s.Emit(kNegR, size, {result, Extended(s, value, Extension::kZero, size)});
    return;
  }
  const bool is_signed = extension == Extension::kSign;
  Opcode opcode = is_signed ? kMovsx32RR : kMovRR;
  if (bits <= 8) opcode = is_signed ? kMovsx8RR : kMovzx8RR;
  if (bits == 16) opcode = is_signed ? kMovsx16RR : kMovzx16RR;
  if (!is_signed) size = 4;
  if (const std::optional<Memory> memory = FoldLoad(s, value)) {
    s.Emit(DescriptorOf(opcode).memory_form, size, {result}, *memory);
  } else {
    s.Emit(opcode, size, {result, s.Use(value)});
  }
}

}  // namespace

unsigned ZeroedBits(const Context& s, Value value, unsigned depth) {
  const Inst inst = s.At(value);
  const unsigned bits = inst.type().bits();
  const unsigned unknown = std::max(bits, 8U);
  constexpr unsigned kMaxDepth = 2;
  const auto is_zero_extended = [&](Value operand) {
    return depth < kMaxDepth && ZeroedBits(s, operand, depth + 1) >= 32;
  };
  switch (inst.op()) {
    case Op::kConst:
    case Op::kLoad: return 64;
    case Op::kZExt:
      // It is a real instruction unless it reuses a register that is zero up to 32 bits.
      return bits == 64 || (depth < kMaxDepth && ZeroedBits(s, inst.a(), depth + 1) != 32) ? 64
                                                                                           : 32;
    case Op::kParam:
      return s.cfg().signature().arg(inst.a<uint32_t>()).extension == Extension::kZero
                 ? std::max(bits, 32U)
                 : unknown;
    case Op::kLShr:
    case Op::kUDiv:
    case Op::kURem: return 64;
    case Op::kAnd:
      // A narrow constant counts as extended: SelectAnd applies it zero-extended.
      return bits >= 32 || is_zero_extended(inst.a()) || is_zero_extended(inst.b()) ? 64 : unknown;
    case Op::kAdd:
    case Op::kSub:
    case Op::kMul:
    case Op::kOr:
    case Op::kXor:
    case Op::kShl:
    case Op::kAShr:
    case Op::kSExt:
    case Op::kSelect:
    case Op::kSMin:
    case Op::kSMax:
    case Op::kUMin:
    case Op::kUMax:
    case Op::kAbs:
    case Op::kBswap:
    case Op::kCtlz:
    case Op::kCttz:
    case Op::kCtpop: return bits >= 32 ? 64 : unknown;
    default: return unknown;
  }
}

VReg Extended(Context& s, Value value, Extension extension, unsigned size) {
  const bool is_free = extension == Extension::kZero ? ZeroedBits(s, value) >= 8 * size
                                                     : s.TypeOf(value).bits() >= 8 * size;
  if (is_free && size == 4) return s.Use(value);
  if (s.TypeOf(value).bits() == 64) return s.Use(value);
  if (s.At(value).op() == Op::kConst) {
    const Inst inst = s.At(value);
    return s.IntConstant(
        extension == Extension::kZero ? inst.unsigned_value() : inst.signed_value(), size);
  }
  if (is_free) {
    const VReg vreg = s.Use(value);
    s.code()[vreg].size = 8;
    return vreg;
  }
  const VReg result = s.NewGpr(size);
  Extend(s, result, value, extension, size);
  return result;
}

void SelectCast(Context& s, Value value) {
  const Inst inst = s.At(value);
  if ((inst.op() == Op::kTrunc || inst.op() == Op::kFreeze) && inst.type() == kI1) {
    s.Emit(kAndRI, 4, {s.Def(value), s.Use(inst.a())}, 1);
    return;
  }
  if (inst.op() != Op::kZExt && inst.op() != Op::kSExt)
    return s.Copy(s.Def(value), s.Use(inst.a()));
  Extend(s, s.Def(value), inst.a(), inst.op() == Op::kZExt ? Extension::kZero : Extension::kSign,
         SizeFor(inst.type()));
}

}  // namespace floe::x86_64
