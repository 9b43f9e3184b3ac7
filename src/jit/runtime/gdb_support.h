// Gives GDB symbols, lines and variables. Only a host that asks for GDB links the code for that.

#ifndef FLOE_SRC_JIT_RUNTIME_GDB_SUPPORT_H_
#define FLOE_SRC_JIT_RUNTIME_GDB_SUPPORT_H_

#include <string>

#include "src/input/module_file.h"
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
  std::string (*symbol_file_of)(const LinkedBlock& linked);
};

extern const GdbSupport kGdbSupport;

}  // namespace floe

#endif  // FLOE_SRC_JIT_RUNTIME_GDB_SUPPORT_H_
