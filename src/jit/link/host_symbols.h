// The names that a JIT's modules take from outside it. Threads may share it.

#ifndef FLOE_SRC_JIT_LINK_HOST_SYMBOLS_H_
#define FLOE_SRC_JIT_LINK_HOST_SYMBOLS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "src/support/arena.h"
#include "src/support/hash_map.h"

namespace floe {

// In the process, or in those runtime libraries that some module has needed. Null if it is in none.
void* FindInOpenLibraries(const char* name);

class HostSymbols {
 public:
  HostSymbols() = default;
  HostSymbols(const HostSymbols&) = delete;
  HostSymbols& operator=(const HostSymbols&) = delete;
  ~HostSymbols();

  // False if the name has been defined before.
  bool Define(std::string_view name, uintptr_t address);
  absl::Status Load(std::string_view library);

  // Only what Define has named.
  std::optional<uintptr_t> FindDefined(std::string_view name);
  // What the libraries offer: the process's, if it is searched, then those that were loaded. For a
  // thread-local variable, this thread's copy.
  std::optional<uintptr_t> FindInLibraries(std::string_view name, bool searches_process);

 private:
  void* FindLoaded(const std::string& name);

  // All are under the ProcessLock.
  Arena names_;
  HashMap<std::string_view, uintptr_t> defined_;
  std::vector<void*> libraries_;
};

}  // namespace floe

#endif  // FLOE_SRC_JIT_LINK_HOST_SYMBOLS_H_
