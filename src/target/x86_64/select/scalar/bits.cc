#include "src/target/x86_64/select/scalar/bits.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "src/target/x86_64/select/memory/address.h"
#include "src/target/x86_64/select/scalar/condition.h"
#include "src/target/x86_64/select/scalar/extend.h"

namespace floe::x86_64 {
namespace {

// The forms of one shift: by an immediate, by cl, and with BMI2 by any register.
struct ShiftForms {
  Opcode ri, rc, rrr;
};

}  // namespace

// The processor reads only the low bits of a count, so whatever keeps those can be skipped.
VReg ShiftCount(Context& s, Value count, unsigned bits) {
  const uint64_t read = std::max(bits, 32U) - 1;
  for (int step = 0; step < 3; ++step) {
    const Inst inst = s.At(count);
    const bool keeps_bits =
        inst.op() == Op::kAnd
            ? (s.cfg().AsConst(inst.b()).value_or(0) & read) == read
            : (inst.op() == Op::kZExt || inst.op() == Op::kTrunc) && s.TypeOf(inst.a()) != kI1;
    if (!keeps_bits) break;
    count = inst.a();
  }
  return s.Use(count);
}

void SelectShift(Context& s, Value value) {
  const Inst inst = s.At(value);
  const unsigned size = SizeFor(inst.type());
  ShiftForms forms = {kShlRI, kShlRC, kShlxRRR};
  VReg source;
  if (inst.op() == Op::kShl) {
    source = s.Use(inst.a());
  } else if (inst.op() == Op::kLShr) {
    forms = {kShrRI, kShrRC, kShrxRRR};
    source = Extended(s, inst.a(), Extension::kZero, size);
  } else {
    forms = {kSarRI, kSarRC, kSarxRRR};
    source = Extended(s, inst.a(), Extension::kSign, size);
  }

  const std::optional<int64_t> count = s.cfg().AsConst(inst.b());
  if (!count.has_value()) {
    s.Emit(s.has(kBmi2) ? forms.rrr : forms.rc, size,
           {s.Def(value), source, ShiftCount(s, inst.b(), inst.type().bits())});
  } else if (inst.op() == Op::kShl && count == 1) {
    s.Emit(kAddRR, size, {s.Def(value), source, source});
  } else {
    s.Emit(forms.ri, size, {s.Def(value), source}, *count & (8 * size - 1));
  }
}

void SelectFunnelShift(Context& s, Value value) {
  const Inst inst = s.At(value);
  const unsigned size = inst.type().bytes();
  const unsigned bits = inst.type().bits();
  const bool is_left = inst.op() == Op::kFunnelShl;
  const std::optional<int64_t> constant = s.cfg().AsConst(inst.c());
  const int64_t count = constant.value_or(0) & (bits - 1);

  if (inst.a() == inst.b()) {
    if (!constant.has_value()) {
      s.Emit(is_left ? kRolRC : kRorRC, size,
             {s.Def(value), s.Use(inst.a()), ShiftCount(s, inst.c(), bits)});
    } else if (s.has(kBmi2) && size >= 4) {
      s.Emit(kRorxRRI, size, {s.Def(value), s.Use(inst.a())},
             is_left ? -count & (bits - 1) : count);
    } else {
      s.Emit(is_left ? kRolRI : kRorRI, size, {s.Def(value), s.Use(inst.a())}, count);
    }
    return;
  }
  const VReg shifted = s.Use(is_left ? inst.a() : inst.b());
  const VReg filler = s.Use(is_left ? inst.b() : inst.a());
  if (constant.has_value()) {
    s.Emit(is_left ? kShldRRI : kShrdRRI, size, {s.Def(value), shifted, filler}, count);
  } else {
    s.Emit(is_left ? kShldRRC : kShrdRRC, size,
           {s.Def(value), shifted, filler, ShiftCount(s, inst.c(), bits)});
  }
}

void SelectBitCount(Context& s, Value value) {
  const Inst inst = s.At(value);
  const unsigned size = SizeFor(inst.type());
  const VReg source = s.Use(inst.a());
  const bool may_be_zero = inst.c<uint32_t>() == 0;
  if (inst.op() == Op::kCtpop) {
    s.Emit(kPopcntRR, size, {s.Def(value), source});
  } else if (inst.op() == Op::kCttz && (!may_be_zero || s.has(kBmi))) {
    // Where tzcnt is unknown it runs as bsf, which differs only for zero.
    s.Emit(kTzcntRR, size, {s.Def(value), source});
  } else if (inst.op() == Op::kCttz) {
    const VReg position = s.Compute(kBsfRR, size, source);
    MoveIf(s, size, s.Def(value), Condition::kEqual, s.IntConstant(8 * size, size), position);
  } else if (s.has(kLzcnt)) {
    s.Emit(kLzcntRR, size, {s.Def(value), source});
  } else {
    VReg position = s.Compute(kBsrRR, size, source);
    if (may_be_zero) {
      const VReg found = std::exchange(position, s.NewGpr(size));
      MoveIf(s, size, position, Condition::kEqual, s.IntConstant(16 * size - 1, size), found);
    }
    s.Emit(kXorRI, 4, {s.Def(value), position}, 8 * size - 1);
  }
}

void SelectBswap(Context& s, Value value) {
  const Inst inst = s.At(value);
  if (inst.type() == kI16) {
    s.Emit(kRolRI, 2, {s.Def(value), s.Use(inst.a())}, 8);
  } else if (const auto memory = s.has(kMovbe) ? FoldLoad(s, inst.a()) : std::nullopt) {
    s.Emit(kMovbeRM, SizeFor(inst.type()), {s.Def(value)}, *memory);
  } else {
    s.Emit(kBswapR, SizeFor(inst.type()), {s.Def(value), s.Use(inst.a())});
  }
}

}  // namespace floe::x86_64
