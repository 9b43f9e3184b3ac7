// One function's finished machine code, ready for an object file or for executable memory.

#ifndef FLOE_SRC_CODE_FUNCTION_CODE_H_
#define FLOE_SRC_CODE_FUNCTION_CODE_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "src/ir/module.h"
#include "src/ir/symbol.h"

namespace floe {

// What the linker stores in a field. S is the symbol's address, A the addend, P the field's own
// address, and GOT(x) the address of an entry of the global offset table that holds x. A field has
// 32 bits unless its name says otherwise.
enum class RelocKind : uint8_t {
  kAbsolute32,  // S + A
  kAbsolute64,
  kRelative32,  // S + A - P
  kRelative64,
  kRelative31,  // The top bit is not part of the field.
  kCall,  // S + A - P, by way of a stub if S is far away. On ARM, the field is an instruction.
  kJump,  // Likewise, for an ARM branch that the linker can't turn into blx.
  kGot,   // GOT(S) + A - P
  kGotRelaxable,        // Likewise, and the linker may rewrite the instruction to use S itself.
  kGotRelaxablePrefix,  // Likewise, in an instruction with a register-extension prefix.
  kGotStart64,          // The start of the global offset table + A - P
  kFromGot64,           // S + A, less the start of that table.
  kGotIndex64,          // GOT(S) + A, likewise.
  kTlsOffset,           // S's offset from the thread pointer, + A.
  kTlsGot,              // GOT(that offset) + A - P
  kTlsGeneralDynamic,   // GOT(S's module and its offset there) + A - P
  kTlsLocalDynamic,     // GOT(S's module and zero) + A - P
  kTlsModuleOffset,     // S's offset in its module's block, + A.
};

struct Relocation {
  // What S is: `symbol`, or the start of one of the function's own parts.
  enum class Base : uint8_t { kSymbol, kCode, kData };

  uint32_t offset;
  int32_t addend;
  SymbolId symbol;
  RelocKind kind;
  Base base;
};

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

// Refers to storage that it doesn't own.
struct FunctionCode {
  // Bytes that may be placed anywhere. The fields that relocations name hold zero.
  struct Part {
    std::span<const uint8_t> bytes;
    std::span<const Relocation> relocations;
    uint8_t align_log2 = 0;
  };

  Part code;
  Part data;  // Read-only: constants and jump tables.
  // If it has landing pads: the routine that the unwinder must call, and that routine's table.
  GlobalId personality = kNo<GlobalId>;
  Part lsda = {};
  std::span<const DataRun> data_runs = {};
  uint32_t features = 0;  // What the processor must have, in the target's own numbering.
  // How to unwind: DWARF call-frame instructions with the factors of src/code/cfi.h, or ARM's
  // unwinding instructions, as ElfTarget::unwinding says.
  std::span<const uint8_t> frame_program;
  std::span<const LabelDefinition> labels;
  std::span<const std::string_view> helpers;  // Indexed by HelperIndex.
};

}  // namespace floe

#endif  // FLOE_SRC_CODE_FUNCTION_CODE_H_
