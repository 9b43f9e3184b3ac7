// The functions that the sandbox writes itself, as the compiler reads them.

#ifndef FLOE_SRC_SANDBOX_LINK_STUBS_H_
#define FLOE_SRC_SANDBOX_LINK_STUBS_H_

#include <cstdint>
#include <memory>

#include "src/ir/module_source.h"
#include "src/sandbox/program.h"

namespace floe::sandbox {

// The stubs, which move values between registers and cells. Its module has a global for every
// function of the program, under the same number.
class StubSource final : public ModuleSource {
 public:
  explicit StubSource(const Program& program);

  // Catches up with the functions that the program has gained.
  void Update();

  const Module& module() const override { return module_; }
  uint64_t body_bytes(GlobalId /*function*/) const override { return 0; }
  std::unique_ptr<FunctionReader> NewReader() const override;

 private:
  const Program& program_;
  Module module_;
};

}  // namespace floe::sandbox

#endif  // FLOE_SRC_SANDBOX_LINK_STUBS_H_
