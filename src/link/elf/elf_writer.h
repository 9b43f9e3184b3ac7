// Writes a compiled module as a relocatable ELF object.

#ifndef FLOE_SRC_LINK_ELF_ELF_WRITER_H_
#define FLOE_SRC_LINK_ELF_ELF_WRITER_H_

#include "absl/status/status.h"
#include "src/code/bytes.h"
#include "src/code/compiled_module.h"
#include "src/link/dwarf/sections.h"
#include "src/link/elf/object_plan.h"

namespace floe {

// The plan is of `module`, whose functions match plan.functions(). On failure, nothing has been
// written.
absl::Status WriteObject(const CompiledModule& module, ObjectPlan& plan, ByteSink sink,
                         const dwarf::Sections& debug = {});

}  // namespace floe

#endif  // FLOE_SRC_LINK_ELF_ELF_WRITER_H_
