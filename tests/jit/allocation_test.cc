// Makes each operator new fail in turn. It replaces that, so it is a program of its own.

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <string>

#include "tests/jit/jit_fixture.h"

namespace {

// How many more allocations succeed. Once it is negative, all fail.
constexpr int64_t kPlenty = int64_t{1} << 60;
std::atomic<int64_t> allowance = kPlenty;
std::atomic<int64_t> num_blocks = 0;

void* Allocate(size_t size, size_t alignment) {
  void* block = nullptr;
  if (--allowance < 0 || posix_memalign(&block, std::max(alignment, sizeof(void*)), size) != 0) {
    throw std::bad_alloc();
  }
  ++num_blocks;
  return block;
}

[[gnu::noinline]] void Free(void* block) {
  if (block != nullptr) --num_blocks;
  std::free(block);
}

}  // namespace

void* operator new(size_t size) { return Allocate(size, __STDCPP_DEFAULT_NEW_ALIGNMENT__); }
void* operator new(size_t size, std::align_val_t to) {
  return Allocate(size, static_cast<size_t>(to));
}
void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  try {
    return operator new(size);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}
void operator delete(void* block) noexcept { Free(block); }
void operator delete(void* block, size_t /*size*/) noexcept { Free(block); }
void operator delete(void* block, std::align_val_t /*to*/) noexcept { Free(block); }
void operator delete(void* block, size_t /*size*/, std::align_val_t /*to*/) noexcept {
  Free(block);
}

namespace floe {
namespace {

// Runs `job` with that allowance, and says whether it sufficed. The job must tell if it didn't.
bool Suffices(int64_t allocations, const std::function<absl::Status()>& job) {
  bool is_short = false;
  absl::Status status;
  allowance = allocations;
  try {
    status = job();
  } catch (const std::bad_alloc&) {
    is_short = true;
  }
  const bool was_refused = allowance.exchange(kPlenty) < 0;
  is_short |= absl::IsResourceExhausted(status);
  EXPECT_TRUE(is_short ? was_refused : status.ok()) << status;
  return !is_short;
}

constexpr std::string_view kBase = R"(
  extern "C" { __attribute__((weak)) int hook() { return 1; } int base() { return 10; } })";
constexpr std::string_view kUser = R"(
  extern "C" {
    int base(), getpid(); extern int __start_list[], ended;
    thread_local int own = 20;
    int hook() { return 2; }
    __attribute__((section("list"))) int entry = 30;
    __attribute__((destructor)) static void end() { ++ended; }
    int f() { try { throw base(); } catch (int n) { return n + *__start_list + (getpid() > 0); } }
  })";

class AdditionTest : public testing::TestWithParam<unsigned> {};
INSTANTIATE_TEST_SUITE_P(OnThreads, AdditionTest, testing::Values(1, 2));

TEST_P(AdditionTest, AFailedAdditionChangesNothingAndLeaksNothing) {
  const std::string& base = Cxx(kBase);
  const std::string& user = Cxx(kUser);
  const auto attempt = [&](int64_t allocations) {
    int ended = 0;
    Jit jit = Jit::Create({.compile = {.threads = GetParam()}, .gdb = true}).value();
    EXPECT_TRUE(jit.Define("ended", &ended).ok() && jit.AddBitcode(base).ok());
    absl::StatusOr<ModuleHandle> module;
    const bool suffices =
        Suffices(allocations, [&] { return (module = jit.AddBitcode(user)).status(); });
    if (!suffices) {
      EXPECT_FALSE(jit.Lookup("f").ok());
      EXPECT_EQ(jit.Function<int()>("hook").value()(), 1);
      module = jit.AddBitcode(user);
    }
    EXPECT_EQ(jit.Function<int()>("f").value()(), 41);
    EXPECT_TRUE(Suffices(0, [&] { return jit.Remove(*module); }));
    EXPECT_EQ(ended, 1);
    return suffices;
  };
  // Tables that the process keeps grow now and then, by far less than a block an attempt.
  attempt(kPlenty);
  const int64_t before = num_blocks;
  int64_t allocations = 0;
  while (!attempt(allocations)) ++allocations;
  EXPECT_GT(allocations, 50);
  EXPECT_LE(num_blocks - before, 4);
}

TEST(AllocationTest, AFirstCallThatLacksMemoryTellsTheHandlerAndMayBeRepeated) {
  const std::string& bitcode = C("int n = 5; int f(int x) { return x / n; }");
  int64_t allocations = 0;
  for (bool suffices = false; !suffices; ++allocations) {
    bool is_told = false;
    const auto handler = [&](std::string_view /*function*/, const absl::Status& error) {
      is_told = absl::IsResourceExhausted(error) && error.message() == "out of memory";
      return reinterpret_cast<void*>(+[](int) { return -1; });
    };
    Jit jit = Jit::Create({.lazy = true, .on_lazy_failure = handler}).value();
    ASSERT_TRUE(jit.AddBitcode(bitcode).ok());
    const auto f = jit.Function<int(int)>("f").value();
    allowance = allocations;
    const int result = f(35);
    allowance = kPlenty;
    suffices = !is_told;
    ASSERT_EQ(result, suffices ? 7 : -1);
    ASSERT_EQ(f(40), 8);
  }
  EXPECT_GT(allocations, 10);
}

TEST(AllocationTest, TheOtherCallsMayBeRepeatedToo) {
  Jit jit = Jit::Create().value();
  ASSERT_TRUE(jit.AddBitcode(C("__thread int own = 20;")).ok());
  const std::function<absl::Status()> calls[] = {[&] { return jit.Define("defined", &jit); },
                                                 [&] { return jit.Load("libm.so.6"); },
                                                 [&] { return jit.Lookup("own").status(); }};
  for (const auto& call : calls) {
    int64_t allocations = 0;
    while (!Suffices(allocations, call)) ++allocations;
    EXPECT_GT(allocations, 0);
  }
  EXPECT_EQ(*jit.Lookup("defined"), &jit);
  EXPECT_EQ(*static_cast<int*>(*jit.Lookup("own")), 20);
}

}  // namespace
}  // namespace floe
