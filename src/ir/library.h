// What the optimiser knows of the C library. library.def is the table.

#ifndef FLOE_SRC_IR_LIBRARY_H_
#define FLOE_SRC_IR_LIBRARY_H_

#include <cstdint>
#include <string_view>

#include "src/ir/cfg.h"

namespace floe {

enum class LibraryFunction : uint8_t {
  kUnknown,
#define FLOE_LIBRARY(name, ...) k##name,
#include "src/ir/library.def"
#undef FLOE_LIBRARY
};

LibraryFunction FindLibraryFunction(std::string_view name);

// Tells the call's site that this is its callee, unless the call has other types than that does.
void NoteLibraryCall(Cfg& cfg, Inst call, LibraryFunction function);

}  // namespace floe

#endif  // FLOE_SRC_IR_LIBRARY_H_
