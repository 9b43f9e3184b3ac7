// Names the inline namespace of the C++ API after the Abseil and the string ABI that it is compiled
// for. Two libraries in one process that differ in those then don't run each other's functions.

#ifndef FLOE_SRC_API_INLINE_ABI_H_
#define FLOE_SRC_API_INLINE_ABI_H_

#include <string>

#include "absl/base/config.h"

#define FLOE_ABI_PASTED(abseil, strings) abi_##abseil##_##strings
#define FLOE_ABI_OF(abseil, strings) FLOE_ABI_PASTED(abseil, strings)
#define FLOE_ABI FLOE_ABI_OF(ABSL_OPTION_INLINE_NAMESPACE_NAME, _GLIBCXX_USE_CXX11_ABI)

#endif  // FLOE_SRC_API_INLINE_ABI_H_
