// Linux on x86-64, by the System V psABI.

#ifndef FLOE_SRC_ABI_X86_64_H_
#define FLOE_SRC_ABI_X86_64_H_

#include <bit>
#include <string_view>
#include "src/abi/abi.h"

namespace floe {

inline constexpr Abi kX8664Abi = {
    .name = "x86-64",
    .triple = "x86_64-linux-gnu",
    .is_architecture = [](std::string_view name) { return name == "x86_64" || name == "amd64"; },
    .intrinsic_prefix = "llvm.x86.",
    .asm_comment = "#",

    .pointer_bytes = 8,
    .data_layout = "i64:64-i128:128",
    .has_int128 = true,
    .has_large_data = true,
    .has_addressing_mode =
        [](const IndexedAccess& access) {
          return std::has_single_bit(access.scale) && access.scale <= 8;
        },

    .max_align_log2 = 4,
    .max_stack_align_log2 = 6,
    // rax, rdx and rcx; xmm0 to xmm3, or their wider forms; st0 and st1. The psABI has two of each,
    // and LLVM uses the others for results that no C function has.
    .results = {.integers = 3, .floats = 4, .scalar_floats = 2, .float_bytes = 256, .x87 = 2},
    .callee_saved_bytes = 48,  // rbx, rbp, and r12 to r15.
    .passes_f128_as_vector = true,
    .has_base_convention = false,
    .va_list_kind = VaListKind::kSystemV,
    .va_list_bytes = 24,

    .unwinding = Unwinding::kEhFrame,
    .stack_guard_offset = 0x28,
    // An access is confined by its 32-bit address.
    .min_region_bits = 32,
    .max_region_bits = 32,
    .early_hook = "__fentry__",
    .nop = "\x90",
};

}  // namespace floe

#endif  // FLOE_SRC_ABI_X86_64_H_
