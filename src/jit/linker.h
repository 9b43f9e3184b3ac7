// A JIT's modules and their names. Like the system's loader, it holds one lock while it links and
// while constructors and destructors run; these may call it again. Compiling happens outside it.

#ifndef FLOE_SRC_JIT_LINKER_H_
#define FLOE_SRC_JIT_LINKER_H_

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "src/jit/host_symbols.h"
#include "src/jit/settings.h"
#include "src/jit/unit.h"
#include "src/pipeline/compiler.h"
#include "src/pipeline/options.h"

namespace floe {

// src/api/jit.h says what each call does.
class Linker {
 public:
  Linker(const CompileOptions& options, JitSettings settings);
  ~Linker();

  bool is_lazy() const { return settings_.lazy; }
  const Limits& limits() const { return compiler_.options().limits; }

  absl::Status Define(std::string_view name, const void* address);
  absl::Status Load(std::string_view library) { return host_.Load(library); }
  absl::StatusOr<uint64_t> Add(std::vector<ModuleInput> inputs);
  absl::StatusOr<void*> Lookup(std::string_view name);
  absl::Status Remove(uint64_t handle);

 private:
  void Withdraw(const Unit& unit, bool keeps_weak);
  void ReleaseUnused(Unit& unit);

  const JitSettings settings_;
  Compiler compiler_;
  HostSymbols host_;

  std::recursive_mutex mutex_;
  NameTable names_;
  std::map<uint64_t, std::unique_ptr<Unit>> units_;  // By handle, so the oldest is first.
  uint64_t last_handle_ = 0;
};

}  // namespace floe

#endif  // FLOE_SRC_JIT_LINKER_H_
