// Lays compiled functions out in one run of memory, and fills in their references.
//
//   code      the functions
//   data      their constants and jump tables
//   unwinding the index (.eh_frame or .ARM.exidx), and the tables that it points to
//   far       stubs and address slots, for what the code can't reach by its distance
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
#include "src/code/function_code.h"
#include "src/ir/module.h"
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
  // `code` holds the functions that `ids` name. All three must outlive the block.
  CodeBlock(const Module& module, std::span<const GlobalId> ids,
            std::span<const FunctionCode> code);

  // The most that it can need.
  uint64_t max_size() const { return far_offset_ + max_far_bytes_; }
  unsigned align_log2() const { return align_log2_; }
  std::span<const GlobalId> ids() const { return ids_; }
  const FunctionCode& function(size_t i) const { return code_[i]; }
  std::string_view name_of(size_t i) const { return module_.globals[ids_[i]].name; }
  uint64_t offset_of(size_t i) const { return offsets_[i].code; }

  // Writes the block where it will run, which must be aligned and hold zeros.
  absl::Status Link(uint8_t* memory, const SymbolResolver& resolver);

  // ----- Once it is linked -----

  uintptr_t address_of(size_t i) const { return AddressAt(offsets_[i].code); }
  std::span<uint8_t> bytes() const { return Between(0, far_end_); }
  std::span<const uint8_t> code() const { return Between(0, data_offset_); }
  std::span<const uint8_t> unwind_index() const { return Between(index_offset_, tables_offset_); }
  std::span<const uint8_t> unwind_tables() const { return Between(tables_offset_, far_offset_); }

 private:
  struct Offsets {
    uint64_t code = 0;
    uint64_t data = 0;
    uint64_t lsda = 0;
    // The fields of the unwinding entries that refer to something. Zero where there is none.
    uint64_t code_field = 0;
    uint64_t table_field = 0;
    uint64_t personality_field = 0;
    uint64_t table = 0;  // What the table field refers to.
  };
  struct Piece {
    uint64_t offset;
    std::span<const uint8_t> bytes;
  };

  std::span<uint8_t> Between(uint64_t start, uint64_t end) const {
    return {memory_ + start, memory_ + end};
  }
  uintptr_t AddressAt(uint64_t offset) const;

  uint64_t Append(std::span<const uint8_t> bytes, unsigned align_log2);
  uint64_t Append(const FunctionCode::Part& part, unsigned align_log2 = 0);
  void AppendEhFrame();
  void AppendArmIndex();

  absl::Status Relocate(size_t i, const FunctionCode::Part& part, uint64_t start,
                        const SymbolResolver& resolver);
  bool LinkUnwinding(size_t i, const SymbolResolver& resolver);
  bool Refer(uint64_t field, RelocKind kind, uintptr_t destination, int32_t addend = 0);
  bool Store(uint64_t field, RelocKind kind, uintptr_t destination);
  uintptr_t FarEntry(RelocKind kind, uintptr_t destination);

  const Module& module_;
  std::span<const GlobalId> ids_;
  std::span<const FunctionCode> code_;

  Vector<Offsets> offsets_;
  Vector<Piece> pieces_;
  Arena arena_;
  unsigned align_log2_ = 0;
  uint64_t data_offset_ = 0;
  uint64_t index_offset_ = 0;
  uint64_t tables_offset_ = 0;
  uint64_t far_offset_ = 0;  // While the layout grows, its end.
  uint64_t max_far_bytes_ = 0;

  uint8_t* memory_ = nullptr;
  uint64_t far_end_ = 0;
  HashMap<uintptr_t, uintptr_t> stubs_;  // Both are by destination.
  HashMap<uintptr_t, uintptr_t> slots_;
};

}  // namespace floe

#endif  // FLOE_SRC_LINK_MEMORY_CODE_BLOCK_H_
