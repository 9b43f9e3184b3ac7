// Each allocation of a guest's life fails in turn. This replaces operator new and calloc, so it is
// a program of its own.

#include <gtest/gtest.h>
#include <pthread.h>

#include <cstdlib>
#include <new>
#include <utility>

#include "tests/sandbox/host_fixture.h"

namespace {

thread_local int allocations_left = -1;  // The one that finds zero fails.
thread_local bool forks_in_calloc = false;

}  // namespace

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): glibc's name.
extern "C" void* __libc_calloc(size_t count, size_t size);

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
extern "C" void* calloc(size_t count, size_t size) noexcept {
  if (std::exchange(forks_in_calloc, false) && fork() == 0) _exit(0);
  return __libc_calloc(count, size);
}

void* operator new(size_t size) {
  void* const block = allocations_left == 0 ? nullptr : malloc(size);
  if (allocations_left >= 0) --allocations_left;
  if (block == nullptr) throw std::bad_alloc();
  return block;
}
void operator delete(void* block) noexcept { free(block); }
void operator delete(void* block, size_t /*size*/) noexcept { free(block); }

namespace floe {
namespace {

// Fails the first allocation of `work`, then the second, and so on, and then none. Each failure
// must come back as an exception or a status. `check` follows each run.
template <typename Work, typename Check>
void FailEachAllocation(const Work& work, const Check& check) {
  for (int count = 0;; ++count) {
    bool says_so = true;
    allocations_left = count;
    try {
      says_so = absl::IsResourceExhausted(work());
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): that says so too.
    }
    const bool has_failed = std::exchange(allocations_left, -1) < 0;
    ASSERT_EQ(says_so, has_failed) << "at allocation " << count;
    check();
    if (has_failed) continue;
    EXPECT_GT(count, 0);
    return;
  }
}

using AllocationFailureTest = HostStateTest;

TEST_F(AllocationFailureTest, TheModuleCanBeInstantiatedAgain) {
  FailEachAllocation([&] { return module_.Instantiate(Options()).status(); },
                     [&] { EXPECT_EQ(Describe(NewGuest().Call("jump")), "7"); });
}

TEST_F(AllocationFailureTest, TheInstanceCanBeCalledAgain) {
  SandboxInstance guest = NewGuest();
  import_ = [](SandboxInstance& caller) { return caller.Call("format"); };
  for (const char* name : {"jump", "call_then_wild"}) {
    FailEachAllocation([&] { return guest.Call(name).status(); },
                       [&] {
                         EXPECT_EQ(Describe(guest.Call("jump")), "7");
                         EXPECT_EQ(Describe(guest.Call("wild")), "out-of-bounds in wild");
                       });
  }
}

// An allocator may hold its lock across a fork, so a fork must not wait for an allocation.
TEST_F(AllocationFailureTest, AForkNeedNotWaitWhileTheWatchdogsThreadIsAllocated) {
  EXPECT_EQ(0, InChild([&] {
              SandboxInstance guest = NewGuest(std::chrono::hours(1));
              // A thread that reuses an old stack allocates nothing, so ask for a larger one.
              pthread_attr_t attributes;
              pthread_attr_init(&attributes);
              pthread_attr_setstacksize(&attributes, 64 << 20);
              pthread_setattr_default_np(&attributes);
              forks_in_calloc = true;
              EXPECT_EQ(Describe(guest.Call("ok")), "1");
              EXPECT_FALSE(forks_in_calloc);
            }));
}

}  // namespace
}  // namespace floe
