// Keeps an exception back until some work that must not be cut short is done.

#ifndef FLOE_SRC_SUPPORT_PROCESS_FIRST_EXCEPTION_H_
#define FLOE_SRC_SUPPORT_PROCESS_FIRST_EXCEPTION_H_

#include <atomic>
#include <exception>
#include <utility>

namespace floe {

class FirstException {
 public:
  // Calls `job`, and keeps what it throws unless an earlier one threw. Threads may call it at once.
  template <typename Job>
  void Catch(const Job& job) {
    try {
      job();
    } catch (...) {
      std::exception_ptr exception = std::current_exception();
      // A thread's cancellation, or another language's exception, can't be kept.
      if (exception == nullptr) throw;
      if (!is_taken_.exchange(true)) exception_ = std::move(exception);
    }
  }

  // Once every job has ended.
  void RethrowIfAny() const {
    if (exception_ != nullptr) std::rethrow_exception(exception_);
  }

 private:
  std::atomic<bool> is_taken_ = false;
  std::exception_ptr exception_;
};

}  // namespace floe

#endif  // FLOE_SRC_SUPPORT_PROCESS_FIRST_EXCEPTION_H_
