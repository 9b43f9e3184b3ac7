// The functions of a Program, as the compiler reads them.

#ifndef FLOE_SRC_SANDBOX_LINK_SOURCES_H_
#define FLOE_SRC_SANDBOX_LINK_SOURCES_H_

#include <cstdint>
#include <memory>

#include "src/ir/module_source.h"
#include "src/sandbox/link/linker.h"

namespace floe::sandbox {

// The guest's or the library's, which it verifies and confines.
class UnitSource final : public ModuleSource {
 public:
  UnitSource(const Linker& linker, const Unit& unit) : linker_(linker), unit_(unit) {}

  const Module& module() const override { return unit_.file->module(); }
  uint64_t body_bytes(GlobalId function) const override { return unit_.file->body_bytes(function); }
  std::unique_ptr<FunctionReader> NewReader() const override;

 private:
  const Linker& linker_;
  const Unit& unit_;
};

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

#endif  // FLOE_SRC_SANDBOX_LINK_SOURCES_H_
