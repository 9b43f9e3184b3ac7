// The command's cross-tests drive the pipeline as a whole.

#include <atomic>
#include <new>
#include <thread>

#include "gtest/gtest.h"
#include "src/pipeline/passes.h"
#include "src/pipeline/targets.h"
#include "src/pipeline/threads.h"

namespace floe {
namespace {

TEST(PassesTest, NamesAreDistinctAndPrerequisitesComeFirst) {
  for (size_t i = 0; i < Passes().size(); ++i) {
    const Pass& pass = Passes()[i];
    EXPECT_EQ(FindPass(pass.name), i);
    if (pass.prerequisite.empty()) continue;
    EXPECT_LT(FindPass(pass.prerequisite).value(), i);
    EXPECT_EQ(pass.need, Pass::Need::kOptional);
  }
}

TEST(PassesTest, DisablingAPassAlsoSkipsThoseThatNeedIt) {
  const size_t sweep = *FindPass("remove-dead");
  EXPECT_TRUE(PassesToRun(true, {})[sweep]);
  EXPECT_FALSE(PassesToRun(true, PassSet().set(*FindPass("liveness")))[sweep]);
}

TEST(PassesTest, ARequiredPassAlwaysRunsAtItsLevels) {
  EXPECT_TRUE(PassesToRun(false, PassSet().set())[*FindPass("legalize")]);
  EXPECT_FALSE(PassesToRun(false, {})[*FindPass("frequencies")]);
}

TEST(TargetsTest, LinuxAndBareTriplesMatchWhateverTheVendor) {
  for (const char* triple : {"", "x86_64", "x86_64--", "x86_64-linux-gnu", "x86_64-pc-linux-gnu",
                             "x86_64-alpine-linux-musl", "x86_64-unknown-none-elf"}) {
    EXPECT_TRUE(FindTarget(triple).ok()) << triple;
  }
}

TEST(TargetsTest, OtherSystemsAndAbisAreRefused) {
  for (const char* triple : {"x86_64-apple-darwin", "x86_64-pc-windows-msvc", "x86_64-w64-mingw32",
                             "x86_64-pc-linux-gnux32", "i686-pc-linux-gnu", "-"}) {
    EXPECT_FALSE(FindTarget(triple).ok()) << triple;
  }
}

TEST(ThreadsTest, EachThreadRunsTheJobOnce) {
  for (const unsigned count : {1, 5}) {
    std::atomic<unsigned> runs = 0;
    RunOnThreads(count, [&] { ++runs; });
    EXPECT_EQ(runs, count);
  }
}

TEST(ThreadsTest, AnExceptionOnAnyThreadReachesTheCallerOnceAllHaveEnded) {
  const std::thread::id caller = std::this_thread::get_id();
  for (const bool caller_throws : {false, true}) {
    std::atomic<unsigned> runs = 0;
    const auto job = [&] {
      ++runs;
      if ((std::this_thread::get_id() == caller) == caller_throws) throw std::bad_alloc();
    };
    EXPECT_THROW(RunOnThreads(4, job), std::bad_alloc);
    EXPECT_EQ(runs, 4);
  }
}

}  // namespace
}  // namespace floe
