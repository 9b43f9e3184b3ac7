// Reads LLVM bitcode, versions 14 to 22: first the module, then any function body on demand.
//
// A message names the construct at fault; the caller adds the file and the function.

#ifndef FLOE_SRC_INPUT_BITCODE_READER_H_
#define FLOE_SRC_INPUT_BITCODE_READER_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "src/ir/cfg.h"
#include "src/ir/module.h"
#include "src/ir/module_source.h"

namespace floe {

namespace bitcode {
struct ModuleTables;
}  // namespace bitcode

// Whether it starts as bitcode does, bare or wrapped.
bool MayBeBitcode(std::string_view file);

class BitcodeFile final : public ModuleSource {
 public:
  // Reads all but the function bodies. `bytes` must outlive the file. `triple` names the target that it will be compiled for. If that is empty, the module's own does, or else the default.
  static absl::StatusOr<std::unique_ptr<BitcodeFile>> Open(std::span<const uint8_t> bytes,
                                                           std::string_view triple = {},
                                                           const Limits& limits = {});
  ~BitcodeFile() override;

  const Module& module() const override { return module_; }
  uint64_t body_bytes(GlobalId function) const override;
  std::unique_ptr<FunctionReader> NewReader() const override;

  // Spares the bodies' readers the search for branch weights.
  void IgnoreWeights();
  // For a linker, before any body is read.
  Module& module() { return module_; }
  // Shows each function that is defined or declared as a Cfg without nodes, if Floe has its types.
  void ForEachPrototype(absl::FunctionRef<void(const Cfg&, bool never_returns)> visit) const;

 private:
  BitcodeFile();

  Module module_;
  std::unique_ptr<bitcode::ModuleTables> tables_;
};

}  // namespace floe

#endif  // FLOE_SRC_INPUT_BITCODE_READER_H_
