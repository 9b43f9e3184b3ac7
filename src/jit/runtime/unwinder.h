// Tells the process's unwinder of code that the loader knows nothing of.
//
// For each frame, libgcc asks one function where the frame's tables are. Floe defines a function of
// that name, which the loader finds first. It answers for the JIT's pages from a PageMap, and
// passes other addresses on. So a throw costs the same however much code there is, and takes no
// lock. unwinder_x86_64.cc and unwinder_arm32.cc each have their host's function.

#ifndef FLOE_SRC_JIT_RUNTIME_UNWINDER_H_
#define FLOE_SRC_JIT_RUNTIME_UNWINDER_H_

#include <dlfcn.h>

#include <atomic>
#include <memory>

#include "src/link/memory/code_block.h"

namespace floe {

// The unwinder knows the block's functions for as long as this lasts.
class UnwinderEntry {
 public:
  struct Tables;

  // The block has been linked, and shares no page with another.
  explicit UnwinderEntry(const CodeBlock& block);
  ~UnwinderEntry();

 private:
  const std::unique_ptr<Tables> tables_;
};

// The function that Floe's own of the same name stands before.
template <typename Function>
class NextDefinition {
 public:
  explicit constexpr NextDefinition(const char* name) noexcept : name_(name) {}

  // The first call takes the loader's lock, so it had better not be left to a throw.
  Function* Get() {
    if (function_ == nullptr) function_ = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name_));
    return function_;
  }

 private:
  const char* const name_;
  std::atomic<Function*> function_ = nullptr;
};

}  // namespace floe

#endif  // FLOE_SRC_JIT_RUNTIME_UNWINDER_H_
