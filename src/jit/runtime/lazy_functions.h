// Compiles a module's functions at their first calls.
//
// A function's address is for ever that of a stub, which jumps through its slot. The slot leads to
// the compiler at first, and to the code once there is some. Code that is compiled later than its
// callee calls it directly. Each function gets pages of its own, so no running code is rewritten.
//
// The module keeps a reserve of addresses for that code, within reach of its variables. A function
// that finds the reserve full is compiled again, to reach them from anywhere.

#ifndef FLOE_SRC_JIT_RUNTIME_LAZY_FUNCTIONS_H_
#define FLOE_SRC_JIT_RUNTIME_LAZY_FUNCTIONS_H_

#include <cstdint>
#include <forward_list>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "src/ir/module_source.h"
#include "src/jit/host.h"
#include "src/jit/runtime/live_code.h"
#include "src/jit/settings.h"
#include "src/link/memory/pages.h"
#include "src/pipeline/compiler.h"
#include "src/support/id.h"
#include "src/support/process/process_lock.h"

namespace floe {

using Addresses = IdVector<GlobalId, uintptr_t>;

// What a call, or a first call, gives if IsTornByFork().
absl::Status TornByForkError();

// Finds the routines that Floe's own code calls. Any thread may ask.
class HelperFinder {
 public:
  virtual absl::StatusOr<uintptr_t> FindHelper(std::string_view name) const = 0;

 protected:
  ~HelperFinder() = default;
};

// What all the lazy modules of a JIT share.
struct LazyCompiler {
  explicit LazyCompiler(Compiler& compiler);

  Compiler& near;
  Compiler far;  // For code that lies outside its module's reserve.
  // These are made beforehand, since a first call that needs one can't allocate it.
  const absl::Status no_memory = absl::ResourceExhaustedError("out of memory");
  const absl::Status torn = TornByForkError();
  const absl::Status no_stack =
      absl::ResourceExhaustedError("cannot map a stack: out of memory or of mappings");
};

class LazyFunctions {
 public:
  // Everything must outlive it, and `addresses` must be final before the first call.
  LazyFunctions(const ModuleSource& source, std::span<const GlobalId> functions,
                const Addresses& addresses, const HelperFinder& helpers, LazyCompiler& compiler,
                const JitSettings& settings);

  // The space to keep for the code, within reach of the module's variables. It is whole pages.
  uint64_t WantedReserve() const;
  // Writes a stub for each function, in their order.
  void Place(std::span<uint8_t> reserve, uint8_t* stubs);
  // The symbols that nobody defines, in order. A function that uses one fails at its first call.
  void SetMissing(std::span<const GlobalId> ids) { missing_.assign(ids.begin(), ids.end()); }

 private:
  struct Function : host::JumpSlot {
    LazyFunctions* owner;
    GlobalId id;
    const absl::Status* fault = nullptr;  // If it can never be compiled.
  };
  struct Body {
    Pages pages;  // Empty if it lies in the reserve.
    LiveCode code;
  };

  static uintptr_t Enter(host::JumpSlot& slot);
  // Null, or an error that lasts as long as the module. One that a shortage caused is not final.
  const absl::Status* CompileOnce(Function& function);
  absl::StatusOr<FunctionCode> Compile(Compiler& compiler, GlobalId id, Arena& storage);
  absl::Status Install(Function& function, const FunctionCode& code);
  uintptr_t CallAddress(GlobalId id) const;
  const absl::Status* Keep(const absl::Status& error);

  const ModuleSource& source_;
  const Addresses& addresses_;
  const HelperFinder& helpers_;
  LazyCompiler& compiler_;
  const JitSettings& settings_;
  const size_t num_functions_;
  const std::unique_ptr<Function[]> functions_;
  uintptr_t stubs_ = 0;
  Vector<GlobalId> missing_;

  // It guards the functions' faults and the rest, which change under the ProcessLock too.
  ForkSafeMutex mutex_;
  std::unique_ptr<FunctionReader> reader_;
  std::span<uint8_t> reserve_;
  uint32_t num_bodies_ = 0;
  std::forward_list<Body> bodies_;
  std::map<std::string, absl::Status> errors_;  // By message, so that a repeated one is kept once.
};

}  // namespace floe

#endif  // FLOE_SRC_JIT_RUNTIME_LAZY_FUNCTIONS_H_
