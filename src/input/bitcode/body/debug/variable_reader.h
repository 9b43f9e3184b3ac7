// Gives a function its variables and their states, from LLVM's three ways to describe them.
//
//   declare   The variable is in memory throughout. That becomes its home.
//   value     It has this value from here on.
//   assign    It is given a value here, by a store that may since have been moved or deleted.

#ifndef FLOE_SRC_INPUT_BITCODE_BODY_DEBUG_VARIABLE_READER_H_
#define FLOE_SRC_INPUT_BITCODE_BODY_DEBUG_VARIABLE_READER_H_

#include <compare>
#include <cstdint>
#include <span>

#include "absl/functional/function_ref.h"
#include "src/input/bitcode/body/debug/expressions.h"
#include "src/input/bitcode/body/debug/state_builder.h"
#include "src/input/bitcode/module/constant_pool.h"
#include "src/ir/cfg.h"
#include "src/ir/debug_info.h"
#include "src/ir/debug_metadata.h"

namespace floe::bitcode {

// A debug record, a call of the intrinsic that means the same, or a mark of a slot's life.
struct VariableRecord {
  enum class Kind : uint8_t { kDeclare, kValue, kAssign, kLifeBegins, kLifeEnds };

  Kind kind;
  uint32_t instruction;  // It takes effect before this one.
  MetadataId variable = kNo<MetadataId>;
  LocationId inlined_at = kNo<LocationId>;
  MetadataId expression = kNo<MetadataId>;
  MetadataId operands = kNo<MetadataId>;  // One value, or a list.
  uint32_t value_number = ~uint32_t{0};   // Instead of those. Of a lifetime, the slot's Value.
  // Of an assign. Its stores have the link as an attachment.
  MetadataId link = kNo<MetadataId>;
  MetadataId address = kNo<MetadataId>;
  MetadataId address_expression = kNo<MetadataId>;
};

// Where one of LLVM's instructions has its own.
struct InstructionStart {
  NodeId node;
  Value first;
};

struct Attachment {
  auto operator<=>(const Attachment&) const = default;

  MetadataId node;
  uint32_t instruction;
};

// What LLVM's value numbers mean.
struct BodyValues {
  std::span<const Value> values;  // None for a constant or a global that the code doesn't use.
  absl::FunctionRef<const Constant*(uint32_t number)> find_constant;
};

class VariableReader {
 public:
  struct Input {
    const BodyValues& values;
    std::span<const InstructionStart> starts;
    std::span<const VariableRecord> records;
    std::span<const Attachment> attachments;  // In order.
  };

  explicit VariableReader(const DebugMetadata& metadata) : metadata_(metadata) {}

  void Run(Cfg& cfg, const Input& input);

 private:
  // What one record says of the bits from `begin` up to `end`.
  struct Claim {
    uint32_t instruction;
    uint32_t begin;
    uint32_t end;
    Value value;
    bool is_home = false;  // The variable is in this memory, before the instruction too.
  };
  struct Keyed {
    uint64_t key;  // The variable and its instance.
    const VariableRecord* record;
  };
  struct PendingMark {
    uint32_t instruction;
    VariableId variable;
    Value value;
  };

  void ReadVariable(std::span<const Keyed> records);
  uint32_t BitsOf(MetadataId type) const;
  void AddClaims(const VariableRecord& record, uint32_t whole_bits);
  bool TryHomes(DebugVariable whole);
  void AddFragments(DebugVariable whole);
  VariableId AddFragment(DebugVariable whole, uint32_t begin, uint32_t end);
  bool AddLifetimes();
  void SortMarks();

  Value ValueOf(const VariableRecord& record, Elements elements);
  Value OperandOf(MetadataId value);
  Value OperandOf(uint32_t number);
  Value Slice(const Claim& claim, uint32_t begin, uint32_t end);

  const DebugMetadata& metadata_;
  Cfg* cfg_ = nullptr;
  DebugInfo* debug_ = nullptr;
  const Input* input_ = nullptr;
  int64_t budget_ = 0;

  Vector<Keyed> by_variable_;
  Vector<Claim> claims_;
  Vector<uint32_t> cuts_;
  Vector<PendingMark> pending_;
  Vector<uint32_t> places_;  // In marks_, for each instruction.
  Vector<DebugMark> marks_;
  Vector<std::pair<Value, VariableId>> residents_;  // Of the slots, in order.
  StateBuilder states_;
};

}  // namespace floe::bitcode

#endif  // FLOE_SRC_INPUT_BITCODE_BODY_DEBUG_VARIABLE_READER_H_
