// A handle is a tag and an index. The tag differs between owners and between kinds of handle, so a
// stray one is recognised; the index is checked too, so even a forged one is harmless.

#ifndef FLOE_SRC_INPUT_BUILDER_HANDLES_H_
#define FLOE_SRC_INPUT_BUILDER_HANDLES_H_

#include <cstdint>

#include "src/support/id.h"

namespace floe::builder {

// The indices start at 1, so that no handle is zero.
template <Id Key>
constexpr uint64_t HandleOf(uint32_t tag, Key key) {
  return uint64_t{tag} << 32 | (IndexOf(key) + 1);
}

// None unless `handle` has the tag, and names an entry of the table.
template <Id Key, typename T>
Key KeyOf(uint64_t handle, uint32_t tag, const IdVector<Key, T>& table) {
  const uint32_t index = static_cast<uint32_t>(handle) - 1;
  return handle >> 32 == tag && index < table.size() ? Key{index} : kNo<Key>;
}

}  // namespace floe::builder

#endif  // FLOE_SRC_INPUT_BUILDER_HANDLES_H_
