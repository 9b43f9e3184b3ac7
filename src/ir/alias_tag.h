// What the source language's types say of an access, from LLVM's `tbaa` metadata.

#ifndef FLOE_SRC_IR_ALIAS_TAG_H_
#define FLOE_SRC_IR_ALIAS_TAG_H_

#include <algorithm>
#include <cstdint>
#include <span>

namespace floe {

struct AliasTag {
  // The access lies at this offset in an object of the type, which is a hash of its description.
  struct Step {
    bool operator==(const Step&) const = default;

    uint64_t type;
    uint64_t offset;
  };

  // Accesses in one language's types overlap only if the object of one holds the other's.
  bool MayAlias(const AliasTag& other) const {
    if (const Step* step = Find(other.path.front().type)) return *step == other.path.front();
    if (const Step* step = other.Find(path.front().type)) return *step == path.front();
    return path.back().type != other.path.back().type;
  }

  const Step* Find(uint64_t type) const {
    const auto found = std::ranges::find(path, type, &Step::type);
    return found != path.end() ? &*found : nullptr;
  }

  // From the outermost struct through its fields to the scalar, then through ever more general
  // scalars to the language's root. The function's reader owns the storage.
  std::span<const Step> path;
};

}  // namespace floe

#endif  // FLOE_SRC_IR_ALIAS_TAG_H_
