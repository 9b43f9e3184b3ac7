#include "src/support/process/own_stack.h"

#include <sys/mman.h>

#include <atomic>
#include <cerrno>
#include <cfenv>
#include <cstddef>

#include "src/support/process/host_exceptions.h"
#include "src/support/process/mappings.h"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the sanitizers' names.
extern "C" {
// A host with AddressSanitizer has these, and must hear of each change of stack.
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** frames, const void* bottom, size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* frames, const void** old_bottom,
                                                   size_t* old_size);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

// The unwinder finds the caller's stack through the frame pointer.
#if defined(__x86_64__)
asm(R"(
  .pushsection .text
  .globl floe_call_on_stack
  .hidden floe_call_on_stack
  .type floe_call_on_stack, @function
floe_call_on_stack:
  .cfi_startproc
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  mov %rdx, %rsp
  call *%rsi
  leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .size floe_call_on_stack, . - floe_call_on_stack
  .popsection
)");
#elif defined(__arm__)
asm(R"(
  .pushsection .text
  .arm
  .balign 4
  .globl floe_call_on_stack
  .hidden floe_call_on_stack
  .type floe_call_on_stack, %function
floe_call_on_stack:
  .fnstart
  .save {fp, lr}
  push {fp, lr}
  .setfp fp, sp
  mov fp, sp
  mov sp, r2
  blx r1
  mov sp, fp
  pop {fp, pc}
  .fnend
  .size floe_call_on_stack, . - floe_call_on_stack
  .popsection
)");
#else
#error "Floe runs on x86-64 and on ARM32"
#endif

namespace floe {
namespace {

// The deepest input takes a fraction of it. The rest is for the host's callbacks and signals.
constexpr size_t kStackBytes = 1 << 20;
// Valgrind takes a move of the stack pointer for a change of stack only if it is this far. So as
// much lies unused above the stack too, where it shares the stack's mapping.
constexpr size_t kGuardBytes = 2 << 20;
constexpr size_t kWritableBytes = kStackBytes + kGuardBytes;

// Those that no call is using. There is no lock, since a first call of one may take much stack.
constinit std::atomic<char*> spare_stacks[16] = {};

// Each stack is named by its lowest byte, below which lies its guard.
void Unmap(char* stack) { munmap(stack - kGuardBytes, kGuardBytes + kWritableBytes); }

// It avoids mprotect, which a host that only translates may forbid.
char* Map() {
  constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK;
  void* guard = mmap(nullptr, kGuardBytes + kWritableBytes, PROT_NONE, kFlags, -1, 0);
  if (guard == MAP_FAILED) return nullptr;
  char* stack = static_cast<char*>(guard) + kGuardBytes;
  if (mmap(stack, kWritableBytes, PROT_READ | PROT_WRITE, kFlags | MAP_FIXED, -1, 0) == stack) {
    return stack;
  }
  Unmap(stack);
  return nullptr;
}

char* Borrow() {
  for (std::atomic<char*>& spare : spare_stacks) {
    if (char* stack = spare.exchange(nullptr)) return stack;
  }
  return Map();
}

void GiveBack(char* stack) {
  for (std::atomic<char*>& spare : spare_stacks) {
    char* empty = nullptr;
    if (spare.compare_exchange_strong(empty, stack)) return;
  }
  Unmap(stack);
}

// For its scope, the thread neither rounds nor traps as the host has asked, which would affect
// folded constants. Afterwards its errno and floating-point state are as they were.
class CleanEnvironment {
 public:
  CleanEnvironment() {
    std::fegetenv(&environment_);
    std::fesetenv(FE_DFL_ENV);
  }
  CleanEnvironment(const CleanEnvironment&) = delete;
  CleanEnvironment& operator=(const CleanEnvironment&) = delete;
  ~CleanEnvironment() {
    std::fesetenv(&environment_);
    errno = errno_;
  }

 private:
  const int errno_ = errno;
  std::fenv_t environment_;
};

// One visit to another stack.
struct Visit {
  static void Arrive(void* pointer) {
    Visit& visit = *static_cast<Visit*>(pointer);
    if (__sanitizer_finish_switch_fiber != nullptr) {
      __sanitizer_finish_switch_fiber(nullptr, &visit.home, &visit.home_size);
    }
    const CleanEnvironment environment;
    PrepareToThrow();
    visit.job();
  }

  void Run() {
    if (__sanitizer_start_switch_fiber != nullptr) {
      __sanitizer_start_switch_fiber(&home_frames, stack, kStackBytes);
    }
    floe_call_on_stack(this, Arrive, reinterpret_cast<uintptr_t>(stack + kStackBytes));
  }

  void End() const {
    if (__sanitizer_start_switch_fiber != nullptr) {
      __sanitizer_start_switch_fiber(nullptr, home, home_size);
      __sanitizer_finish_switch_fiber(home_frames, nullptr, nullptr);
    }
    GiveBack(stack);
  }

  absl::FunctionRef<void()> job;
  char* stack;
  // What the sanitizer knows of the caller's stack.
  const void* home = nullptr;
  size_t home_size = 0;
  void* home_frames = nullptr;
};

}  // namespace

// An exception is thrown afresh from here, so that the sanitizer sees it cross the caller's stack.
bool TryOnOwnStack(absl::FunctionRef<void()> job) {
  Visit visit = {job, Borrow()};
  if (visit.stack == nullptr) return false;
  try {
    visit.Run();
  } catch (...) {
    visit.End();
    throw;
  }
  visit.End();
  return true;
}

absl::Status OnOwnStack(absl::FunctionRef<absl::Status()> job) {
  absl::Status status;
  return TryOnOwnStack([&] { status = job(); }) ? status : MappingError("map a stack", errno);
}

}  // namespace floe
