// One function's finished machine code, ready for an object file or for executable memory.

#ifndef FLOE_SRC_CODE_FUNCTION_CODE_H_
#define FLOE_SRC_CODE_FUNCTION_CODE_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "src/code/relocation.h"
#include "src/ir/module.h"

namespace floe {

struct FunctionDebugInfo;

// Where a global of GlobalKind::kLabel lies in its function's code.
struct LabelDefinition {
  GlobalId symbol;
  uint32_t offset;
};

// Literals or a jump table, amid the instructions.
struct DataRun {
  uint32_t offset;
  uint32_t size;
};

// Where a function adds a table that a patcher finds by the bounds of its section.
struct TableSection {
  std::string_view name;
  bool is_writable;  // It holds addresses, which the loader relocates.
};

// Refers to storage that it doesn't own.
struct FunctionCode {
  // Bytes that may be placed anywhere. The fields that relocations name hold zero.
  struct Part {
    std::span<const uint8_t> bytes = {};
    std::span<const Relocation> relocations = {};
    uint8_t align_log2 = 0;
  };

  struct Table {
    TableSection section;
    Part part;
  };

  GlobalId symbol = kNo<GlobalId>;  // The function itself.
  Part code;                        // Its alignment is the function's.
  Part data;                        // Read-only: constants and jump tables.
  // If it has landing pads: the routine that the unwinder must call, and that routine's table.
  GlobalId personality = kNo<GlobalId>;
  Part lsda = {};
  std::span<const DataRun> data_runs = {};
  uint32_t features = 0;  // What the processor must have, in the target's own numbering.
  // How to unwind: DWARF call-frame instructions with the factors of src/code/cfi.h, or ARM's
  // unwinding instructions, as Abi::unwinding says.
  std::span<const uint8_t> frame_program;
  // With ARM's, and debug information: DWARF's as well.
  std::span<const uint8_t> debug_frame_program = {};
  std::span<const LabelDefinition> labels;
  std::span<const std::string_view> helpers;  // Indexed by HelperIndex.
  Part prefix = {};                           // It lies just before the code.
  bool aligns_prefix = false;                 // See Instrumentation.
  std::span<const Table> tables = {};
  const FunctionDebugInfo* debug = nullptr;
};

// What one function adds to its module's unwind tables, in either format.
struct UnwindRecord {
  FunctionCode::Part entry;  // For the index, which the unwinder searches by address.
  FunctionCode::Part table;  // What that points to, which ends with the LSDA. It may be empty.
  std::span<const std::string_view> helpers = {};
};

}  // namespace floe

#endif  // FLOE_SRC_CODE_FUNCTION_CODE_H_
