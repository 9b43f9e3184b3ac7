// The idioms that work on memory a byte at a time, and can do so a word at a time. Both targets are
// little-endian, and reach a word at any alignment.

#ifndef FLOE_SRC_OPTIMIZE_COMBINE_BYTES_H_
#define FLOE_SRC_OPTIMIZE_COMBINE_BYTES_H_

#include <cstdint>

#include "src/ir/editor.h"
#include "src/ir/type.h"

namespace floe {

// Each looks at the current instruction, and may find nothing to do.

// A kOr that assembles neighbouring bytes, in either order. The values from `first_new` on are
// those that the pass has made.
void JoinLoads(Editor& editor, Type word, Value first_new);
// The first of a run of stores that lay out one number's bytes. Advances to the last.
void JoinStores(Editor& editor, Type word);
// A call of bcmp, if it compares at most this many words.
inline constexpr uint32_t kMaxComparedWords = 4;
void CompareInline(Editor& editor, Type word);

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_COMBINE_BYTES_H_
