// The functions that a unit's code registers to run at exit, and which run sooner if it is removed.
//
// The C library has an entry for each, so that at exit they keep their order among the host's own.
// But __cxa_finalize, its only way to drop entries, searches them all. So the unit keeps a list of
// its own to run, and spent entries are dropped in batches, which makes removal linear.

#ifndef FLOE_SRC_JIT_RUNTIME_EXIT_FUNCTIONS_H_
#define FLOE_SRC_JIT_RUNTIME_EXIT_FUNCTIONS_H_

#include <atomic>
#include <cstddef>

namespace floe {

// Its address is the unit's __dso_handle.
class ExitFunctions {
 public:
  using Function = void(void*);
  using Handler = void();

  ExitFunctions() = default;
  ExitFunctions(const ExitFunctions&) = delete;
  ExitFunctions& operator=(const ExitFunctions&) = delete;
  ~ExitFunctions() { Forget(); }

  void Add(Function* function, void* object);
  size_t size() const;
  // Runs the newest until only `num_kept` are left; one may add more. If one throws, another call
  // goes on with the next.
  void Run(size_t num_kept = 0);
  // Drops those that have not run, and the handlers.
  void Forget();

  // These take the place of __cxa_atexit, atexit, __aeabi_atexit, at_quick_exit and pthread_atfork.
  static int AtExit(Function* function, void* object, ExitFunctions* owner);
  static int AtExitWithoutObject(Function* function, ExitFunctions* owner);
  static int AtExitOnArm(void* object, Function* function, ExitFunctions* owner);
  static int AtQuickExit(Handler* function, ExitFunctions* owner);
  static int AtFork(Handler* prepare, Handler* parent, Handler* child, ExitFunctions* owner);

 private:
  struct Call;
  struct Entry;
  class Batch;

  Call Pop();

  // Both are under the ProcessLock.
  Entry* newest_ = nullptr;
  size_t size_ = 0;
  std::atomic<bool> has_handlers_ = false;  // Which only the C library keeps.
};

}  // namespace floe

#endif  // FLOE_SRC_JIT_RUNTIME_EXIT_FUNCTIONS_H_
