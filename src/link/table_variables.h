// Makes variables of the functions' tables, for a linker that has no sections of its own. They then
// lie together by section, within its bounds, like any others.

#ifndef FLOE_SRC_LINK_TABLE_VARIABLES_H_
#define FLOE_SRC_LINK_TABLE_VARIABLES_H_

#include "src/code/compiled_module.h"

namespace floe {

// Adds globals: a variable for each table, and a label for the start of each function that has one.
void AddTableVariables(CompiledModule& module);

}  // namespace floe

#endif  // FLOE_SRC_LINK_TABLE_VARIABLES_H_
