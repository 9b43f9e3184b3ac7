#include "src/sandbox/runtime/frame_rules.h"

#include <bit>
#include <cstring>

#include "src/code/cfi.h"

namespace floe::sandbox {
namespace {

constexpr uint32_t kWordBytes = 4;

// What one A32 instruction of a prologue or an epilogue does to the stack.
struct Step {
  uint32_t bytes = 0;
  bool moves_lr = false;  // That is then the highest word.
};

// The forms that the two directions have. The condition is no part of them.
struct Forms {
  uint32_t adjust;   // sub or add sp, sp, #bytes
  uint32_t core;     // push or pop {...}, without pc
  uint32_t only_lr;  // str lr, [sp, #-4]! or ldr lr, [sp], #4
  uint32_t doubles;  // vpush or vpop {...}
};
constexpr Forms kPrologue = {0x024dd000, 0x092d0000, 0x052de004, 0x0d2d0b00};
constexpr Forms kEpilogue = {0x028dd000, 0x08bd0000, 0x049de004, 0x0cbd0b00};

std::optional<Step> Decode(uint32_t word, const Forms& forms) {
  constexpr uint32_t kLrBit = 1 << 14;
  if ((word & 0x0ffff000) == forms.adjust)
    return Step{std::rotr(word & 0xff, 2 * static_cast<int>(word >> 8 & 0xf))};
  if ((word & 0x0fff8000) == forms.core)
    return Step{kWordBytes * std::popcount(word & 0xffff), (word & kLrBit) != 0};
  if ((word & 0x0fffffff) == forms.only_lr) return Step{kWordBytes, true};
  if ((word & 0x0fbf0f00) == forms.doubles) return Step{kWordBytes * (word & 0xff)};
  return std::nullopt;
}

// The read far below the frame comes first: a sub or two into ip, and a load of ip.
bool IsOfProbe(uint32_t word) {
  return (word & 0xfff0f000) == 0xe240c000 || (word & 0xff70f000) == 0xe510c000;
}

bool IsConditional(uint32_t word) { return word >> 28 != 0xe; }

}  // namespace

std::optional<FrameRule> X8664FrameRule(std::span<const uint8_t> frame_program, uint32_t offset) {
  constexpr uint32_t kReturnAddressBytes = 8;
  const std::optional<uint32_t> depth = CfaOffsetAt(frame_program, kReturnAddressBytes, offset);
  if (!depth) return std::nullopt;
  return FrameRule{*depth, *depth - kReturnAddressBytes};
}

std::optional<FrameRule> Arm32FrameRule(std::span<const uint8_t> code, uint32_t offset) {
  const auto word_at = [&](uint32_t index) {
    uint32_t word = 0;
    std::memcpy(&word, &code[index * kWordBytes], sizeof word);
    return word;
  };
  const uint32_t num_done = offset / kWordBytes;
  uint32_t depth = 0;
  uint32_t lr_depth = 0;  // Below the caller's stack pointer, or 0 while it is not saved.
  for (uint32_t i = 0; i < num_done; ++i) {
    if (IsOfProbe(word_at(i))) continue;
    const std::optional<Step> step = Decode(word_at(i), kPrologue);
    if (!step) break;
    if (step->moves_lr) lr_depth = depth + kWordBytes;
    depth += step->bytes;
  }
  // An epilogue has nothing else amid it, and ends with a branch.
  for (uint32_t i = num_done; i-- > 0;) {
    const std::optional<Step> step = Decode(word_at(i), kEpilogue);
    if (!step) break;
    if (IsConditional(word_at(i)) || step->bytes > depth) return std::nullopt;
    if (step->moves_lr) lr_depth = 0;
    depth -= step->bytes;
  }
  if (lr_depth > depth) return std::nullopt;
  FrameRule rule = {depth};
  if (lr_depth != 0) rule.return_slot = depth - lr_depth;
  return rule;
}

}  // namespace floe::sandbox
