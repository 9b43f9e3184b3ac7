// Bitcode for the host that the test runs on.

#ifndef FLOE_TESTS_API_HOST_BITCODE_H_
#define FLOE_TESTS_API_HOST_BITCODE_H_

#include <string>
#include <string_view>

#include "src/pipeline/host.h"
#include "tests/support/shell.h"

namespace floe {

inline std::string HostBitcode(std::string_view c_source) {
  Save("host_bitcode.c", c_source);
  return Shell(Concat("clang-19 -O1 -c -emit-llvm host_bitcode.c -o - --target=", host::kTriple));
}

}  // namespace floe

#endif  // FLOE_TESTS_API_HOST_BITCODE_H_
