// The idioms that work on memory a byte at a time, and can do so a word at a time. Both targets are
// little-endian, and reach a word at any alignment.

#ifndef FLOE_SRC_OPTIMIZE_COMBINE_BYTES_H_
#define FLOE_SRC_OPTIMIZE_COMBINE_BYTES_H_

#include "src/ir/body_editor.h"
#include "src/ir/type.h"

namespace floe {

// Each looks at the current instruction, and may find nothing to do.

// A kOr that assembles neighbouring bytes, in either order.
void JoinLoads(BodyEditor& body, Type word);
// The first of a run of stores that lay out one number's bytes. Advances to the last.
void JoinStores(BodyEditor& body, Type word);
// A call of bcmp, if it compares a few words.
void CompareInline(BodyEditor& body, Type word);

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_COMBINE_BYTES_H_
