// Writes a compiled module as a relocatable ELF object.

#ifndef FLOE_SRC_LINK_ELF_ELF_WRITER_H_
#define FLOE_SRC_LINK_ELF_ELF_WRITER_H_

#include <span>

#include "absl/status/status.h"
#include "src/code/bytes.h"
#include "src/code/elf_target.h"
#include "src/code/function_code.h"
#include "src/link/elf/object_plan.h"

namespace floe {

// `functions` matches plan.functions(). On failure, nothing has been written.
absl::Status WriteObject(ObjectPlan& plan, std::span<const FunctionCode> functions,
                         const ElfTarget& target, ByteSink sink);

}  // namespace floe

#endif  // FLOE_SRC_LINK_ELF_ELF_WRITER_H_
