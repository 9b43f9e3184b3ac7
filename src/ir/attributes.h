// What a function or a call says about itself and its arguments.

#ifndef FLOE_SRC_IR_ATTRIBUTES_H_
#define FLOE_SRC_IR_ATTRIBUTES_H_

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "src/ir/type.h"

namespace floe {

// How a narrow integer fills its register when it crosses a call.
enum class Extension : uint8_t { kNone, kZero, kSign };

struct ArgAttributes {
  Extension extension = Extension::kNone;
  bool is_sret = false;
  bool is_noalias = false;
  bool is_byval = false;
  // The alignment of the byval copy or of `whole`, or more if the argument asks for that.
  uint8_t align_log2 = 0;
  uint32_t byval_size = 0;

  // The legaliser passes a value of an illegal type as consecutive parts. So that the calling
  // convention still sees the original, the first part records it and the number of parts.
  Type whole = kVoid;
  uint32_t num_parts = 1;
  // This part of a vector and the next one share a register of twice their size.
  bool is_lower_half = false;

  bool operator==(const ArgAttributes&) const = default;
};

inline constexpr ArgAttributes kPlainArg;

enum class CallingConvention : uint8_t { kC, kArmBase };  // kArmBase passes floats as integers.

// The part of a calling contract that the values' types don't give.
struct Signature {
  const ArgAttributes& arg(uint32_t i) const { return i < args.size() ? args[i] : kPlainArg; }

  // May be shorter than the argument list. The Module or the Cfg owns the storage.
  std::span<const ArgAttributes> args = {};
  // The parts of a result that the legaliser split; empty otherwise.
  std::span<const Type> result_parts = {};
  uint32_t lower_halves = 0;  // A bit for each of those: see ArgAttributes::is_lower_half.
  Extension result_extension = Extension::kNone;
  CallingConvention convention = CallingConvention::kC;
  bool is_variadic = false;
  uint16_t num_named = 0;  // Of a variadic function's arguments, as the input gives them.
};

// Of what a call and its callee say, the greater holds.
enum class Inlining : uint8_t { kDefault, kHinted, kAlways, kNever };

enum class TailKind : uint8_t { kNone, kMay, kMust };

// What the compiler must say of each call of some function that survives.
struct CallNotice {
  bool is_error;
  std::string_view text;
};

// A bit for each argument. The last bit stands for all the rest too.
using ArgumentSet = uint16_t;
inline constexpr ArgumentSet kAllArguments = 0xffff;
constexpr ArgumentSet ArgumentBit(uint32_t i) { return 1U << (i < 15 ? i : 15); }

// What a call may do, other than unwind. Only the optimiser is told of less than everything.
struct Effects {
  enum Kind : uint8_t {
    kNone = 0,
    kReadsArguments = 1 << 0,  // The objects that they point into.
    kWritesArguments = 1 << 1,
    kReadsElsewhere = 1 << 2,
    kWritesElsewhere = 1 << 3,
    kChangesLibrary = 1 << 4,  // errno, and state that the module can't name, such as the heap's.
    kNeverEnds = 1 << 5,

    kReads = kReadsArguments | kReadsElsewhere,
    kWrites = kWritesArguments | kWritesElsewhere | kChangesLibrary,
    kAll = kReads | kWrites | kNeverEnds,
  };

  constexpr bool has_any(unsigned wanted) const { return (kinds & wanted) != 0; }
  // Takes in another account of the same call.
  constexpr void Narrow(Effects other) {
    kinds &= other.kinds;
    captured &= other.captured;
    written &= other.written;
  }

  uint8_t kinds = kAll;
  ArgumentSet captured = kAllArguments;  // A copy may outlast the call, or be its result.
  ArgumentSet written = kAllArguments;   // The callee may write through it.
};

// What is promised of a parameter that is a pointer.
struct Pointee {
  uint32_t bytes = 0;  // That can be read.
  uint8_t align_log2 = 0;
  bool is_nonnull = false;
};

enum class LibraryFunction : uint8_t;  // See library.h.

struct CallSite {
  Signature signature = {};
  TailKind tail = TailKind::kNone;
  bool forbids_tail_call = false;
  // These hold if either the call or its callee says so.
  bool never_returns = false;
  bool returns_twice = false;
  bool is_cold = false;
  bool never_unwinds = false;
  Effects effects = {};
  bool returns_nonnull = false;
  bool returns_new_object = false;
  // The result has as many bytes as the product of these arguments. They count from 1; 0 is none.
  std::array<uint8_t, 2> size_arguments = {};
  LibraryFunction library = {};
  Inlining inlining = Inlining::kDefault;
  bool is_square_root = false;  // The callee is known to be the C library's sqrt or sqrtf,
  bool is_bcmp = false;         // or its bcmp.
  bool unwinds = false;         // It is the call of its node's kInvoke.
  bool is_untracked = false;    // Its target need not be marked for indirect calls.
  // In a sandbox, what the function table must hold for the target of an indirect call.
  uint32_t signature_number = 0;
  const CallNotice* notice = nullptr;
};

// A callee that the target expands in place. inline_asm.h says how assembly takes its operands.
struct Builtin {
  enum class Kind : uint8_t { kIntrinsic, kAsm, kIntelAsm };

  Kind kind;
  std::string_view text;  // The intrinsic's whole name, or the template.
  std::string_view constraints = {};
};

}  // namespace floe

#endif  // FLOE_SRC_IR_ATTRIBUTES_H_
