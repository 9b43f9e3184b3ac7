#include <string_view>

#include "src/sandbox/library_imports.h"

namespace floe::sandbox {

// Only their addresses are taken, so their types don't matter.
namespace native {
#define FLOE_HELPER(name) void name() asm(#name);
#include "src/sandbox/native_helpers.def"
}  // namespace native

const void* FindNativeHelper(std::string_view name) {
  static constexpr struct {
    char name[16];
    void (*routine)();
  } kHelpers[] = {
#define FLOE_HELPER(name) {#name, native::name},
#include "src/sandbox/native_helpers.def"
  };
  for (const auto& helper : kHelpers) {
    if (name == helper.name) return reinterpret_cast<const void*>(helper.routine);
  }
  return nullptr;
}

}  // namespace floe::sandbox
