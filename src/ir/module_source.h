// Where a module and its functions come from: bitcode, or an embedder's builder.

#ifndef FLOE_SRC_IR_MODULE_SOURCE_H_
#define FLOE_SRC_IR_MODULE_SOURCE_H_

#include <cstdint>
#include <memory>

#include "absl/status/status.h"
#include "src/ir/module.h"

namespace floe {

class Cfg;

// Each thread has its own, and reuses it from function to function.
class FunctionReader {
 public:
  virtual ~FunctionReader() = default;

  // Resets `cfg` and fills it with the body of a defined function. A message names the construct
  // at fault; the caller adds the function.
  virtual absl::Status Read(GlobalId function, Cfg& cfg) = 0;
  // Whether a body may have any use that its definition doesn't dominate. It has no other fault.
  virtual bool may_break_dominance() const { return false; }
  // How many instructions the last body had, as its producer counts them.
  virtual uint32_t num_instructions() const = 0;
};

// Constant, so threads may share it.
class ModuleSource {
 public:
  virtual ~ModuleSource() = default;

  virtual const Module& module() const = 0;
  // For the optimiser or a linker, while no body is being read.
  Module& mutable_module() { return const_cast<Module&>(module()); }
  // The size that a function's body has or would have as bitcode, about 6 bytes an instruction.
  // It predicts the cost of compiling it.
  virtual uint64_t body_bytes(GlobalId function) const = 0;
  // The source must outlive it.
  virtual std::unique_ptr<FunctionReader> NewReader() const = 0;
};

}  // namespace floe

#endif  // FLOE_SRC_IR_MODULE_SOURCE_H_
