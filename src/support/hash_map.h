// Hash tables that a failed allocation leaves as they were. Abseil's and LLVM's record their new
// capacity before they have its memory, and then can't even be destroyed.

#ifndef FLOE_SRC_SUPPORT_HASH_MAP_H_
#define FLOE_SRC_SUPPORT_HASH_MAP_H_

#include <unordered_map>
#include <unordered_set>

#include "absl/hash/hash.h"

namespace floe {

template <typename Key, typename T>
using HashMap = std::unordered_map<Key, T, absl::Hash<Key>>;

template <typename Key>
using HashSet = std::unordered_set<Key, absl::Hash<Key>>;

}  // namespace floe

#endif  // FLOE_SRC_SUPPORT_HASH_MAP_H_
