// What the ARM EABI says about object files.

#ifndef FLOE_SRC_TARGET_ARM32_ELF_H_
#define FLOE_SRC_TARGET_ARM32_ELF_H_

#include "src/code/elf_target.h"

namespace floe::arm32 {

extern const ElfTarget kElfTarget;

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_ELF_H_
