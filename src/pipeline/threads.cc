#include "src/pipeline/threads.h"

#include <pthread.h>
#include <sched.h>

#include "src/support/id.h"

namespace floe {

// Unlike std::thread::hardware_concurrency, this heeds taskset and reads no file.
unsigned AvailableCores() {
  cpu_set_t cores;
  // It fails only if the machine has more cores than the set can hold.
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
}

// std::thread could report a refusal only by throwing.
void RunOnThreads(unsigned count, absl::FunctionRef<void()> job) {
  const auto start = [](void* shared_job) -> void* {
    (*static_cast<absl::FunctionRef<void()>*>(shared_job))();
    return nullptr;
  };
  Vector<pthread_t> threads;
  pthread_t thread;
  while (threads.size() + 1 < count && pthread_create(&thread, nullptr, start, &job) == 0) {
    threads.push_back(thread);
  }
  job();
  for (const pthread_t started : threads) pthread_join(started, nullptr);
}

}  // namespace floe
