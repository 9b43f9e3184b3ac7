// Lays compiled functions out in one run of memory, and fills in their references.
//
//   code       the functions
//   constants  their constants and jump tables
//   unwinding  the index (.eh_frame or .ARM.exidx), and the tables that it points to
//   stubs      and entries of the global offset table, for what the code can't reach by its
//   distance
//
// Nothing in it changes afterwards, so all of it can be made executable at once.

#ifndef FLOE_SRC_LINK_MEMORY_CODE_BLOCK_H_
#define FLOE_SRC_LINK_MEMORY_CODE_BLOCK_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "src/code/elf_target.h"
#include "src/code/function_code.h"
#include "src/ir/module.h"
#include "src/link/layout.h"
#include "src/link/memory/pages.h"
#include "src/support/arena.h"
#include "src/support/hash_map.h"
#include "src/support/id.h"

namespace floe {

struct SymbolResolver {
  // A call may be given a quicker way in than the function's address. A thread-local variable's
  // address is that of its TlsIndex.
  absl::FunctionRef<uintptr_t(GlobalId global, bool is_call)> global;
  absl::FunctionRef<absl::StatusOr<uintptr_t>(std::string_view name)> helper;
};

class CodeBlock {
 public:
  // All three must outlive the block.
  CodeBlock(const ElfTarget& target, const ModuleSymbols& module,
            std::span<const FunctionCode> functions);

  // The most that it can need.
  uint64_t max_size() const { return contents_.size + max_num_slots_ * target_.stub_size; }
  unsigned align_log2() const { return contents_.align_log2; }
  const ModuleSymbols& module() const { return module_; }
  const ElfTarget& target() const { return target_; }
  std::span<const FunctionCode> functions() const { return functions_; }
  std::string_view name_of(size_t i) const { return module_.globals[functions_[i].symbol].name; }
  uint64_t offset_of(size_t i) const { return layouts_[i].code; }

  // Writes the block where it will run, which must be aligned and hold zeros.
  absl::Status Link(uint8_t* memory, const SymbolResolver& resolver);

  // ----- Once it is linked -----

  uintptr_t address_of(size_t i) const { return AddressOf(memory_ + offset_of(i)); }
  std::span<uint8_t> bytes() const { return Between(0, slots_end_); }
  std::span<const uint8_t> code() const { return Between(0, code_end_); }
  std::span<const uint8_t> constants() const { return Between(code_end_, index_start_); }
  std::span<const uint8_t> unwind_index() const { return Between(index_start_, index_end_); }
  std::span<const uint8_t> unwind_tables() const { return Between(index_end_, contents_.size); }

 private:
  using Operand = RelocationType::Operand;

  // The offsets of a function's parts.
  struct Layout {
    uint64_t code = 0;
    uint64_t data = 0;
    uint64_t unwind_entry = 0;
    uint64_t unwind_table = 0;
    UnwindRecord unwind = {};
  };

  std::span<uint8_t> Between(uint64_t start, uint64_t end) const {
    return {memory_ + start, memory_ + end};
  }
  void CountSlots(const FunctionCode::Part& part);
  uint64_t Append(const FunctionCode::Part& part);
  absl::Status Relocate(size_t i, const FunctionCode::Part& part, uint64_t start,
                        std::span<const std::string_view> helpers, const SymbolResolver& resolver);
  bool Apply(const RelocationType& type, uint8_t* field, uintptr_t symbol, int32_t addend);
  uintptr_t SlotFor(Operand operand, uintptr_t symbol);

  const ElfTarget& target_;
  const ModuleSymbols& module_;
  std::span<const FunctionCode> functions_;
  Vector<Layout> layouts_;
  SectionContents contents_;  // All but the slots, each of which holds a stub or an entry.
  Arena arena_;
  uint64_t code_end_ = 0;
  uint64_t index_start_ = 0;
  uint64_t index_end_ = 0;
  uint64_t max_num_slots_ = 0;

  uint8_t* memory_ = nullptr;
  uint64_t slots_end_ = 0;
  HashMap<uintptr_t, uintptr_t> stubs_;  // Both are by symbol.
  HashMap<uintptr_t, uintptr_t> got_entries_;
};

}  // namespace floe

#endif  // FLOE_SRC_LINK_MEMORY_CODE_BLOCK_H_
