// The only metadata that matters to the code: nodes of the form !{"branch_weights", i32, ...}, the
// strings that give constrained comparisons their predicates, and the module's "PIE Level" flag.

#ifndef FLOE_SRC_BITCODE_METADATA_H_
#define FLOE_SRC_BITCODE_METADATA_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "src/bitcode/bitstream.h"
#include "src/bitcode/constant_pool.h"
#include "src/ir/inst.h"

namespace floe::bitcode {

// Strings lie in the file as plain bytes, so one search tells whether all metadata can be skipped.
bool MayHaveBranchWeights(const Stream& stream);

// The metadata of a module, or of a function, whose numbers continue from its module's.
class Metadata {
 public:
  void Reset(const Metadata* outer);
  // `constants` are the module's.
  void Read(const Stream& stream, const Block& block, const ConstantPool& constants, Record& record,
            FirstError& errors);

  bool has_pie_level() const { return has_pie_level_; }
  bool has_weights() const {
    return !weights_.empty() || (outer_ != nullptr && outer_->has_weights());
  }
  // Empty if that metadata is something else.
  std::span<const uint32_t> FindWeights(uint64_t number) const;
  std::optional<FloatPredicate> FindPredicate(uint64_t number) const;

 private:
  struct Item {
    enum class Kind : uint8_t { kOther, kWeightsTag, kPieTag, kNumber, kWeights, kPredicate };
    Kind kind = Kind::kOther;
    uint32_t value = 0;  // The number, the predicate, or where the weights lie.
  };

  Item ItemAt(uint64_t number) const;
  void ReadStrings(Record& record, FirstError& errors);
  Item ReadNode(Record& record);

  const Metadata* outer_ = nullptr;
  uint32_t first_ = 0;
  Vector<Item> items_;
  Vector<uint32_t> weights_;  // Each list follows its size.
  bool has_pie_level_ = false;
};

}  // namespace floe::bitcode

#endif  // FLOE_SRC_BITCODE_METADATA_H_
