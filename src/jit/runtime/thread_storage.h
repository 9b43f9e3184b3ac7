// Thread-local variables for code that the system's loader knows nothing of.
//
// The code uses the general-dynamic model: it passes a variable's TlsIndex to __tls_get_addr, which
// the JIT binds to TlsAddress. A thread makes its copy of a storage when it first asks, and finds
// it again in a table of its own, where each storage has a slot. The copy ends with the thread or
// with the storage, whichever is first.

#ifndef FLOE_SRC_JIT_RUNTIME_THREAD_STORAGE_H_
#define FLOE_SRC_JIT_RUNTIME_THREAD_STORAGE_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <list>
#include <optional>
#include <span>

#include "absl/status/status.h"
#include "src/support/arena.h"
#include "src/support/id.h"
#include "src/support/process/process_lock.h"

namespace floe {

class ThreadCopies;

struct TlsIndex {
  uintptr_t module;  // The loader's number for a library, which is small, or a ThreadStorage.
  uintptr_t offset;
};

// The calling thread's copy of a variable.
void* TlsAddress(const TlsIndex* index);
// Likewise, for code that expects no exception. Like the loader's, it ends the process if there is
// no memory for the copy.
void* TlsAddressForCode(const TlsIndex* index);

// Of a variable of the process's own, given the calling thread's copy. None if it is not
// thread-local.
std::optional<TlsIndex> IndexOfHostTls(const void* copy);

// The variables of the modules that come and go together.
class ThreadStorage {
 public:
  struct Variable {
    TlsIndex index;
    std::span<uint8_t> initial;  // For the caller to fill. The rest of the variable starts as zero.
  };

  // Takes what the process needs before any storage is used.
  static absl::Status Prepare();

  ThreadStorage();
  ThreadStorage(const ThreadStorage&) = delete;
  ThreadStorage& operator=(const ThreadStorage&) = delete;
  // Frees every thread's copy.
  ~ThreadStorage();

  Variable Add(size_t size, unsigned align_log2, size_t initial_size);

  // ----- Destructors. If one throws, another call goes on with the next. -----

  // Takes the place of __cxa_thread_atexit.
  static int AtThreadExit(void (*destructor)(void*), void* object, ThreadStorage* owner);
  // Runs those that the calling thread has registered. False if there are none.
  bool RunOwnDestructors();
  // Whether another thread has any that it has yet to finish.
  bool AwaitsThreads() const;
  // Changes whenever that may have become false for some storage.
  static uint64_t NumThreadsEnded();
  // Runs other threads' in their stead. Each sees the variables of the thread that registered it.
  void RunOthersDestructors();

 private:
  friend class ThreadCopies;
  struct Copy;
  struct Piece {
    size_t offset;
    std::span<const uint8_t> bytes;
  };
  static constexpr size_t kNoSlot = ~size_t{0};

  Copy& OwnCopy();
  Copy* BorrowedCopy() const;
  Copy& MakeCopy();

  Vector<Piece> pieces_;
  Arena arena_;
  size_t size_ = 0;
  size_t alignment_ = 1;

  // These change under the ProcessLock.
  std::atomic<size_t> slot_ = kNoSlot;  // It has none until it has a copy.
  std::list<Copy> copies_;
  // The thread that has called RunOthersDestructors, and the copy that stands for its own.
  std::optional<ThreadMark> borrower_;
  Copy* borrowed_ = nullptr;
};

}  // namespace floe

#endif  // FLOE_SRC_JIT_RUNTIME_THREAD_STORAGE_H_
