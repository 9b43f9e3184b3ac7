#include "src/pipeline/threads.h"

#include <pthread.h>
#include <sched.h>

#include "src/support/id.h"
#include "src/support/process/first_exception.h"

namespace floe {
namespace {

// As many threads as the system grants, which are joined however the scope ends. std::thread could
// report a refusal only by throwing.
class Workers {
 public:
  Workers(unsigned count, absl::FunctionRef<void()> job) : job_(job) {
    const auto start = [](void* self) -> void* {
      static_cast<Workers*>(self)->job_();
      return nullptr;
    };
    threads_.reserve(count);
    pthread_t thread;
    while (threads_.size() < count && pthread_create(&thread, nullptr, start, this) == 0) {
      threads_.push_back(thread);
    }
  }
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  // Cancelling the caller here would leave them running on its variables.
  ~Workers() {
    int state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    for (const pthread_t thread : threads_) pthread_join(thread, nullptr);
    pthread_setcancelstate(state, &state);
  }

 private:
  const absl::FunctionRef<void()> job_;
  Vector<pthread_t> threads_;
};

}  // namespace

// Unlike std::thread::hardware_concurrency, this heeds taskset and reads no file.
unsigned AvailableCores() {
  cpu_set_t cores;
  // It fails only if the machine has more cores than the set can hold.
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
}

void RunOnThreads(unsigned count, absl::FunctionRef<void()> job) {
  if (count <= 1) return job();
  FirstException exception;
  const auto guarded = [&] { exception.Catch(job); };
  {
    const Workers workers(count - 1, guarded);
    guarded();
  }
  exception.RethrowIfAny();
}

}  // namespace floe
