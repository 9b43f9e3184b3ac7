// Gives GDB lines and variables. Only a host that asks for GDB links the code for that.

#ifndef FLOE_SRC_JIT_RUNTIME_GDB_SUPPORT_H_
#define FLOE_SRC_JIT_RUNTIME_GDB_SUPPORT_H_

#include "src/input/module_file.h"
#include "src/link/dwarf/sections.h"
#include "src/link/memory/code_block.h"

namespace floe {

// A linked block, and what it was linked with.
struct LinkedBlock {
  const CodeBlock& block;
  const SymbolResolver& resolver;
  bool stands_for_module = false;  // Its symbol file is the one to have the module's variables.
};

struct GdbSupport {
  const bitcode::DebugReader* reader;
  // Its module has debug metadata. The result's fields are filled in.
  dwarf::Sections (*describe)(const LinkedBlock& linked);
};

extern const GdbSupport kGdbSupport;

}  // namespace floe

#endif  // FLOE_SRC_JIT_RUNTIME_GDB_SUPPORT_H_
