// A module: its globals and its aggregate types. Function bodies are not part of it; each is read
// into a Cfg when its turn comes. While functions compile, the module is shared and constant.

#ifndef FLOE_SRC_IR_MODULE_H_
#define FLOE_SRC_IR_MODULE_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "src/ir/limits.h"
#include "src/ir/type.h"
#include "src/support/arena.h"
#include "src/support/id.h"

namespace floe {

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

// What a function definition asks of its code.
struct FunctionAttributes {
  std::string_view cpu;
  std::string_view features;
  bool keeps_frame_pointer = false;
  bool forbids_red_zone = false;
  bool optimizes_for_size = false;
  bool is_naked = false;
  StackProtection protection = StackProtection::kNone;
};

struct Global {
  bool is_local() const { return linkage >= Linkage::kInternal; }

  std::string_view name;  // Empty for some private globals, and for labels.
  std::string_view section;
  GlobalKind kind = GlobalKind::kVariable;
  Linkage linkage = Linkage::kExternal;
  Visibility visibility = Visibility::kDefault;
  TlsModel tls = TlsModel::kNone;
  bool is_defined = false;  // False for available_externally.
  bool is_dso_local = false;
  bool is_constant = false;
  bool is_unnamed_addr = false;
  bool is_retained = false;  // Listed in llvm.used, so the linker must keep it.
  uint8_t align_log2 = 0;
  ComdatId comdat = kNo<ComdatId>;

  // A variable. The bytes past `contents` are zero, as are those under a fixup.
  uint64_t size = 0;
  std::span<const uint8_t> contents;
  std::span<const DataFixup> fixups;

  // What an alias names, an ifunc's resolver, or the function that a label lies in.
  GlobalId target = kNo<GlobalId>;
  int64_t target_offset = 0;

  const FunctionAttributes* function = nullptr;  // Of a defined function.
};

// An entry of llvm.global_ctors or llvm.global_dtors.
struct Structor {
  GlobalId function;
  uint32_t priority;
  GlobalId key;  // The entry is kept only if this global's comdat is. May be none.
};

struct Module {
  const AggregateType& aggregate(Type type) const { return aggregates[type.aggregate()]; }

  Limits limits;
  std::string source_name;
  std::string triple;
  Type pointer_type = kI64;
  bool is_for_executable = false;  // Its producer promised that it won't go in a shared library.
  IdVector<AggregateId, AggregateType> aggregates;
  IdVector<GlobalId, Global> globals;
  IdVector<ComdatId, std::string_view> comdats;
  Vector<Structor> constructors;
  Vector<Structor> destructors;
  Arena arena;  // Holds what the spans and views refer to, unless the input itself does.
};

}  // namespace floe

#endif  // FLOE_SRC_IR_MODULE_H_
