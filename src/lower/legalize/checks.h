// Tells legal instructions from illegal ones.

#ifndef FLOE_SRC_LOWER_LEGALIZE_CHECKS_H_
#define FLOE_SRC_LOWER_LEGALIZE_CHECKS_H_

#include <cstdint>

#include "src/ir/cfg.h"
#include "src/ir/legality.h"

namespace floe::legalize {

// The type by which the table knows an instruction.
Type SubjectOf(const Cfg& cfg, Inst inst);

bool IsLegal(const Cfg& cfg, const Legality& legality, Inst inst);

enum class Finding : uint8_t { kNothing, kIllegalOperations, kIllegalTypes };

// Sets a byte in `illegal` for each illegal instruction, and clears the others'.
Finding FindIllegal(const Cfg& cfg, const Legality& legality, Vector<uint8_t>& illegal);

}  // namespace floe::legalize

#endif  // FLOE_SRC_LOWER_LEGALIZE_CHECKS_H_
