// Reads `tbaa` metadata, in the format that clang writes by default.
//
// A tag is {base type, access type, offset}. A type is a name, then a type and an offset for each
// field; a scalar's one field is its parent, and the root has none.

#ifndef FLOE_SRC_INPUT_BITCODE_BODY_ALIAS_TAGS_H_
#define FLOE_SRC_INPUT_BITCODE_BODY_ALIAS_TAGS_H_

#include <cstdint>
#include <optional>

#include "src/input/bitcode/module/constant_pool.h"
#include "src/input/bitcode/module/metadata.h"
#include "src/ir/alias_tag.h"
#include "src/support/arena.h"
#include "src/support/hash_map.h"

namespace floe::bitcode {

class AliasTagReader {
 public:
  // Metadata from `first_local` on is a function's own, and its numbers are about to be reused.
  void StartFunction(uint32_t first_local);
  // None for any other format. The path lasts as long as this object.
  std::optional<AliasTag> Read(const Metadata& metadata, const ConstantPool& module_constants,
                               const ConstantPool& own_constants, uint32_t number);

 private:
  struct Node {
    bool is_hashed = false;
    bool is_read = false;
    uint64_t hash = 0;  // Of a type; 0 if it is malformed.
    AliasTag tag = {};
  };

  Node& NodeAt(uint32_t number) { return (number < first_local_ ? shared_ : local_)[number]; }
  std::optional<uint64_t> IntegerAt(uint32_t number) const;
  uint64_t HashOf(uint32_t type, int depth);
  AliasTag ReadPath(uint32_t number);

  const Metadata* metadata_ = nullptr;
  const ConstantPool* pools_[2] = {};
  uint32_t first_local_ = 0;
  HashMap<uint32_t, Node> shared_;
  HashMap<uint32_t, Node> local_;
  Arena arena_;
};

}  // namespace floe::bitcode

#endif  // FLOE_SRC_INPUT_BITCODE_BODY_ALIAS_TAGS_H_
