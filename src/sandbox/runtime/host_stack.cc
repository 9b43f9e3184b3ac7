#include "src/sandbox/runtime/host_stack.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "src/link/memory/pages.h"
#include "src/sandbox/runtime/outcome.h"
#include "src/sandbox/runtime/signals.h"
#include "src/support/process/own_stack.h"

namespace floe::sandbox {
namespace {

// Also taken for the first thread's, if that has no limit.
constexpr uintptr_t kSpareStackBytes = 8 << 20;
constexpr uintptr_t kSpareGuardBytes = 1 << 16;
// Enough to make a trap's status.
constexpr uintptr_t kMinRoom = 8 << 10;
// Nesting leaves imports half the room that the outermost call had, or this if that is less.
constexpr uintptr_t kAmpleRoom = 1 << 20;

struct Stack {
  bool Contains(uintptr_t address) const { return address - bottom < size; }

  uintptr_t bottom = 0;
  uintptr_t size = 0;
};

// One stack's calls: the frames of the outermost and the innermost.
struct Nest {
  uintptr_t outermost = 0;
  uintptr_t innermost = 0;
};

// The record of a spare stack that is in use. Records are reused and never freed, so any thread can
// search them without a lock.
struct Spare {
  std::atomic<uintptr_t> bottom;  // Zero while the record is free.
  Nest nest = {};
  Spare* next = nullptr;
};

constinit std::atomic<Spare*> spares = nullptr;
// It may hold a coroutine's frame, which counts for nothing as it lies outside the thread's stack.
thread_local constinit Nest threads_nest;
// A call that moves to another thread stays counted, which only sends more calls to spare stacks.
thread_local constinit size_t num_open_calls = 0;
constinit Stack first_threads_stack;

// pthread_getattr_np would read a file for this one, which a locked-down process can't. The
// program's name lies in the stack's top page.
[[gnu::constructor(101)]] void FindFirstThreadsStack() {
  const uintptr_t top = WholePages(getauxval(AT_EXECFN));
  rlimit limit = {};
  getrlimit(RLIMIT_STACK, &limit);
  const uintptr_t size = limit.rlim_cur < top ? limit.rlim_cur : std::min(kSpareStackBytes, top);
  first_threads_stack = {top - size, size};
}

// Empty if it can't be found.
Stack ThisThreadsStack() {
  thread_local constinit Stack stack;
  if (stack.size != 0) return stack;
  if (gettid() == getpid()) return stack = first_threads_stack;
  if (pthread_attr_t attributes; pthread_getattr_np(pthread_self(), &attributes) == 0) {
    void* bottom = nullptr;
    size_t size = 0;
    pthread_attr_getstack(&attributes, &bottom, &size);
    pthread_attr_destroy(&attributes);
    stack = {AddressOf(bottom), size};
  }
  return stack;
}

Spare* FindSpare(uintptr_t frame) {
  for (Spare* spare = spares; spare != nullptr; spare = spare->next) {
    const uintptr_t bottom = spare->bottom;
    if (bottom != 0 && Stack{bottom, kSpareStackBytes}.Contains(frame)) return spare;
  }
  return nullptr;
}

Spare& AddSpare(uintptr_t bottom) {
  for (Spare* spare = spares; spare != nullptr; spare = spare->next) {
    uintptr_t none = 0;
    if (spare->bottom == 0 && spare->bottom.compare_exchange_strong(none, bottom)) return *spare;
  }
  auto* const spare = new Spare{.bottom = bottom, .next = spares};
  while (!spares.compare_exchange_weak(spare->next, spare)) {
  }
  return *spare;
}

// Makes the call with `inner` as its stack's record.
absl::Status CallAs(const Nest& inner, Nest& nest, absl::FunctionRef<absl::Status()> call) {
  const bool is_threads = &nest == &threads_nest;
  const int thread = ThisThreadId();
  const Nest outer = std::exchange(nest, inner);
  ++num_open_calls;
  const absl::Cleanup restore = [&] {
    // The thread that a coroutine has left may have ended, and its variables with it.
    const bool has_moved = ThisThreadId() != thread;
    if (!has_moved) --num_open_calls;
    if (!(has_moved && is_threads) && nest.innermost == inner.innermost) nest = outer;
  };
  return call();
}

}  // namespace

absl::Status HostStack::WithRoom(std::string_view function,
                                 absl::FunctionRef<absl::Status()> call) {
  const uintptr_t frame = AddressOf(__builtin_frame_address(0));
  if (num_open_calls == 0) return CallAs({frame, frame}, threads_nest, call);
  Spare* const spare = FindSpare(frame);
  const Stack stack =
      spare != nullptr ? Stack{spare->bottom, kSpareStackBytes} : ThisThreadsStack();
  if (!stack.Contains(frame)) return OnSpareStack(call);
  Nest& nest = spare != nullptr ? spare->nest : threads_nest;

  // The next level is likely to take as much as the last did.
  const bool continues = stack.Contains(nest.innermost) && nest.innermost > frame;
  const uintptr_t step = continues ? nest.innermost - frame : 0;
  const uintptr_t outermost = continues ? nest.outermost : frame;
  const uintptr_t share = std::min((outermost - stack.bottom) / 2, kAmpleRoom);
  if (frame - stack.bottom < std::max(share, step + kMinRoom)) {
    return TrapStatus(Fault::kStackOverflow, function);
  }
  return CallAs({outermost, frame}, nest, call);
}

absl::Status HostStack::OnSpareStack(absl::FunctionRef<absl::Status()> call) {
  std::unique_ptr<Reservation> memory(spare_.exchange(nullptr));
  absl::Status status;
  if (memory == nullptr) {
    memory = std::make_unique<Reservation>();
    status = memory->Map(kSpareStackBytes, kSpareGuardBytes, kSpareGuardBytes, 0, kSpareStackBytes);
    if (!status.ok()) return status;
  }
  Spare& spare = AddSpare(AddressOf(memory->base()));
  const absl::Cleanup give_back = [&] {
    spare.bottom = 0;
    delete spare_.exchange(memory.release());
  };
  const uintptr_t top = spare.bottom + kSpareStackBytes;
  CallOnStack(top, [&] { status = CallAs({top - 1, top - 1}, spare.nest, call); });
  return status;
}

}  // namespace floe::sandbox
