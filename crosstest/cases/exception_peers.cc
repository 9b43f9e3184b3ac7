// Throws to, from and through the frames of GCC and of libstdc++. Both halves define the inline
// functions and variables, so the linker must drop one copy of each along with its tables.
#include <pthread.h>

#include <stdexcept>

#define NI __attribute__((noinline))

struct Error : std::runtime_error {
  explicit Error(int code) : std::runtime_error("error"), code(code) {}
  int code;
};

inline int cleanups;
struct Guard {
  ~Guard() { ++cleanups; }
};

NI inline int guarded(void (*action)(int), int n) {
  static int calls;
  ++calls;
  try {
    Guard guard;
    action(n);
  } catch (const Error& error) {
    return 100 * calls + error.code;
  }
  return 0;
}

inline int order;
inline int initialized_once = order = 10 * order + 4;
struct Early {
  explicit Early(int digit) { order = 10 * order + digit; }
};

void peer_throws(int code);
void peer_passes(void (*action)(int), int n);
int peer_catches(void (*action)(int), int n);

#ifdef PEER

__attribute__((init_priority(2000))) static Early second(2);

void peer_throws(int code) { throw Error(code); }
void peer_passes(void (*action)(int), int n) {
  Guard guard;
  action(n);
}
int peer_catches(void (*action)(int), int n) { return guarded(action, n); }

#else

// NOLINTBEGIN(bugprone-throwing-static-initialization): their order is what is checked.
__attribute__((init_priority(30000))) static Early third(3);
__attribute__((init_priority(300))) static Early first(1);
// NOLINTEND(bugprone-throwing-static-initialization)

NI void throws(int code) {
  Guard guard;
  throw Error(code);
}

// Leaving a thread unwinds it by force, which a handler sees but must pass on.
void* leave(void*) {
  try {
    Guard guard;
    pthread_exit(nullptr);
  } catch (...) {
    ++cleanups;
    throw;
  }
}

int main() {
  if (order != 1234) return 1;
  if (guarded(peer_throws, 1) != 101 || cleanups != 1) return 2;
  if (peer_catches(throws, 2) != 202 || cleanups != 3) return 3;
  if (guarded([](int n) { peer_passes(throws, n); }, 3) != 303 || cleanups != 6) return 4;
  try {
    guarded([](int n) { std::string("short").substr(n); }, 9);
    return 5;
  } catch (const std::logic_error&) {
    if (cleanups != 7) return 6;
  }
  pthread_t thread;
  pthread_create(&thread, nullptr, leave, nullptr);
  pthread_join(thread, nullptr);
  return cleanups == 9 ? 0 : 7;
}

#endif
