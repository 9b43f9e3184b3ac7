// Vectors of 128 bits.

#include "src/target/x86_64/selector.h"

namespace floe::x86_64 {

void InstSelector::SelectVector(Value value) { Refuse(CannotSelect(*cfg_, At(value))); }

}  // namespace floe::x86_64
