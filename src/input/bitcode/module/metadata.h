// Metadata, as far as it can matter to the code: strings, values and plain tuples. The nodes of
// debug information only take up their numbers here; debug_reader.cc reads them.

#ifndef FLOE_SRC_INPUT_BITCODE_MODULE_METADATA_H_
#define FLOE_SRC_INPUT_BITCODE_MODULE_METADATA_H_

#include <cstdint>
#include <forward_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "src/input/bitcode/first_error.h"
#include "src/input/bitcode/module/constant_pool.h"
#include "src/input/bitcode/stream/bitstream.h"
#include "src/ir/inst.h"
#include "src/ir/verdicts.h"
#include "src/support/id.h"

namespace floe::bitcode {

// Strings lie in the file as plain bytes, so one search tells whether the bodies' own metadata can
// be skipped.
bool MayHaveBranchWeights(const Stream& stream);

// Each file numbers the kinds of attachment for itself.
class AttachmentKinds {
 public:
  void Read(const Stream& stream, const Block& block, Record& record, FirstError& errors);
  // Null for one that asks for nothing.
  const Verdict* Find(uint64_t kind) const;

 private:
  Vector<std::pair<uint64_t, const Verdict*>> kinds_;
};

// The metadata of a module, or of a function, whose numbers continue from its module's.
class Metadata {
 public:
  struct NamedList {
    const Verdict* verdict;
    uint32_t start;
  };
  struct GlobalAttachment {
    uint64_t value_number;
    uint64_t kind;
    uint64_t node;
  };

  enum class Kind : uint8_t { kOther, kString, kValue, kTuple };

  void Reset(const Metadata* outer);
  // Calls `on_other` while the record is a node of any other kind, whose number will be size().
  void Read(
      const Stream& stream, const Block& block, Record& record, FirstError& errors,
      absl::FunctionRef<void()> on_other = [] {});

  uint32_t size() const { return first_ + items_.size(); }

  Kind KindOf(uint32_t own_number) const { return items_[own_number - first_].kind; }

  // Each of these is empty if that metadata is something else.
  std::string_view StringAt(uint64_t number) const;
  std::optional<uint32_t> ValueAt(uint64_t number) const;
  std::optional<uint64_t> IntegerAt(uint64_t number, const ConstantPool& constants) const;
  std::span<const uint32_t> TupleAt(uint64_t number) const;
  std::optional<FloatPredicate> FindPredicate(uint64_t number) const;
  // The last `count` operands of !{"branch_weights", i32, ...}, if it has that many weights.
  std::span<const uint32_t> FindWeights(uint64_t number, uint32_t count) const;

  bool has_weights() const { return has_weights_ || (outer_ != nullptr && outer_->has_weights_); }
  bool has_loop_hints() const {
    return has_loop_hints_ || (outer_ != nullptr && outer_->has_loop_hints_);
  }
  // Those that ask for something.
  std::span<const NamedList> named_lists() const { return named_lists_; }
  std::span<const uint32_t> NodesOf(const NamedList& list) const { return ListAt(list.start); }
  std::span<const GlobalAttachment> attachments() const { return attachments_; }

 private:
  struct Item {
    Kind kind = Kind::kOther;
    uint32_t index = 0;  // In strings_, among LLVM's values, or in lists_.
  };

  const Metadata& OwnerOf(uint64_t number) const { return number < first_ ? *outer_ : *this; }
  std::optional<uint32_t> Find(uint64_t number, Kind kind) const;
  std::span<const uint32_t> ListAt(uint32_t start) const {
    return {&lists_[start] + 1, lists_[start]};
  }
  void ReadStrings(Record& record, FirstError& errors);
  void AddString(std::string_view string);
  uint32_t AddList(std::span<const uint64_t> operands, uint64_t bias);

  const Metadata* outer_ = nullptr;
  uint32_t first_ = 0;
  Vector<Item> items_;
  Vector<std::string_view> strings_;
  std::forward_list<std::string> lone_strings_;  // Those that had a record each, and no blob.
  Vector<uint32_t> lists_;                       // Each follows its size.
  Vector<NamedList> named_lists_;
  Vector<GlobalAttachment> attachments_;
  bool has_weights_ = false;
  bool has_loop_hints_ = false;
};

}  // namespace floe::bitcode

#endif  // FLOE_SRC_INPUT_BITCODE_MODULE_METADATA_H_
