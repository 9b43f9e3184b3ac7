// What a host can choose about any compilation.

#ifndef FLOE_SRC_API_OPTIONS_H_
#define FLOE_SRC_API_OPTIONS_H_

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "inline/abi.h"

#pragma GCC visibility push(default)
namespace floe {
inline namespace FLOE_ABI {

struct Options {
  // False is the command's -O0: quicker to compile, and slower to run.
  bool optimize = true;
  // 0 means one for each available core, or fewer for a small module. The code is the same.
  unsigned threads = 0;
  // Any of the command's flags that concern the code, each as one string: "-mcpu=znver3",
  // "--verify". They are applied last.
  std::vector<std::string> flags = {};
  // Receives what flags such as --print-after and --time-passes write. Without it, that is lost.
  std::function<void(std::string_view)> log = {};
  // Receives the files that flags such as --dot-cfg make, on any thread. Without it, they are lost.
  std::function<void(const std::string& name, std::string_view contents)> save = {};
};

}  // namespace FLOE_ABI
}  // namespace floe
#pragma GCC visibility pop

#endif  // FLOE_SRC_API_OPTIONS_H_
