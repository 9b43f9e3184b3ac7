// A module: its globals and its aggregate types. Function bodies are not part of it; each is read
// into a Cfg when its turn comes. While functions compile, the module is shared and constant.

#ifndef FLOE_SRC_IR_MODULE_H_
#define FLOE_SRC_IR_MODULE_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <memory>
#include "src/abi/abi.h"
#include "src/ir/attributes.h"
#include "src/ir/limits.h"
#include "src/ir/type.h"
#include "src/support/arena.h"
#include "src/support/id.h"

namespace floe {

class DebugMetadata;

enum class GlobalId : uint32_t {};
enum class ComdatId : uint32_t {};

// A struct or an array, laid out by the module's data layout.
struct AggregateType {
  struct Member {
    Type type;
    uint64_t offset;
  };

  Type field_type(uint64_t i) const { return is_array ? element : members[i].type; }
  uint64_t field_offset(uint64_t i) const { return is_array ? i * stride : members[i].offset; }

  bool is_array = false;
  uint8_t align_log2 = 0;
  uint64_t size = 0;
  uint64_t num_fields = 0;
  std::span<const Member> members = {};  // Of a struct.
  Type element = kVoid;                  // Of an array.
  uint64_t stride = 0;
};

enum class GlobalKind : uint8_t { kFunction, kVariable, kAlias, kIfunc, kLabel };
// kWeak stands for weak and linkonce definitions, and for extern_weak declarations.
enum class Linkage : uint8_t { kExternal, kWeak, kCommon, kInternal, kPrivate };
enum class Visibility : uint8_t { kDefault, kHidden, kProtected };
enum class TlsModel : uint8_t { kNone, kGeneralDynamic, kLocalDynamic, kInitialExec, kLocalExec };

// A field of an initialiser that holds `target + addend`, less `base` if there is one.
struct DataFixup {
  uint64_t offset;
  int64_t addend;
  GlobalId target;
  GlobalId base;
  uint8_t size;
};

// Which frames get a canary. Each level covers more than the last.
enum class StackProtection : uint8_t { kNone, kArrays, kStrong, kAlways };

// Which of the registers that a call may clobber a function clears as it leaves.
struct ZeroedRegisters {
  bool any = false;
  bool only_used = false;
  bool only_integers = false;
  bool only_arguments = false;
};

struct Instrumentation;

// What a function definition asks of its code.
struct FunctionAttributes {
  std::string_view cpu;
  std::string_view features;
  bool keeps_frame_pointer = false;
  bool forbids_red_zone = false;
  bool optimizes_for_size = false;
  bool realigns_stack = false;   // It may be called with a misaligned stack.
  uint8_t stack_align_log2 = 0;  // The least that its own calls get.
  bool saves_all_registers = false;
  bool forbids_implicit_floats = false;  // Integers and copies stay out of vector registers.
  bool forbids_jump_tables = false;
  bool is_untracked = false;  // Its entry is no target for a tracked indirect call.
  bool forbids_optimizing = false;
  bool forbids_tail_calls = false;
  bool has_strict_floats = false;
  bool forbids_builtins = false;        // The C library's names mean nothing special in it.
  bool prefers_narrow_vectors = false;  // Of 128 bits.
  Inlining inlining = Inlining::kDefault;
  ZeroedRegisters zeroed = {};
  StackProtection protection = StackProtection::kNone;
  const Instrumentation* instrumentation = nullptr;  // Null if it asks for none.
  // For the optimiser.
  Effects effects = {};
  std::span<const Pointee> pointees = {};  // May be shorter than the list of parameters.
};
inline constexpr FunctionAttributes kPlainAttributes = {};

// Where the stack protector's guard value lies. What is left unsaid is the target's choice.
struct StackGuard {
  enum class Kind : uint8_t { kDefault, kVariable, kInThread };
  Kind kind = Kind::kDefault;
  bool is_in_gs = false;               // Rather than in fs.
  std::optional<int32_t> offset = {};  // In the thread's control block,
  std::string_view symbol = {};        // unless this symbol's value gives that.
};

// What a module asks of all its code, or says to the linker.
struct ModuleFlags {
  bool tracks_branches = false;  // The processor checks where indirect jumps and calls land.
  bool has_shadow_stack = false;
  bool avoids_plt = false;  // In calls of the compiler's helpers.
  bool is_far = false;      // Any two sections may be more than 2 GiB apart.
  bool allows_trap_functions = false;
  uint8_t stack_align_log2 = 0;  // At calls, if it is not the ABI's.
  uint8_t wchar_bytes = 0;       // Either is 0 if the module doesn't say.
  uint8_t enum_bytes = 0;
  StackGuard stack_guard = {};
};

// Sections that the linker keeps or discards together.
struct Comdat {
  std::string_view name;
  bool is_deduplicated = true;  // It keeps only one group of each name.
};

struct Global {
  bool is_local() const { return linkage >= Linkage::kInternal; }
  bool is_always_inlined() const {
    return function != nullptr && function->inlining == Inlining::kAlways;
  }

  std::string_view name;  // Empty for some private globals, and for labels.
  std::string_view section;
  GlobalKind kind = GlobalKind::kVariable;
  Linkage linkage = Linkage::kExternal;
  Visibility visibility = Visibility::kDefault;
  TlsModel tls = TlsModel::kNone;
  bool is_defined = false;      // False for available_externally.
  bool is_discardable = false;  // It may be left out if nothing in the module refers to it.
  bool is_discarded = false;    // It has been, so it is neither a definition nor an import.
  bool is_odr = false;          // A definition that takes its place must mean the same.
  bool is_dso_local = false;
  bool is_constant = false;
  bool is_initialized_outside = false;  // Something may change it before the program starts.
  bool is_unnamed_addr = false;
  bool is_retained = false;  // Listed in llvm.used, so the linker must keep it.
  bool is_large = false;     // It may lie more than 2 GiB from the code.
  bool avoids_plt = false;   // Calls find it in the global offset table.
  bool is_excluded = false;  // The linker leaves its section out.
  bool is_in_bss = false;    // Its named section takes no room in the file.
  uint8_t align_log2 = 0;
  ComdatId comdat = kNo<ComdatId>;
  GlobalId associated = kNo<GlobalId>;  // The linker keeps this one for as long as that one.

  // A variable. The bytes past `contents` are zero, as are those under a fixup.
  uint64_t size = 0;
  std::span<const uint8_t> contents;
  std::span<const DataFixup> fixups;

  // What an alias names, an ifunc's resolver, or the function that a label lies in.
  GlobalId target = kNo<GlobalId>;
  int64_t target_offset = 0;

  const FunctionAttributes* function = nullptr;  // Of a function that has a body to read.
};

// An entry of llvm.global_ctors or llvm.global_dtors.
struct Structor {
  GlobalId function;
  uint32_t priority;
  GlobalId key;  // The entry is kept only if this global's comdat is. May be none.
};

// All of a module that a linker needs, but for its functions' code.
struct ModuleSymbols {
  const Abi* abi = &DefaultAbi();  // Of the target that it is compiled for.
  std::string source_name;
  ModuleFlags flags;
  // For the linker and other tools. Each string in these ends with a zero byte.
  std::string libraries;
  std::string linker_options;
  std::string command_lines;

  IdVector<GlobalId, Global> globals;
  IdVector<ComdatId, Comdat> comdats;
  Vector<Structor> constructors;
  Vector<Structor> destructors;
  std::shared_ptr<const DebugMetadata> debug;  // Null if it has none, or nobody wants it.
};

// How much of the optimiser a module goes through, before the back end.
enum class Optimization : uint8_t { kNone, kForcedInlining, kFull };

struct Module : ModuleSymbols {
  const AggregateType& aggregate(Type type) const { return aggregates[type.aggregate()]; }
  // Whether a definition that means something else may take this one's place.
  bool IsReplaceable(const Global& global) const {
    if (global.is_odr || global.is_local()) return false;
    return global.linkage != Linkage::kExternal || (allows_interposition && !global.is_dso_local);
  }
  // For a module that has no data layout of its own.
  void SetAbi(const Abi& chosen) {
    abi = &chosen;
    pointer_type = Type::Int(8 * chosen.pointer_bytes);
  }

  Limits limits;
  Optimization optimization = Optimization::kNone;  // With any other, the bodies have hints.
  std::string triple;        // As the input gives it. It may be empty, or overruled.
  Type pointer_type = kI64;  // From its data layout. Nothing compiles unless that suits the ABI.
  // It has no atomics, so its loops may talk to other threads through plain loads and stores.
  bool may_poll_memory = false;
  bool allows_interposition = false;  // Of the definitions that aren't dso_local.
  bool is_for_executable = false;     // Its producer promised that it won't go in a shared library.
  IdVector<AggregateId, AggregateType> aggregates;
  Arena arena;  // Holds what the spans and views refer to, unless the input itself does.
};

}  // namespace floe

#endif  // FLOE_SRC_IR_MODULE_H_
