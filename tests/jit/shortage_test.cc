// A JIT in a process that has run out of mappings, addresses, threads or keys. Neither a sanitizer
// nor an emulator would survive that, so this is a program of its own.

#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <fstream>
#include <string>
#include <vector>

#include "src/support/process/own_stack.h"
#include "tests/jit/jit_fixture.h"

namespace floe {
namespace {

using ::testing::HasSubstr;

size_t NumberIn(const char* path) {
  size_t number = 0;
  std::ifstream(path) >> number;
  return number;
}

// Takes every mapping that the process may have, and gives them back one at a time.
class MappingHog {
 public:
  MappingHog() {
    pages_.reserve(NumberIn("/proc/sys/vm/max_map_count"));
    // Neighbours with the same rights would be one mapping.
    for (int rights = PROT_NONE;; rights ^= PROT_READ) {
      void* page = mmap(nullptr, 1, rights, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      if (page == MAP_FAILED) break;
      pages_.push_back(page);
    }
  }
  ~MappingHog() {
    while (!pages_.empty()) FreeOne();
  }

  void FreeOne() {
    munmap(pages_.back(), 1);
    pages_.pop_back();
  }

 private:
  std::vector<void*> pages_;
};

class ShortageTest : public testing::Test {
 protected:
  // The heap has room to spare, so that what runs out is what the test means to.
  ShortageTest() {
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    void* volatile room = std::malloc(16 << 20);
    std::free(room);
  }

  const std::string& bitcode_ = C("const int a = 1; int b = 2; int f(void) { return a + b; }");
};

TEST_F(ShortageTest, OutOfMappingsAddingSaysSoUntilThereAreEnough) {
  Jit jit = Jit::Create().value();
  MappingHog hog;
  int num_failures = 0;
  for (std::string error; !(error = ErrorOf(jit.AddBitcode(bitcode_))).empty(); hog.FreeOne()) {
    ASSERT_THAT(error, HasSubstr("out of mappings; see vm.max_map_count"));
    ++num_failures;
  }
  EXPECT_GT(num_failures, 1);
  EXPECT_EQ(jit.Function<int()>("f").value()(), 3);
}

TEST_F(ShortageTest, OutOfMappingsAFirstCallTellsTheHandlerAndMayBeRepeated) {
  std::string heard;
  const auto handler = [&](std::string_view /*function*/, const absl::Status& error) {
    heard = std::string(error.message());
    return reinterpret_cast<void*>(+[] { return -1; });
  };
  Jit jit = Jit::Create({.lazy = true, .on_lazy_failure = handler}).value();
  ASSERT_TRUE(jit.AddBitcode(bitcode_).ok());
  const auto f = jit.Function<int()>("f").value();
  {
    const MappingHog hog;
    EXPECT_EQ(f(), -1);
  }
  EXPECT_THAT(heard, HasSubstr("out of mappings"));
  EXPECT_EQ(f(), 3);
}

TEST_F(ShortageTest, OutOfAddressesAddingSaysOutOfMemory) {
  Jit jit = Jit::Create().value();
  rlimit usual;
  ASSERT_EQ(getrlimit(RLIMIT_AS, &usual), 0);
  const rlimit tight = {NumberIn("/proc/self/statm") * getpagesize(), usual.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_AS, &tight), 0);
  const absl::Status status = jit.AddBitcode(bitcode_).status();
  ASSERT_EQ(setrlimit(RLIMIT_AS, &usual), 0);
  EXPECT_TRUE(absl::IsResourceExhausted(status));
  EXPECT_THAT(std::string(status.message()), HasSubstr(": out of memory"));
  ASSERT_TRUE(jit.AddBitcode(bitcode_).ok());
  EXPECT_EQ(jit.Function<int()>("f").value()(), 3);
}

// Valgrind would take a move to a nearer stack for a huge frame.
TEST(OwnStackTest, NoOtherStackCanLieWithinTwoMegabytes) {
  uintptr_t frame = 0;
  ASSERT_TRUE(TryOnOwnStack([&] { frame = AddressOf(__builtin_frame_address(0)); }));
  std::ifstream maps("/proc/self/maps");
  int num_near = 0;
  uintptr_t start = 0;
  uintptr_t end = 0;
  for (std::string rest; std::getline((maps >> std::hex >> start).ignore() >> end, rest);) {
    if (start > frame + 2'000'000 || end < frame - 3'000'000) continue;
    EXPECT_EQ(rest.starts_with(" ---"), frame < start || frame >= end) << rest;
    ++num_near;
  }
  EXPECT_EQ(num_near, 2);
}

TEST_F(ShortageTest, WithoutThreadsTheCallerCompilesAlone) {
  const std::string& bitcode = C("int one(void) { return 1; } int two(void) { return 2; }");
  const auto run = [&] {
    pthread_attr_t impossible;
    pthread_attr_init(&impossible);
    pthread_attr_setstacksize(&impossible, PTRDIFF_MAX / 2);
    pthread_setattr_default_np(&impossible);
    pthread_t thread;
    if (pthread_create(&thread, nullptr, [](void* it) { return it; }, nullptr) == 0) return -1;
    Jit jit = Jit::Create({.compile = {.threads = 2}}).value();
    if (!jit.AddBitcode(bitcode).ok()) return -1;
    return jit.Function<int()>("one").value()() + jit.Function<int()>("two").value()();
  };
  EXPECT_EQ(StatusOfChild(run), 3);
}

TEST_F(ShortageTest, OutOfKeysAModuleWithThreadLocalsIsRefusedUntilThereIsOne) {
  const std::string& bitcode = C("__thread int own = 4; int f(void) { return own; }");
  std::vector<pthread_key_t> keys;
  for (pthread_key_t key; pthread_key_create(&key, nullptr) == 0;) keys.push_back(key);
  Jit jit = Jit::Create().value();
  EXPECT_THAT(ErrorOf(jit.AddBitcode(bitcode)), HasSubstr("out of pthread keys"));
  for (const pthread_key_t key : keys) pthread_key_delete(key);
  ASSERT_TRUE(jit.AddBitcode(bitcode).ok());
  EXPECT_EQ(jit.Function<int()>("f").value()(), 4);
}

}  // namespace
}  // namespace floe
