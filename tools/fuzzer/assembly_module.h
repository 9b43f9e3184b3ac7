// Wraps one statement of inline assembly in bitcode, so that all of a fuzzer's changes go to it.

#ifndef FLOE_TOOLS_FUZZER_ASSEMBLY_MODULE_H_
#define FLOE_TOOLS_FUZZER_ASSEMBLY_MODULE_H_

#include <string>
#include <string_view>

namespace floe::fuzzer {

// The statement is four fields with '`' between them: the results' types, the arguments' types, the
// constraints and the template, as in "i`ip`=r,r,*m`add $1, $0". Each type is a letter from the
// table in the source file; an argument 'n' is a constant. A template that starts with '!' has
// Intel's syntax.
std::string ModuleAroundAssembly(std::string_view statement);

}  // namespace floe::fuzzer

#endif  // FLOE_TOOLS_FUZZER_ASSEMBLY_MODULE_H_
