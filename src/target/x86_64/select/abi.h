// Where the System V ABI puts arguments and results. Callers and callees share this.

#ifndef FLOE_SRC_TARGET_X86_64_SELECT_ABI_H_
#define FLOE_SRC_TARGET_X86_64_SELECT_ABI_H_

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include "src/abi/x86_64.h"
#include "src/ir/attributes.h"
#include "src/ir/type.h"
#include "src/support/bits.h"
#include "src/target/x86_64/isa/registers.h"

namespace floe::x86_64 {

inline constexpr Reg kIntArgs[] = {kRdi, kRsi, kRdx, kRcx, kR8, kR9};
inline constexpr Reg kFloatArgs[] = {kXmm0, kXmm1, kXmm2, kXmm3, kXmm4, kXmm5, kXmm6, kXmm7};
inline constexpr Reg kIntResults[] = {kRax, kRdx, kRcx};
inline constexpr Reg kFloatResults[] = {kXmm0, kXmm1, kXmm2, kXmm3};
static_assert(std::size(kIntResults) == kX8664Abi.results.integers &&
              std::size(kFloatResults) == kX8664Abi.results.floats);

inline constexpr uint32_t kStackAlignment = 16;
inline constexpr uint32_t kRedZoneBytes = 128;

inline size_t NumX87Results(Type result, const Signature& signature) {
  return result == kF80 ? 1 : std::ranges::count(signature.result_parts, kF80);
}

// A register or, without one, an offset among the stack arguments.
struct ArgLocation {
  Reg reg = kNo<Reg>;
  uint32_t offset = 0;
  bool is_upper_half = false;  // Of the ymm register that `reg` is the lower half of.
};

// Hands out locations, to one argument or result after another.
class ArgAssigner {
 public:
  static ArgAssigner ForArguments(const Signature& signature) {
    ArgAssigner assigner(kIntArgs, kFloatArgs);
    assigner.is_variadic_ = signature.is_variadic;
    return assigner;
  }
  static ArgAssigner ForResults(const Signature& signature) {
    ArgAssigner assigner(kIntResults, kFloatResults);
    assigner.lower_halves_ = signature.lower_halves;
    return assigner;
  }

  // An x86_fp80 is on the x87 stack, and has no location.
  ArgLocation NextResult(Type type) {
    const bool is_lower_half = (lower_halves_ & 1) != 0;
    lower_halves_ >>= 1;
    return type == kF80 ? ArgLocation() : Next(type, {.is_lower_half = is_lower_half});
  }

  ArgLocation Next(Type type, const ArgAttributes& attributes) {
    if (attributes.is_byval) return OnStack(attributes.byval_size, attributes.align_log2);
    if (type == kF80) return OnStack(16, 4);
    if (!type.is_int()) {
      if (attributes.is_lower_half || awaits_upper_half_) return NextHalf();
      if (num_floats_ < floats_.size()) return {floats_[num_floats_++]};
      return OnStack(type.bytes(), Log2(type.bytes()));
    }
    if (follows_to_stack_) {
      follows_to_stack_ = false;
      return OnStack(8, 0);
    }
    // An i128 is never split between a register and the stack, and leaves r9 for what follows.
    if (attributes.whole == kI128 && num_ints_ + 2 > ints_.size()) {
      follows_to_stack_ = true;
      return OnStack(8, 4);
    }
    return num_ints_ < ints_.size() ? ArgLocation{ints_[num_ints_++]} : OnStack(8, 0);
  }

  uint32_t num_ints() const { return num_ints_; }
  uint32_t num_floats() const { return num_floats_; }
  uint64_t stack_bytes() const { return stack_bytes_; }
  unsigned stack_align_log2() const { return stack_align_log2_; }

 private:
  ArgAssigner(std::span<const Reg> ints, std::span<const Reg> floats)
      : ints_(ints), floats_(floats) {}

  // The two halves share a ymm register, or 32 aligned bytes of stack.
  ArgLocation NextHalf() {
    const bool is_upper = std::exchange(awaits_upper_half_, !awaits_upper_half_);
    if (is_variadic_ || num_floats_ == floats_.size()) return OnStack(16, is_upper ? 4 : 5);
    return {.reg = floats_[is_upper ? num_floats_++ : num_floats_], .is_upper_half = is_upper};
  }

  ArgLocation OnStack(uint64_t size, unsigned align_log2) {
    stack_align_log2_ = std::max(stack_align_log2_, align_log2);
    const uint64_t offset = AlignUp(stack_bytes_, uint64_t{1} << align_log2);
    stack_bytes_ = offset + AlignUp(size, 8);
    return {.offset = static_cast<uint32_t>(offset)};
  }

  std::span<const Reg> ints_;
  std::span<const Reg> floats_;
  bool is_variadic_ = false;
  bool awaits_upper_half_ = false;
  uint32_t lower_halves_ = 0;  // Of the results still to come.
  uint32_t num_ints_ = 0;
  uint32_t num_floats_ = 0;
  uint64_t stack_bytes_ = 0;
  unsigned stack_align_log2_ = 0;
  bool follows_to_stack_ = false;
};

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_SELECT_ABI_H_
