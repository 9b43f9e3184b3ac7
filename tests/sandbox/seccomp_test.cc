// Floe in a locked-down process. docs/sandbox.md lists the same system calls.

// qemu-arm lets no program install a filter.
#ifdef __x86_64__

#include <fcntl.h>
#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdio>
#include <initializer_list>
#include <string>
#include <thread>
#include <vector>

#include "src/api/jit.h"
#include "src/api/sandbox.h"
#include "src/api/translate.h"
#include "src/sandbox/guest_library.h"
#include "tests/support/shell.h"

namespace floe {
namespace {

using Calls = std::initializer_list<uint32_t>;
using testing::ExitedWithCode;

constexpr Calls kToTranslate = {SYS_brk,     SYS_mmap,  SYS_munmap,           SYS_mremap,
                                SYS_madvise, SYS_futex, SYS_sched_getaffinity};
constexpr Calls kForThreads = {SYS_mprotect,        SYS_rt_sigaction, SYS_rt_sigprocmask,
                               SYS_set_robust_list, SYS_rseq,         SYS_exit};
constexpr Calls kToLoad = {SYS_mprotect};
constexpr Calls kToRunGuests = {SYS_rt_sigaction,      SYS_rt_sigreturn,  SYS_getpid,    SYS_gettid,
                                SYS_rt_tgsigqueueinfo, SYS_clock_gettime, SYS_arch_prctl};
constexpr Calls kForTheTest = {SYS_write, SYS_exit_group};

constexpr int kForbidden = 3;

void ReportCall(int /*signal*/, siginfo_t* info, void* /*context*/) {
  std::fprintf(stderr, "forbidden system call %d\n", info->si_syscall);
  _exit(kForbidden);
}

sock_filter LoadField(uint32_t offset) { return BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset); }
sock_filter Answer(uint32_t action) { return BPF_STMT(BPF_RET | BPF_K, action); }
sock_filter SkipUnless(uint16_t test, uint32_t value, uint8_t count = 1) {
  return BPF_JUMP(BPF_JMP | test | BPF_K, value, 0, count);
}

// Also allows new threads, but not new processes. A filter can't see the flags of clone3, so that
// is made to seem missing, and the C library uses clone instead.
void AllowOnly(std::initializer_list<Calls> groups) {
  std::vector<sock_filter> filter = {LoadField(offsetof(seccomp_data, nr))};
  for (const Calls& calls : groups) {
    for (const uint32_t call : calls) {
      filter.insert(filter.end(), {SkipUnless(BPF_JEQ, call), Answer(SECCOMP_RET_ALLOW)});
    }
  }
  filter.insert(
      filter.end(),
      {SkipUnless(BPF_JEQ, SYS_clone3), Answer(SECCOMP_RET_ERRNO | ENOSYS),
       SkipUnless(BPF_JEQ, SYS_clone, 3), LoadField(offsetof(seccomp_data, args)),
       SkipUnless(BPF_JSET, CLONE_THREAD), Answer(SECCOMP_RET_ALLOW), Answer(SECCOMP_RET_TRAP)});
  struct sigaction report = {};
  report.sa_sigaction = ReportCall;
  report.sa_flags = SA_SIGINFO;
  const sock_fprog program = {static_cast<uint16_t>(filter.size()), filter.data()};
  if (sigaction(SIGSYS, &report, nullptr) != 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) {
    std::perror("cannot install the filter");
    _exit(2);
  }
}

[[noreturn]] void ExitWith(bool is_right) { _exit(is_right ? 0 : 1); }

// Each test runs in a process that has not used Floe before.
class SeccompDeathTest : public testing::Test {
 protected:
  SeccompDeathTest() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

  const std::string_view large_ = sandbox::GuestLibraryBitcode();
  const std::string small_ = Shell(
      "echo 'int ratio(int x) { return 84 / x; } void spin(void) { for (;;); }' |"
      "clang-19 -O2 -c -emit-llvm -xc - -o -");
};

TEST_F(SeccompDeathTest, TheFilterStopsOpeningAFileAndStartingAProcess) {
  const auto under_filter = [](auto action) {
    AllowOnly({kToTranslate, kForThreads, kToLoad, kToRunGuests, kForTheTest});
    ExitWith(action() >= 0);
  };
  EXPECT_EXIT(under_filter([] { return open("/dev/null", O_RDONLY); }), ExitedWithCode(kForbidden),
              "forbidden");
  EXPECT_EXIT(under_filter(fork), ExitedWithCode(kForbidden), "forbidden");
}

TEST_F(SeccompDeathTest, TranslatingNeedsOnlyMemory) {
  const auto translate = [&] {
    AllowOnly({kToTranslate, kForTheTest});
    ExitWith(Translate(large_, FileFormat::kObject, {.threads = 1}).ok() &&
             Translate(small_, FileFormat::kAssembly, {.flags = {"-mcpu=native"}}).ok() &&
             !Translate(large_.substr(0, large_.size() / 2)).ok());
  };
  EXPECT_EXIT(translate(), ExitedWithCode(0), "");
}

TEST_F(SeccompDeathTest, TranslatingOnSeveralThreadsOpensNoFile) {
  const auto translate = [&] {
    mallopt(M_ARENA_MAX, 1);
    AllowOnly({kToTranslate, kForThreads, kForTheTest});
    ExitWith(Translate(large_, FileFormat::kObject, {.threads = 4}).ok());
  };
  EXPECT_EXIT(translate(), ExitedWithCode(0), "");
}

TEST_F(SeccompDeathTest, TheJitOpensNoFileOnceItIsMade) {
  const auto run = [&] {
    absl::StatusOr<Jit> jit = Jit::Create();
    AllowOnly({kToTranslate, kToLoad, kForTheTest});
    ExitWith(jit->AddBitcode(small_).ok() && (*jit->Function<int(int)>("ratio"))(2) == 42);
  };
  EXPECT_EXIT(run(), ExitedWithCode(0), "");
}

TEST_F(SeccompDeathTest, AGuestCompilesRunsAndTraps) {
  const auto run = [&] {
    mallopt(M_ARENA_MAX, 1);
    AllowOnly({kToTranslate, kForThreads, kToLoad, kToRunGuests, kForTheTest});
    const SandboxModule module = *SandboxModule::Compile(small_);
    SandboxInstance patient = *module.Instantiate();
    SandboxInstance limited = *module.Instantiate({.time_limit = std::chrono::milliseconds(1)});
    ExitWith(patient.Call("ratio", {GuestValue::I32(2)})->i32() == 42 &&
             TrapOf(patient.Call("ratio", {GuestValue::I32(0)}).status()) &&
             TrapOf(limited.Call("spin").status()));
  };
  EXPECT_EXIT(run(), ExitedWithCode(0), "");
}

TEST_F(SeccompDeathTest, CallsNestWithoutOpeningAFile) {
  const std::string bitcode = Shell(
      "echo 'int host(void); int call(void) { return host() + 1; }' |"
      "clang-19 -O2 -c -emit-llvm -xc - -o -");
  const auto run = [&] {
    mallopt(M_ARENA_MAX, 1);
    AllowOnly({kToTranslate, kForThreads, kToLoad, kToRunGuests, kForTheTest});
    const auto host = [](SandboxInstance& caller, auto) { return caller.Call("call"); };
    SandboxInstance guest = *SandboxModule::Compile(bitcode)->Instantiate(
        {.imports = {{"host", {GuestType::kI32}, host}}});
    bool traps_on_thread = false;
    std::thread([&] { traps_on_thread = TrapOf(guest.Call("call").status()).has_value(); }).join();
    ExitWith(traps_on_thread && TrapOf(guest.Call("call").status()));
  };
  EXPECT_EXIT(run(), ExitedWithCode(0), "");
}

}  // namespace
}  // namespace floe

#endif  // __x86_64__
