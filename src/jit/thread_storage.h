// Thread-local variables for code that the system's loader knows nothing of.
//
// The code uses the general-dynamic model: it passes a variable's TlsIndex to __tls_get_addr, which
// the JIT binds to TlsAddress. A thread makes its copy of a storage when it first asks, and frees
// it when it ends or, once the storage is gone, when it next makes one.

#ifndef FLOE_SRC_JIT_THREAD_STORAGE_H_
#define FLOE_SRC_JIT_THREAD_STORAGE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "src/support/arena.h"
#include "src/support/id.h"

namespace floe {

struct TlsIndex {
  uintptr_t module;  // The loader's number for a library, which is small, or a ThreadStorage.
  uintptr_t offset;
};

// The calling thread's copy of a variable.
void* TlsAddress(const TlsIndex* index);

// Of a variable of the process's own, given the calling thread's copy. None if it is not
// thread-local.
std::optional<TlsIndex> IndexOfHostTls(const void* copy);

// The variables of the modules that come and go together. Its address is their __dso_handle.
class ThreadStorage {
 public:
  struct Variable {
    TlsIndex index;
    std::span<uint8_t> initial;  // For the caller to fill. The rest of the variable starts as zero.
  };

  ThreadStorage() = default;
  ThreadStorage(const ThreadStorage&) = delete;
  ThreadStorage& operator=(const ThreadStorage&) = delete;
  // Frees the calling thread's copy.
  ~ThreadStorage();

  Variable Add(size_t size, unsigned align_log2, size_t initial_size);

  // Takes the place of __cxa_thread_atexit.
  static int AtThreadExit(void (*destructor)(void*), void* object, ThreadStorage* owner);
  // Runs those that the calling thread registered for this storage. Other threads will skip theirs
  // once it is gone.
  void RunDestructors();

 private:
  friend class ThreadCopies;
  struct Piece {
    size_t offset;
    std::span<const uint8_t> bytes;
  };

  Vector<Piece> pieces_;
  Arena arena_;
  size_t size_ = 0;
  size_t alignment_ = 1;
  // Threads watch it to learn of the storage's end. Its address outlasts the storage's own.
  std::shared_ptr<bool> life_ = std::make_shared<bool>();
};

}  // namespace floe

#endif  // FLOE_SRC_JIT_THREAD_STORAGE_H_
