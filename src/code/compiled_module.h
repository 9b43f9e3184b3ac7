// What compiling a module gives, and all that linking it takes.
//
// It owns everything that it refers to, so the module, its reader and its bitcode may go. Only the
// linkers say where anything lies, so one CompiledModule serves any number of links.

#ifndef FLOE_SRC_CODE_COMPILED_MODULE_H_
#define FLOE_SRC_CODE_COMPILED_MODULE_H_

#include <cstdint>
#include <forward_list>
#include "src/code/function_code.h"
#include "src/ir/module.h"
#include "src/support/arena.h"
#include "src/support/id.h"

namespace floe {

// Its globals keep their numbers, and have no FunctionAttributes. Variables' parts of data and
// their relocations are the globals' contents and fixups.
struct CompiledModule : ModuleSymbols {
  // Leaves the functions as they are.
  void CopySymbols(const ModuleSymbols& source);
  // What the processor must have, in the target's own numbering.
  uint32_t features() const;

  // Those that have been compiled. A lazy JIT leaves some definitions out.
  Vector<FunctionCode> functions;

  Arena arena;                            // Holds the names and the data.
  std::forward_list<Arena> code_storage;  // One for each thread that has compiled.
};

}  // namespace floe

#endif  // FLOE_SRC_CODE_COMPILED_MODULE_H_
