// All that shared code may know of a target. Each target has one Abi, in a header of this folder,
// and every Module points to its own.
//
// Shared code asks for the fact that it needs. It never compares an Abi with a particular one, or
// infers one fact from another, such as a convention from the width of a pointer. What depends on
// the processor is in the back end's Legality and Subtarget instead.

#ifndef FLOE_SRC_ABI_ABI_H_
#define FLOE_SRC_ABI_ABI_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace floe {

// How the unwinder finds a function's frame.
enum class Unwinding : uint8_t {
  kEhFrame,   // DWARF call-frame information.
  kArmIndex,  // The Exception Handling ABI for the Arm Architecture.
};

// What a va_list is.
enum class VaListKind : uint8_t {
  kPointer,  // To the next argument. Those that came in registers lie just below the others.
  kSystemV,  // See SystemVVaList.
};

// The va_list of the System V psABI for x86-64: the offsets of its fields, and the layout of the
// register save area.
struct SystemVVaList {
  // The argument registers of one class. The list holds the offset of the next, as an i32.
  struct Registers {
    uint32_t offset_field;
    uint32_t stride;
    uint32_t end;
  };
  static constexpr Registers kIntegers = {.offset_field = 0, .stride = 8, .end = 48};
  static constexpr Registers kFloats = {.offset_field = 4, .stride = 16, .end = 176};
  static constexpr uint32_t kStackField = 8;  // Points to the next argument on the stack.
  static constexpr uint32_t kSaveAreaField = 16;
};

// The registers that can return a result. One that needs more goes through a hidden pointer.
struct ResultRegisters {
  uint32_t integers;
  uint32_t floats;         // Vectors count as floats.
  uint32_t scalar_floats;  // A scalar must be among this many of the first.
  uint32_t float_bytes;    // In all of those together.
  uint32_t x87;
};

// A load or a store at `base + index * scale + offset`.
struct IndexedAccess {
  uint32_t bytes;
  bool is_integer;
  uint64_t scale;
  int64_t offset;
};

struct Abi {
  // ----- Names -----

  std::string_view name;    // As messages give it.
  std::string_view triple;  // The usual one.
  // Whether a triple's first field names this family, even a variant that the back end refuses.
  bool (*is_architecture)(std::string_view architecture);
  std::string_view intrinsic_prefix;  // Of the intrinsics that only this target has.
  std::string_view asm_comment;       // Starts a comment that ends with its line.

  // ----- Data -----

  uint8_t pointer_bytes;
  std::string_view data_layout;  // For a module that gives none.
  // Whether C has __int128, which is passed as two words and has routines of its own in libatomic.
  bool has_int128;
  // Whether the code model may put variables in large sections, out of the usual reach of code.
  bool has_large_data;
  // Whether one instruction can make the access.
  bool (*has_addressing_mode)(const IndexedAccess& access);

  // ----- Calls -----

  uint8_t max_align_log2;        // The most that an integer or a vector argument is aligned to.
  uint8_t max_stack_align_log2;  // The most that any argument in memory is.
  ResultRegisters results;
  uint8_t callee_saved_bytes;  // In all the registers that a call preserves, but the stack pointer.
  bool passes_f128_as_vector;
  // Whether there is a CallingConvention::kArmBase, which variadic functions then follow too.
  bool has_base_convention;
  VaListKind va_list_kind;
  uint8_t va_list_bytes;

  // ----- The runtime -----

  Unwinding unwinding;
  // From the thread pointer to the stack guard. None if that is a variable.
  std::optional<int32_t> stack_guard_offset;
  // A sandbox's region has 2^n bytes, for some n in this range.
  uint8_t min_region_bits;
  uint8_t max_region_bits;
  // The profiler's routine that is called ahead of the prologue, and keeps the arguments.
  std::string_view early_hook;
  std::string_view nop;  // The bytes of the shortest one. Every instruction's size is a multiple.
};

// By the triple's architecture alone. Null if Floe has no such target.
const Abi* FindAbi(std::string_view triple);

// For a module that names no target, when the user names none either.
const Abi& DefaultAbi();

// Of every target, for a message.
std::string AbiNames(std::string_view separator);

}  // namespace floe

#endif  // FLOE_SRC_ABI_ABI_H_
