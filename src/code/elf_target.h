// What the linkers know about a target, whether they write an object file or memory.

#ifndef FLOE_SRC_CODE_ELF_TARGET_H_
#define FLOE_SRC_CODE_ELF_TARGET_H_

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "src/abi/abi.h"
#include "src/code/cfi.h"
#include "src/code/relocation.h"
#include "src/ir/module.h"

namespace floe {

// Every target is little-endian.
struct ElfTarget {
  uint8_t AlignLog2Of(const Global& function) const {
    const bool is_small = function.function != nullptr && function.function->optimizes_for_size;
    return std::max(function.align_log2, is_small ? instruction_align_log2 : function_align_log2);
  }

  const Abi* abi;  // Its pointers choose between ELF32 and ELF64.
  uint16_t machine;
  uint32_t flags = 0;
  uint8_t instruction_align_log2;
  uint8_t function_align_log2;
  uint8_t code_fill;  // For the space between functions, which never runs.

  // Only for the kinds that the target's code has, and those of plain data.
  RelocationType (*relocation_type)(RelocKind kind);
  // Whether an object's relocations carry their addends (RELA), or their fields do (REL).
  bool has_explicit_addends = true;
  // A stub jumps to any address, and leaves a call's arguments as they are. Its size is a power of
  // two, and at least that of two pointers.
  uint8_t stub_size;
  void (*write_stub)(uint8_t* stub, uint64_t destination);

  // Marks a section that may lie out of the code's usual reach, if the ABI has large data.
  uint32_t large_section_flag = 0;
  // The symbol that marks instructions, if the psABI wants them told from the data among them.
  std::string_view code_mapping_symbol = {};
  // In assembly text, what turns a symbol into a word with a RelocKind::kGot.
  std::string_view got_suffix;
  std::string_view tls_block_suffix = {};  // Likewise for RelocKind::kTlsBlockOffset.
  // Each takes the union of the functions' features, and may be null. They give the contents of
  // the section of build attributes, and the directives that say the same in assembly text.
  std::string (*attributes)(uint32_t features, const ModuleFlags& flags) = nullptr;
  std::string (*preamble)(uint32_t features, const ModuleFlags& flags) = nullptr;
  std::string_view attributes_section = {};
  uint32_t attributes_type = 0;
  // The contents of .note.gnu.property, which may be empty. May be null.
  std::string (*properties)(const ModuleFlags& flags) = nullptr;

  // For call-frame information: the return address's DWARF number, and the frame at an entry.
  uint32_t eh_frame_type = 0;
  uint8_t return_address_column = 0;
  std::span<const Cfi> entry_frame = {};
};

}  // namespace floe

#endif  // FLOE_SRC_CODE_ELF_TARGET_H_
