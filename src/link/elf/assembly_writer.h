// Writes a compiled module as text for GNU as.

#ifndef FLOE_SRC_LINK_ELF_ASSEMBLY_WRITER_H_
#define FLOE_SRC_LINK_ELF_ASSEMBLY_WRITER_H_

#include <span>

#include "absl/status/status.h"
#include "src/code/assembly_names.h"
#include "src/code/assembly_text.h"
#include "src/code/bytes.h"
#include "src/link/dwarf/sections.h"
#include "src/link/elf/object_plan.h"

namespace floe {

// The plan must outlive the result.
AssemblyNames AssemblyNamesFor(const ObjectPlan& plan);

// `functions` matches plan.functions(). On failure, nothing has been written.
absl::Status WriteAssembly(ObjectPlan& plan, const AssemblyNames& names,
                           std::span<const FunctionText> functions, ByteSink sink,
                           const dwarf::Sections& debug = {});

}  // namespace floe

#endif  // FLOE_SRC_LINK_ELF_ASSEMBLY_WRITER_H_
