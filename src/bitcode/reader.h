// Reads LLVM bitcode, versions 14 to 22: first the module, then any function body on demand.
//
// A message names the construct at fault; the caller adds the file and the function.

#ifndef FLOE_SRC_BITCODE_READER_H_
#define FLOE_SRC_BITCODE_READER_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "src/ir/cfg.h"
#include "src/ir/module.h"

namespace floe {

namespace bitcode {
struct ModuleTables;
class BodyReader;
}  // namespace bitcode

// Constant once it is open, so threads may share it.
class BitcodeFile {
 public:
  // Reads all but the function bodies. `bytes` must outlive the file. A module with neither a
  // data layout nor a triple is laid out for `default_triple`, or else for x86-64.
  static absl::StatusOr<std::unique_ptr<BitcodeFile>> Open(std::span<const uint8_t> bytes,
                                                           std::string_view default_triple = {});
  ~BitcodeFile();

  const Module& module() const { return module_; }
  // The size of a function's encoded body, which predicts the cost of compiling it.
  uint64_t body_bytes(GlobalId function) const;

 private:
  friend class FunctionReader;
  BitcodeFile();

  Module module_;
  std::unique_ptr<bitcode::ModuleTables> tables_;
};

// Each thread has its own, and reuses it from function to function.
class FunctionReader {
 public:
  explicit FunctionReader(const BitcodeFile& file);
  ~FunctionReader();

  // Resets `cfg` and decodes the body of a defined function into it.
  absl::Status Read(GlobalId function, Cfg& cfg);
  // How many of LLVM's instructions the last body had.
  uint32_t num_instructions() const;

 private:
  std::unique_ptr<bitcode::BodyReader> reader_;
};

}  // namespace floe

#endif  // FLOE_SRC_BITCODE_READER_H_
