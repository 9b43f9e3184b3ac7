// A guest linked with its C library: a number for each function, an address for each variable.
//
// All of that is known before any function is compiled, so code holds addresses as plain constants
// and is the same for every instance.

#ifndef FLOE_SRC_SANDBOX_PROGRAM_H_
#define FLOE_SRC_SANDBOX_PROGRAM_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "src/ir/module.h"
#include "src/sandbox/layout.h"
#include "src/sandbox/passes/signatures.h"
#include "src/sandbox/runtime/host_call.h"
#include "src/support/arena.h"
#include "src/support/hash_map.h"
#include "src/support/id.h"

namespace floe::sandbox {

// An index into the function table, which is what a guest's function pointer holds.
enum class FunctionId : uint32_t { kNull };

struct Function {
  // The last three have stubs for bodies.
  enum class Origin : uint8_t { kGuest, kLibrary, kBuiltin, kImport, kEntry };

  // Whether the result (0), or a parameter (from 1), is a narrow integer that has a sign.
  bool IsSigned(size_t position) const { return (signed_values >> position & 1) != 0; }

  std::string_view name;
  Origin origin = Origin::kImport;
  SignatureId signature = SignatureId::kUnknown;  // For an entry, that of its callees.
  GlobalId body = kNo<GlobalId>;                  // In the guest or the library.
  Service service = Service::kImport;
  bool (*trusted)(HostCall&) = nullptr;  // Null for an import that the host has to grant.
  uint32_t signed_values = 0;
  bool never_returns = false;
  // It traps without a look at its arguments, so a direct call may pass any.
  bool takes_anything = false;
};

// What a name stands for.
struct Binding {
  uint64_t address = 0;
  FunctionId function = FunctionId::kNull;  // Unless it is something else.
};

class Bindings {
 public:
  // The name must outlive the table.
  void Add(std::string_view name, Binding binding) {
    if (indices_.try_emplace(name, bindings_.size()).second) bindings_.push_back(binding);
  }
  const Binding* Find(std::string_view name) const {
    const auto found = indices_.find(name);
    return found == indices_.end() ? nullptr : &bindings_[found->second];
  }

 private:
  HashMap<std::string_view, uint32_t> indices_;
  Vector<Binding> bindings_;
};

struct Program {
  struct Data {
    uint64_t address;
    std::span<const uint8_t> bytes;
  };

  IdVector<FunctionId, Function> functions;
  // Those that are added past this many, for the compiler's own calls, have no pointers.
  uint32_t table_size = 0;
  SignatureTable signatures;
  Bindings exports;
  Bindings imports;  // Those that the host has to grant.
  Vector<FunctionId> constructors;

  Vector<Data> data;  // In the order of writing. All else starts as zero.
  uint64_t stack_floor = 0;
  uint64_t errno_address = 0;

  Arena arena;  // Holds the names and the data.
};

}  // namespace floe::sandbox

#endif  // FLOE_SRC_SANDBOX_PROGRAM_H_
