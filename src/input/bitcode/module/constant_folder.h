// Folds a module's constant expressions, a lane at a time, to what a relocation can express.
//
// Constants may be shared, so a small file can describe a huge tree. All walks draw on one budget.

#ifndef FLOE_SRC_INPUT_BITCODE_MODULE_CONSTANT_FOLDER_H_
#define FLOE_SRC_INPUT_BITCODE_MODULE_CONSTANT_FOLDER_H_

#include <cstdint>
#include <string_view>

#include "absl/numeric/int128.h"
#include "src/input/bitcode/module/module_tables.h"

namespace floe::bitcode {

// target - base + addend, where either symbol may be missing.
struct Address {
  static constexpr uint32_t kMaxBits = 128;

  bool is_number() const { return target == kNo<GlobalId> && base == kNo<GlobalId>; }
  uint64_t low_word() const { return absl::Int128Low64(addend); }

  GlobalId target = kNo<GlobalId>;
  GlobalId base = kNo<GlobalId>;
  absl::int128 addend = 0;   // Sign-extended from its type.
  uint32_t bits = kMaxBits;  // The narrowest type that the symbols passed through.
  bool is_wide_sum = false;  // Something was added in a wider type, so the bits above may be set.
};

class ConstantFolder {
 public:
  ConstantFolder(Module& module, ModuleTables& tables, FirstError& errors);

  // Names the global that a refusal blames.
  void set_subject(std::string_view name) { subject_ = name; }
  Address Refuse();
  // Draws on the budget, and says whether all is still well.
  bool Step(uint32_t depth);

  // A scalar is the same in every lane.
  Address Fold(uint64_t number, uint32_t lane = 0, uint32_t depth = 0);
  // Makes the label if it is new, which moves the module's globals.
  GlobalId LabelOf(const Constant& block_address);
  Type TypeOf(uint64_t number) const;

 private:
  absl::int128 Number(uint64_t number, uint32_t lane, uint32_t depth);
  Address FoldExpression(const Constant& constant, uint32_t lane, uint32_t depth);
  Address FoldCast(const Constant& cast, uint32_t lane, uint32_t depth);
  Address FoldRegrouping(const Constant& bitcast, uint32_t lane, uint32_t depth);
  Address FoldBinary(const Constant& binary, uint32_t lane, uint32_t depth);
  Address FoldComparison(const Constant& comparison, uint32_t lane, uint32_t depth);
  Address FoldGep(const Constant& gep, uint32_t lane, uint32_t depth);
  Address Pick(uint64_t vector, absl::int128 lane, uint32_t depth);

  Module& module_;
  ModuleTables& tables_;
  FirstError& errors_;
  const uint64_t max_steps_;
  uint64_t steps_ = 0;
  std::string_view subject_;
};

}  // namespace floe::bitcode

#endif  // FLOE_SRC_INPUT_BITCODE_MODULE_CONSTANT_FOLDER_H_
