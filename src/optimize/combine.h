// Rewrites the idioms that LLVM's optimiser leaves for the code generator to finish.
//
// Its canonical forms are meant to be analysed, not run: a test for a power of two is a population
// count, and a big-endian word is four loads. Each rule here spares a call, a division or a good
// many instructions. They are rare, so the pass only reads a node until one of them applies.

#ifndef FLOE_SRC_OPTIMIZE_COMBINE_H_
#define FLOE_SRC_OPTIMIZE_COMBINE_H_

#include "src/ir/cfg.h"
#include "src/ir/legality.h"

namespace floe {

void CombineIdioms(Cfg& cfg, const Legality& legality);

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_COMBINE_H_
