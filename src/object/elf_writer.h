// Writes a compiled module as a relocatable ELF object.

#ifndef FLOE_SRC_OBJECT_ELF_WRITER_H_
#define FLOE_SRC_OBJECT_ELF_WRITER_H_

#include <span>

#include "absl/status/status.h"
#include "src/object/bytes.h"
#include "src/object/elf_target.h"
#include "src/object/function_code.h"
#include "src/object/object_plan.h"

namespace floe {

// `functions` matches plan.functions(). On failure, nothing has been written.
absl::Status WriteObject(ObjectPlan& plan, std::span<const FunctionCode> functions,
                         const ElfTarget& target, ByteSink sink);

}  // namespace floe

#endif  // FLOE_SRC_OBJECT_ELF_WRITER_H_
