// What the object writers know about a target.

#ifndef FLOE_SRC_CODE_ELF_TARGET_H_
#define FLOE_SRC_CODE_ELF_TARGET_H_

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>

#include "src/code/cfi.h"
#include "src/code/function_code.h"
#include "src/ir/module.h"

namespace floe {

// Every target is little-endian.
struct ElfTarget {
  enum class Unwinding : uint8_t { kEhFrame, kArmIndex };

  uint8_t AlignLog2Of(const Global& function) const {
    const bool is_small = function.function != nullptr && function.function->optimizes_for_size;
    return std::max(function.align_log2, is_small ? instruction_align_log2 : function_align_log2);
  }

  uint16_t machine;
  uint32_t flags = 0;
  uint8_t pointer_size;  // Chooses between ELF32 and ELF64.
  uint8_t instruction_align_log2;
  uint8_t function_align_log2;
  uint8_t code_fill;  // For the space between functions, which never runs.

  // The psABI's number for a kind, or 0 if it has none.
  uint32_t (*relocation_type)(RelocKind kind);
  // Null where relocations carry their addends (RELA). Otherwise (REL), puts one in its field.
  void (*store_addend)(RelocKind kind, int64_t addend, uint8_t* field) = nullptr;
  // The width of the signed distance that a call's field can hold.
  uint8_t call_bits = 32;

  // Whether the symbols $a and $d tell instructions from the data among them.
  bool has_mapping_symbols = false;
  // Each takes the union of the functions' features, and may be null. They give the contents of
  // .ARM.attributes, and the directives that say the same at the top of assembly text.
  std::string (*attributes)(uint32_t features, const ModuleFlags& flags) = nullptr;
  std::string (*preamble)(uint32_t features, const ModuleFlags& flags) = nullptr;
  // The contents of .note.gnu.property, which may be empty. May be null.
  std::string (*properties)(const ModuleFlags& flags) = nullptr;

  Unwinding unwinding = Unwinding::kEhFrame;
  // For .eh_frame: the return address's DWARF number, and the frame at a function's entry.
  uint32_t eh_frame_type = 0;
  uint8_t return_address_column = 0;
  std::span<const Cfi> entry_frame = {};
};

// What any of the functions needs, be they code or text.
template <typename Function>
uint32_t FeaturesOf(std::span<const Function> functions) {
  uint32_t features = 0;
  for (const Function& function : functions) features |= function.features;
  return features;
}

}  // namespace floe

#endif  // FLOE_SRC_CODE_ELF_TARGET_H_
