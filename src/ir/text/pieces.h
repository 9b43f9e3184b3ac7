// The parts of the IR's text form that machine code's has too.

#ifndef FLOE_SRC_IR_TEXT_PIECES_H_
#define FLOE_SRC_IR_TEXT_PIECES_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "src/ir/cfg.h"

namespace floe {

// @name, @"odd name", or @7 for a global that has no name.
std::string PrintGlobal(const Module& module, GlobalId id);
// The personality and the types, each after a space.
std::string PrintExceptionTable(const Cfg& cfg);
std::string PrintClauses(const Cfg& cfg, HandlerId handler);

namespace syntax {

class Tokens;

// Reads the personality or the types, if either comes next.
bool AcceptExceptionWord(Tokens& tokens, ExceptionTable& table,
                         absl::FunctionRef<GlobalId()> read_global);
HandlerId ReadClauses(Tokens& tokens, Cfg& cfg);

}  // namespace syntax
}  // namespace floe

#endif  // FLOE_SRC_IR_TEXT_PIECES_H_
