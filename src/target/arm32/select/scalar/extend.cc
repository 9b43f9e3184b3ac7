#include "src/target/arm32/select/scalar/extend.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "src/target/arm32/select/scalar/bits.h"

namespace floe::arm32 {

bool IsExtended(const Context& s, Value value, Extension extension, unsigned depth) {
  const Inst inst = s.At(value);
  const unsigned bits = inst.type().bits();
  const bool is_zero = extension == Extension::kZero;
  if (bits == 32 || bits == 1) return bits == 32 || is_zero;

  constexpr unsigned kMaxDepth = 2;
  const auto is_zero_extended = [&](Value operand) {
    return is_zero && depth < kMaxDepth && IsExtended(s, operand, extension, depth + 1);
  };
  switch (inst.op()) {
    case Op::kLoad: return s.request(value).extends_sign != is_zero;
    case Op::kParam: return s.cfg().signature().arg(inst.a<uint32_t>()).extension == extension;
    case Op::kCall: return s.cfg().call_site(inst).signature.result_extension == extension;
    case Op::kZExt: return true;
    case Op::kLShr:
    case Op::kExtractLane: return is_zero;
    case Op::kSExt:
    case Op::kAShr: return !is_zero;
    case Op::kTrunc: {
      const Inst source = s.At(inst.a());
      return source.op() == (is_zero ? Op::kLShr : Op::kAShr) && source.type() == kI32 &&
             s.AsWord(source.b()).value_or(0) % 32 >= 32 - bits;
    }
    case Op::kAnd:
      if (const std::optional<uint32_t> mask = s.AsWord(inst.b()); mask && IsRotatedByte(*mask))
        return is_zero;
      return is_zero_extended(inst.a()) || is_zero_extended(inst.b());
    case Op::kOr:
    case Op::kXor: return is_zero_extended(inst.a()) && is_zero_extended(inst.b());
    case Op::kSelect:
      return is_zero && std::ranges::all_of(std::array{inst.b(), inst.c()}, [&](Value arm) {
               return s.AsWord(arm).has_value() || is_zero_extended(arm);
             });
    default: return false;
  }
}

VReg FreelyExtended(Context& s, Value value, Extension extension) {
  const Inst inst = s.At(value);
  const bool is_signed = extension == Extension::kSign;
  if (inst.op() == Op::kConst)
    return is_signed ? s.Constant(static_cast<uint32_t>(inst.signed_value())) : s.Use(value);
  if (is_signed && inst.op() == Op::kLoad && inst.type() != kI1 && s.HasOneUse(value))
    s.request(value).extends_sign = true;
  return IsExtended(s, value, extension) ? s.Use(value) : kNo<VReg>;
}

VReg Extended(Context& s, Value value, Extension extension) {
  if (const VReg free = FreelyExtended(s, value, extension); free != kNo<VReg>) return free;
  if (s.TypeOf(value) == kI1) return s.Make(kRsbRI, {s.Use(value)}, 0);
  const unsigned bits = s.TypeOf(value).bits();
  return ExtractField(s, s.At(value).op() == Op::kTrunc ? s.At(value).a() : value, bits, extension);
}

}  // namespace floe::arm32
