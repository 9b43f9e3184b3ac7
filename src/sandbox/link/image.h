// A Program with its code, which all its instances share.

#ifndef FLOE_SRC_SANDBOX_LINK_IMAGE_H_
#define FLOE_SRC_SANDBOX_LINK_IMAGE_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "src/code/function_debug_info.h"
#include "src/link/memory/pages.h"
#include "src/pipeline/options.h"
#include "src/sandbox/program.h"

namespace floe::sandbox {

struct Image {
  // What a backtrace needs of a function that has code.
  struct Placed {
    FunctionId id;
    std::span<const uint8_t> frame_program;
    const FunctionDebugInfo* debug;  // Without its variables. May be null.
  };

  // Null if no function's code holds that address.
  const Placed* Find(uintptr_t pc) const;
  // Or else empty.
  std::string_view FunctionAt(uintptr_t pc) const;

  Program program;
  unsigned region_bits = 0;
  IdVector<FunctionId, std::span<const uint8_t>> code;  // Empty unless it was reached.
  IdVector<SignatureId, FunctionId> entries;            // The stubs through which the host calls.
  std::span<const uint8_t> all_code;
  std::span<const uint8_t> constants;
  Vector<Placed> placed;                       // By address.
  std::shared_ptr<const DebugMetadata> debug;  // The guest's.
  Pages pages;                                 // The function table, and then the code.
};

// Compiles all of the guest, and as much of its C library as that reaches.
absl::Status CompileImage(std::string_view bitcode, CompileOptions options,
                          uint64_t max_memory_bytes, std::span<const std::string> library_exports,
                          Image& image);

}  // namespace floe::sandbox

#endif  // FLOE_SRC_SANDBOX_LINK_IMAGE_H_
