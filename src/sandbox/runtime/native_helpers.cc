#include <string_view>

#include "src/sandbox/runtime/library_imports.h"

namespace floe::sandbox {

// Only their addresses are taken here, so their types don't matter.
namespace native {
#define FLOE_HELPER(name, signature) void name() asm(#name);
#include "src/sandbox/runtime/native_helpers.def"
}  // namespace native

const NativeHelper* FindNativeHelper(std::string_view name) {
  static constexpr NativeHelper kHelpers[] = {
#define FLOE_HELPER(name, signature) {#name, signature, native::name},
#include "src/sandbox/runtime/native_helpers.def"
  };
  for (const NativeHelper& helper : kHelpers) {
    if (name == helper.name) return &helper;
  }
  return nullptr;
}

}  // namespace floe::sandbox
