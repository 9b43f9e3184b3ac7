// Writes a compiled module as text for GNU as.

#ifndef FLOE_SRC_OBJECT_ASSEMBLY_WRITER_H_
#define FLOE_SRC_OBJECT_ASSEMBLY_WRITER_H_

#include <span>

#include "absl/status/status.h"
#include "src/object/assembly_names.h"
#include "src/object/assembly_text.h"
#include "src/object/bytes.h"
#include "src/object/elf_target.h"
#include "src/object/object_plan.h"

namespace floe {

// `functions` matches plan.functions(). On failure, nothing has been written.
absl::Status WriteAssembly(ObjectPlan& plan, const AssemblyNames& names,
                           std::span<const FunctionText> functions, const ElfTarget& target,
                           ByteSink sink);

}  // namespace floe

#endif  // FLOE_SRC_OBJECT_ASSEMBLY_WRITER_H_
