// Runs each operation of a module as llc built it and as Floe did, and reports any difference.
//
// Usage: driver PLAN ROWS REFERENCE.so FLOE.so
//
// Each slot ends where its page does, so that a wide access faults. It follows a margin, which is
// compared too, so that a stray store shows.
#include <dlfcn.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include "plan.h"

enum { kSecondsPerOperation = 5 };

static const char* const kSlotNames[kSlots] = {"out", "a", "b", "c"};

typedef struct {
  const char* name;
  Function* function;
  void* callee;
} Build;

static Byte* page_ends[kSlots];
static sigjmp_buf recovery;

static void Recover(int signal) { siglongjmp(recovery, signal); }

static void PrepareProcess(void) {
  long page = sysconf(_SC_PAGESIZE);
  for (int k = 0; k < kSlots; ++k) {
    Byte* pages = mmap(NULL, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    Require(pages != MAP_FAILED && mprotect(pages, page, PROT_READ | PROT_WRITE) == 0, "no memory");
    page_ends[k] = pages + page;
  }
  static char handler_stack[1 << 16];
  sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL);
  static const int kSignals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGPROF};
  struct sigaction action = {.sa_handler = Recover, .sa_flags = SA_ONSTACK | SA_NODEFER};
  for (size_t i = 0; i < sizeof kSignals / sizeof *kSignals; ++i) {
    sigaction(kSignals[i], &action, NULL);
  }
  setlinebuf(stdout);
}

// Every call comes from here, so that all builds see the same return address.
static __attribute__((noipa)) int Invoke(Build build, Byte** slots) {
  int signal = sigsetjmp(recovery, 0);
  if (signal == 0) build.function(slots[0], slots[1], slots[2], slots[3], build.callee);
  return signal;
}

static void Run(const Operation* operation, Build build, const State* before, State* after) {
  Byte* slots[kSlots];
  for (int k = 0; k < kSlots; ++k) {
    int size = WindowSize(operation, k);
    slots[k] = (Byte*)memcpy(page_ends[k] - size, before->windows[k], size) + kMargin;
  }
  after->signal = Invoke(build, slots);
  for (int k = 0; k < kSlots; ++k) {
    memcpy(after->windows[k], slots[k] - kMargin, WindowSize(operation, k));
  }
}

static void PrintLane(Slot slot, const Byte* value, int lane) {
  if (IsNative(slot)) {
    printf("%.*g", slot.bits == 32 ? 9 : 17, FloatLane(slot, value, lane));
    return;
  }
  int digit = 0;
  for (int bit = slot.bits - 1; bit >= 0; --bit) {
    digit = digit << 1 | Bit(slot, value, lane, bit);
    if (bit % 4 == 0) {
      printf("%x", digit);
      digit = 0;
    }
  }
}

static void PrintSlot(const char* owner, const Operation* operation, int k, const State* state) {
  Slot slot = operation->slots[k];
  printf("  %-5s %-3s =", owner, kSlotNames[k]);
  for (int lane = 0; lane < slot.lanes; ++lane) {
    printf(IsNative(slot) || slot.lanes > 1 ? " " : " 0x");
    PrintLane(slot, state->windows[k] + kMargin, lane);
  }
  printf("\n");
}

// Returns the first slot whose window differs, or kSlots.
static int FirstDifference(const Operation* operation, State* expected, State* actual) {
  for (int k = 0; k < kSlots; ++k) {
    Canonicalize(operation->slots[k], expected->windows[k] + kMargin);
    Canonicalize(operation->slots[k], actual->windows[k] + kMargin);
    if (memcmp(expected->windows[k], actual->windows[k], WindowSize(operation, k)) != 0) return k;
  }
  return kSlots;
}

static bool Agrees(const Operation* operation, Build reference, Build build, const State* input) {
  static State expected, actual;
  Run(operation, reference, input, &expected);
  Run(operation, build, input, &actual);
  int k = FirstDifference(operation, &expected, &actual);
  if (k == kSlots && !expected.signal && !actual.signal) return true;

  printf("%s, by %s:\n", operation->name, build.name);
  for (int operand = 1; operand < kSlots && operation->slots[operand].lanes; ++operand) {
    PrintSlot("given", operation, operand, input);
  }
  if (expected.signal || actual.signal) {
    printf("  %s: %s\n", expected.signal ? "llc" : "floe",
           strsignal(expected.signal ? expected.signal : actual.signal));
  } else if (memcmp(expected.windows[k] + kMargin, actual.windows[k] + kMargin,
                    SlotSize(operation->slots[k])) == 0) {
    printf("  floe wrote outside '%s'\n", kSlotNames[k]);
  } else {
    PrintSlot("llc", operation, k, &expected);
    PrintSlot("floe", operation, k, &actual);
  }
  return false;
}

static Build Find(const char* compiler, void* library, const Operation* operation) {
  char symbol[sizeof operation->name + sizeof ".callee"];
  snprintf(symbol, sizeof symbol, "op.%s", operation->name);
  Function* function = (Function*)dlsym(library, symbol);
  Require(function, dlerror());
  snprintf(symbol, sizeof symbol, "%s.callee", operation->name);
  return (Build){compiler, function, dlsym(library, symbol)};
}

static bool Passes(const Operation* operation, FILE* rows, Build llc, Build floe) {
  Build builds[] = {floe,
                    {"floe calling llc", floe.function, llc.callee},
                    {"llc calling floe", llc.function, floe.callee}};
  static State input;
  // CPU time, so that a busy machine fails nothing.
  setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = kSecondsPerOperation}, NULL);
  fseek(rows, operation->offset, SEEK_SET);
  for (int row = 0; row < operation->rows; ++row) {
    ReadRow(operation, rows, &input);
    for (int i = 0; i < (llc.callee ? 3 : 1); ++i) {
      if (!Agrees(operation, llc, builds[i], &input)) return false;
    }
  }
  return true;
}

static void* Load(const char* path) {
  void* library = dlopen(path, RTLD_NOW);
  Require(library, dlerror());
  return library;
}

int main(int argc, char** argv) {
  Require(argc == 5, "usage: driver PLAN ROWS REFERENCE.so FLOE.so");
  FILE *plan = fopen(argv[1], "r"), *rows = fopen(argv[2], "rb");
  Require(plan && rows, "cannot open the plan or the rows");
  void *llc = Load(argv[3]), *floe = Load(argv[4]);
  PrepareProcess();
  int total = 0, failed = 0;
  for (Operation operation; ReadOperation(plan, &operation); ++total) {
    failed +=
        !Passes(&operation, rows, Find("llc", llc, &operation), Find("floe", floe, &operation));
  }
  Require(total > 0 && feof(plan), "bad plan");
  printf("%d of %d operations differ\n", failed, total);
  return failed > 0;
}
