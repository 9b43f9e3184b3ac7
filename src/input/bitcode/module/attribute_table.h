// The attribute lists that functions and calls refer to, cut down to what affects the code.

#ifndef FLOE_SRC_INPUT_BITCODE_MODULE_ATTRIBUTE_TABLE_H_
#define FLOE_SRC_INPUT_BITCODE_MODULE_ATTRIBUTE_TABLE_H_

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string_view>

#include "src/input/bitcode/module/type_table.h"
#include "src/input/bitcode/stream/bitstream.h"
#include "src/ir/attributes.h"
#include "src/ir/module.h"
#include "src/ir/storage.h"
#include "src/ir/verdicts.h"

namespace floe::bitcode {

// Whether the input may give this name to one of the compiler's helpers, which assembly text
// doesn't quote. It is so if C could.
bool IsHelperName(std::string_view name);

// A request for instrumentation, which is interpreted once the module's globals are known.
struct TextAttribute {
  Request request;
  std::string_view value;
};

// What a list says of the function, the call or the variable as a whole.
struct OwnAttributes {
  bool never_returns = false;
  bool returns_twice = false;
  bool is_cold = false;
  bool never_unwinds = false;
  bool returns_nonnull = false;
  bool returns_new_object = false;
  std::array<uint8_t, 2> size_arguments = {};
  // On a call or its callee, or on the caller: no function may be taken for the C library's.
  bool distrusts_library = false;
  bool is_inferred = false;  // It has attributes that only LLVM's optimiser gives.
  bool forbids_merging = false;
  bool avoids_plt = false;
  FunctionAttributes function;
  std::optional<CallNotice> notice;
  std::string_view trap_function;
  std::span<const TextAttribute> instrumentation;  // Each request at most once.
  // Where a definition goes if it names no section, for each Storage that isn't a thread's.
  std::array<std::string_view, IndexOf(Storage::kBss) + 1> sections;
  const Verdict* refused_in_body = nullptr;  // A declaration may carry it.
};

struct AttributeList : OwnAttributes {
  uint64_t pointee_size(uint32_t i) const {
    return i < pointee_sizes.size() ? pointee_sizes[i] : 0;
  }

  std::span<const ArgAttributes> args;  // Up to the last that is not plain.
  Extension result_extension = Extension::kNone;
  // Of the first two arguments, which is where the memory intrinsics have their pointers.
  std::array<uint8_t, 2> pointee_align_log2 = {};
  std::span<const uint32_t> pointee_sizes;  // Of inline assembly's indirect operands.
  std::string_view refusal;                 // Why Floe can neither make nor take such a call.
};

class AttributeTable {
 public:
  void ReadGroups(const Stream& stream, const Block& block, const TypeTable& types, Arena& arena,
                  FirstError& errors);
  void ReadLists(const Stream& stream, const Block& block, Arena& arena, FirstError& errors);

  // List 0 is empty.
  const AttributeList& At(uint64_t id, FirstError& errors) const {
    return lists_[errors.Expect(id < lists_.size(), "bad attribute list number") ? id : 0];
  }

  std::span<const AttributeList> lists() const { return lists_; }

  // The attributes of one position: the function, its result or an argument.
  struct Group {
    uint32_t position = 0;
    ArgAttributes arg;
    uint8_t align_log2 = 0;
    uint32_t pointee_size = 0;
    Pointee pointee;
    bool is_captured = true;
    bool is_null_valid = false;
    OwnAttributes own;
    std::string_view refusal;
  };

 private:
  std::map<uint64_t, Group> groups_;
  Vector<std::string_view> trap_functions_;
  uint64_t num_args_ = 0;  // In all the lists.
  Vector<AttributeList> lists_ = Vector<AttributeList>(1);
};

}  // namespace floe::bitcode

#endif  // FLOE_SRC_INPUT_BITCODE_MODULE_ATTRIBUTE_TABLE_H_
