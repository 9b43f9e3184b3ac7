// A field that the linker fills in, and how a target tells it to.
//
// The kinds are the union of what the targets need. Shared code makes only those of plain data, and
// knows the rest only through their RelocationType.

#ifndef FLOE_SRC_CODE_RELOCATION_H_
#define FLOE_SRC_CODE_RELOCATION_H_

#include <cstdint>
#include "src/ir/symbol.h"

namespace floe {

// What the linker stores in a field. S is the symbol's address, A the addend, P the field's own
// address, and GOT(x) the address of an entry of the global offset table that holds x. A field has
// 32 bits unless its name says otherwise.
enum class RelocKind : uint8_t {
  kNone,        // Nothing: it only makes the linker include S.
  kAbsolute32,  // S + A
  kAbsolute64,
  kRelative32,  // S + A - P
  kRelative64,
  kRelative31,    // The top bit is not part of the field.
  kCall,          // S + A - P, by way of a stub if S is far away. The field may be an instruction.
  kJump,          // Likewise, for a branch that the linker can't make change the instruction set.
  kGot,           // GOT(S) + A - P
  kGotRelaxable,  // Likewise, and the linker may rewrite the instruction to use S itself.
  kGotRelaxablePrefix,  // Likewise, in an instruction with a register-extension prefix.
  kGotStart64,          // The start of the global offset table + A - P
  kFromGot64,           // S + A, less the start of that table.
  kGotIndex64,          // GOT(S) + A, likewise.
  kTlsOffset,           // S's offset from the thread pointer, + A.
  kTlsGot,              // GOT(that offset) + A - P
  kTlsGeneralDynamic,   // GOT(S's module and its offset there) + A - P
  kTlsBlockOffset,      // That offset + A, as wide as a pointer.
};

// For a field of plain data, of 4 or 8 bytes.
constexpr RelocKind DataRelocKind(unsigned size, bool is_distance) {
  if (is_distance) return size == 8 ? RelocKind::kRelative64 : RelocKind::kRelative32;
  return size == 8 ? RelocKind::kAbsolute64 : RelocKind::kAbsolute32;
}
constexpr bool IsDataDistance(RelocKind kind) {
  return kind == RelocKind::kRelative32 || kind == RelocKind::kRelative64;
}
constexpr uint8_t DataFieldSize(RelocKind kind) {
  return kind == RelocKind::kAbsolute64 || kind == RelocKind::kRelative64 ? 8 : 4;
}

struct Relocation {
  // What S is.
  enum class Base : uint8_t {
    kSymbol,
    kPointerToSymbol,  // The linker makes the pointer.
    // The start of one of the function's own parts.
    kCode,
    kData,
    kUnwindTable,
    kFirstTable,  // Of FunctionCode::tables.
  };

  uint32_t offset;
  int32_t addend;
  SymbolId symbol;
  RelocKind kind;
  Base base;
};

// What one kind of relocation is on one target.
struct RelocationType {
  // What the addend is added to.
  enum class Operand : uint8_t {
    kNone,
    kAddress,   // S
    kCallee,    // S, or a stub that jumps there.
    kGotEntry,  // The address of a word that holds S.
    kTlsIndex,  // The address of two words that hold S's module and its offset there.
    kOther,     // Only the system's linker knows.
  };

  uint32_t number;  // The psABI's.
  uint8_t size;     // Of the field, or of the instruction that holds it.
  Operand operand;
  // Whether the field stays right when it and its operand move by the same amount.
  bool is_distance = false;
  // Makes a field, whose address will be `place`, refer to `value`: the operand plus the addend.
  // If the field can't, this changes nothing and returns false. Null if no linker of Floe's needs
  // it.
  bool (*apply)(uint8_t* field, uint64_t value, uint64_t place) = nullptr;
};

}  // namespace floe

#endif  // FLOE_SRC_CODE_RELOCATION_H_
