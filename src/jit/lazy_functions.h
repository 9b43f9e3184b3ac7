// Compiles a module's functions at their first calls.
//
// A function's address is for ever that of a stub, which jumps through its gate. The gate leads to
// the compiler at first, and to the code once there is some. Code that is compiled later than its
// callee calls it directly. Each function gets pages of its own, so no running code is rewritten.

#ifndef FLOE_SRC_JIT_LAZY_FUNCTIONS_H_
#define FLOE_SRC_JIT_LAZY_FUNCTIONS_H_

#include <cstdint>
#include <forward_list>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "src/ir/module_source.h"
#include "src/jit/host.h"
#include "src/jit/live_code.h"
#include "src/jit/module_data.h"
#include "src/jit/pages.h"
#include "src/jit/settings.h"
#include "src/pipeline/compiler.h"
#include "src/support/id.h"

namespace floe {

// Finds the routines that Floe's own code calls. Any thread may ask.
class HelperFinder {
 public:
  virtual absl::StatusOr<uintptr_t> FindHelper(std::string_view name) const = 0;

 protected:
  ~HelperFinder() = default;
};

class LazyFunctions {
 public:
  // Everything must outlive it, and `addresses` must be final before the first call.
  LazyFunctions(const ModuleSource& source, std::span<const GlobalId> functions,
                const Addresses& addresses, const HelperFinder& helpers, Compiler& compiler,
                const JitSettings& settings);

  // The space to keep for the code, within reach of the module's variables. It is whole pages.
  uint64_t WantedRoom() const;
  // Writes a stub for each function, in their order.
  void Place(std::span<uint8_t> room, uint8_t* stubs);

 private:
  struct Function : host::Gate {
    LazyFunctions* owner;
    GlobalId id;
    absl::Status error;
  };
  struct Body {
    Pages pages;  // Empty if it lies in the room.
    LiveCode code;
  };

  static uintptr_t Enter(host::Gate& gate);
  void CompileOnce(Function& function);
  absl::Status Compile(Function& function);
  uintptr_t CallAddress(GlobalId id) const;

  const ModuleSource& source_;
  const Addresses& addresses_;
  const HelperFinder& helpers_;
  Compiler& compiler_;
  const JitSettings& settings_;
  const size_t num_functions_;
  const std::unique_ptr<Function[]> functions_;
  uintptr_t stubs_ = 0;

  std::mutex mutex_;  // Guards the rest, and the functions' errors.
  std::unique_ptr<FunctionReader> reader_;
  std::span<uint8_t> room_;
  uint32_t num_bodies_ = 0;
  std::forward_list<Body> bodies_;
};

}  // namespace floe

#endif  // FLOE_SRC_JIT_LAZY_FUNCTIONS_H_
