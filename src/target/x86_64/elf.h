// What the System V psABI for x86-64 says about object files.

#ifndef FLOE_SRC_TARGET_X86_64_ELF_H_
#define FLOE_SRC_TARGET_X86_64_ELF_H_

#include "src/code/elf_target.h"

namespace floe::x86_64 {

extern const ElfTarget kElfTarget;

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_ELF_H_
