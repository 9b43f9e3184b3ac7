// Linux on ARMv7-A, by the hard-float variant of the AAPCS.

#ifndef FLOE_SRC_ABI_ARM32_H_
#define FLOE_SRC_ABI_ARM32_H_

#include <bit>
#include <optional>
#include <string_view>
#include "src/abi/abi.h"

namespace floe {

inline constexpr Abi kArm32Abi = {
    .name = "ARM32",
    .triple = "armv7-linux-gnueabihf",
    .is_architecture =
        [](std::string_view name) {
          return name.starts_with("thumb") ||
                 (name.starts_with("arm") && !name.starts_with("arm64"));
        },
    .intrinsic_prefix = "llvm.arm.",
    .asm_comment = "@",

    .pointer_bytes = 4,
    .data_layout = "p:32:32-i64:64-v128:64:128-a:0:32",
    .has_int128 = false,
    .has_large_data = false,
    .has_addressing_mode =
        [](const IndexedAccess& access) {
          return access.is_integer && (access.bytes == 1 || access.bytes == 4) &&
                 access.offset == 0 && std::has_single_bit(access.scale);
        },

    .max_align_log2 = 3,
    .max_stack_align_log2 = 3,
    // r0 to r3, and s0 to s15.
    .results = {.integers = 4, .floats = 16, .scalar_floats = 16, .float_bytes = 64, .x87 = 0},
    .callee_saved_bytes = 96,  // r4 to r11, and d8 to d15.
    .passes_f128_as_vector = false,
    .has_base_convention = true,
    .va_list_kind = VaListKind::kPointer,
    .va_list_bytes = 4,

    .unwinding = Unwinding::kArmIndex,
    .stack_guard_offset = std::nullopt,
    .min_region_bits = 20,
    .max_region_bits = 30,
    .early_hook = "__gnu_mcount_nc",
    .nop = {"\x00\xf0\x20\xe3", 4},
};

}  // namespace floe

#endif  // FLOE_SRC_ABI_ARM32_H_
