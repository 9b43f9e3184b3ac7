// Checks coroutines that resume one another by tail calls, and an exception that crosses them.
#include <coroutine>
#include <exception>

struct Task {
  struct promise_type;  // NOLINT(readability-identifier-naming): the language names it.
  using Handle = std::coroutine_handle<promise_type>;

  struct ResumeCaller : std::suspend_always {
    std::coroutine_handle<> await_suspend(Handle self) noexcept { return self.promise().caller; }
  };
  struct promise_type {
    Task get_return_object() { return {Handle::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    ResumeCaller final_suspend() noexcept { return {}; }
    void return_value(long result) { value = result; }
    void unhandled_exception() { error = std::current_exception(); }

    std::coroutine_handle<> caller = std::noop_coroutine();
    std::exception_ptr error;
    long value = 0;
  };

  ~Task() { handle.destroy(); }
  bool await_ready() { return false; }
  Handle await_suspend(std::coroutine_handle<> caller) {
    handle.promise().caller = caller;
    return handle;
  }
  long await_resume() {
    if (handle.promise().error) std::rethrow_exception(handle.promise().error);
    return handle.promise().value;
  }

  Handle handle;
};

Task one(int i) {
  if (i % 100000 == 7) throw i;
  co_return 1;
}

// Without tail calls, this many transfers would overflow the stack.
Task count() {
  long total = 0;
  for (int i = 0; i < 600000; ++i) {
    try {
      total += co_await one(i);
    } catch (int) {
      total += 1000;
    }
  }
  co_return total;
}

int main() {
  Task task = count();
  task.handle.resume();
  return task.await_resume() == 600000 + 6 * 999 ? 0 : 1;
}
