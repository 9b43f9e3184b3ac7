#include "src/sandbox/host_stack.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "src/jit/pages.h"
#include "src/sandbox/outcome.h"
#include "src/sandbox/transfer.h"
#include "src/support/own_stack.h"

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

// This thread's calls: the frames of the outermost and the innermost on their stack, or else zeros.
struct Nest {
  uintptr_t outermost = 0;
  uintptr_t innermost = 0;
  Stack spare = {};  // If they are on one.
};

thread_local constinit Nest nest;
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

absl::Status CallAs(const Nest& inner, absl::FunctionRef<absl::Status()> call) {
  const absl::Cleanup restore = [outer = std::exchange(nest, inner)] { nest = outer; };
  return call();
}

}  // namespace

absl::Status HostStack::WithRoom(std::string_view function,
                                 absl::FunctionRef<absl::Status()> call) {
  const uintptr_t frame = AddressOf(__builtin_frame_address(0));
  if (nest.innermost == 0) return CallAs({frame, frame}, call);
  const Stack stack = nest.spare.Contains(frame) ? nest.spare : ThisThreadsStack();
  if (!stack.Contains(frame)) return OnSpareStack(call);

  // The next level is likely to take as much as the last did.
  const bool continues = stack.Contains(nest.innermost) && nest.innermost > frame;
  const uintptr_t step = continues ? nest.innermost - frame : 0;
  const uintptr_t outermost = continues ? nest.outermost : frame;
  const uintptr_t share = std::min((outermost - stack.bottom) / 2, kAmpleRoom);
  if (frame - stack.bottom < std::max(share, step + kMinRoom)) {
    return TrapStatus(Fault::kStackOverflow, function);
  }
  return CallAs({outermost, frame, nest.spare}, call);
}

absl::Status HostStack::OnSpareStack(absl::FunctionRef<absl::Status()> call) {
  std::unique_ptr<Reservation> spare = std::move(spare_);
  absl::Status status;
  if (spare == nullptr) {
    spare = std::make_unique<Reservation>();
    status = spare->Map(kSpareStackBytes, kSpareGuardBytes, kSpareGuardBytes, 0, kSpareStackBytes);
    if (!status.ok()) return status;
  }
  const Stack stack = {AddressOf(spare->base()), kSpareStackBytes};
  const uintptr_t top = stack.bottom + stack.size;
  CallOnStack(top, [&] { status = CallAs({top - 1, top - 1, stack}, call); });
  spare_ = std::move(spare);
  return status;
}

}  // namespace floe::sandbox
