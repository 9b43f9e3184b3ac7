// Folds an instruction into the load or store just before it, where their registers happen to allow
// that. Neighbouring words become one ldrd, strd, ldm or stm, and a step of the base becomes the
// access's write-back.
//
// It runs once the frame is laid out, since only then is it known which slots are neighbours.

#ifndef FLOE_SRC_TARGET_ARM32_PASSES_MERGE_ACCESSES_H_
#define FLOE_SRC_TARGET_ARM32_PASSES_MERGE_ACCESSES_H_

#include "src/machine/ir/machine_cfg.h"
#include "src/machine/policy.h"

namespace floe::arm32 {

void MergeAccesses(MachineCfg& code, const Policy& policy);

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_PASSES_MERGE_ACCESSES_H_
