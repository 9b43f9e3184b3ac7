// The sandbox's first pass, on a function as it has been read and verified.
//
// Afterwards each address is a number, each call either matches its callee or goes through the
// function table, and what LLVM leaves undefined either traps or has a fixed value. Only the
// expansion of intrinsics comes before it, so no pass can reason from undefined behaviour.

#ifndef FLOE_SRC_SANDBOX_PASSES_CONFINE_H_
#define FLOE_SRC_SANDBOX_PASSES_CONFINE_H_

#include "absl/status/status.h"
#include "src/ir/cfg.h"
#include "src/sandbox/link/linker.h"

namespace floe::sandbox {

absl::Status Confine(Cfg& cfg, const Linker& linker, const Unit& unit);

// After legalisation, whose calls of routines are bound by name alone. One with the wrong types
// would show the guest what a register had held, or take a stack slot for an argument.
absl::Status CheckHelperCalls(const Cfg& cfg, const Linker& linker);

}  // namespace floe::sandbox

#endif  // FLOE_SRC_SANDBOX_PASSES_CONFINE_H_
