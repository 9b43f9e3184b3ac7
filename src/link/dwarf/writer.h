// Turns a module's debug metadata, and the records of its compiled functions, into DWARF.

#ifndef FLOE_SRC_LINK_DWARF_WRITER_H_
#define FLOE_SRC_LINK_DWARF_WRITER_H_

#include <cstdint>
#include "absl/status/statusor.h"
#include "src/code/elf_target.h"
#include "src/code/function_code.h"
#include "src/link/dwarf/context.h"
#include "src/link/dwarf/declarations.h"
#include "src/link/dwarf/entry_tree.h"
#include "src/link/dwarf/instances.h"

namespace floe::dwarf {

class Writer {
 public:
  // The module has debug metadata. Both must outlive it.
  Writer(const ModuleSymbols& module, const ElfTarget& target, Output output);

  // Without these, only what the functions refer to is described. They read nothing of the code, so
  // they may run while it is compiled.
  void AddGlobals() { declarations_.NeedListed(); }
  void AddDefinitions() { declarations_.NeedDefinitions(); }

  // A function without a record is passed over. The record must last until Finish.
  void AddFunction(GlobalId symbol, const FunctionDebugInfo* info);
  // The same, and its call-frame information if .eh_frame won't have that.
  void AddFunction(const FunctionCode& function);

  absl::StatusOr<Sections> Finish();

 private:
  void StartTables();
  void EndTables();
  void DescribeUnit(UnitId id);
  void AddFrame(const FunctionCode& function);

  const ElfTarget& target_;
  Context context_;
  EntryTree tree_;
  Declarations declarations_;
  Instances instances_;
  Vector<CompiledFunction> functions_;
};

}  // namespace floe::dwarf

#endif  // FLOE_SRC_LINK_DWARF_WRITER_H_
