// The command's cross-tests drive the pipeline as a whole.

#include <atomic>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include "gtest/gtest.h"
#include "src/ir/text/text.h"
#include "src/pipeline/inspector.h"
#include "src/pipeline/pass_table.h"
#include "src/pipeline/targets.h"
#include "src/pipeline/threads.h"
#include "src/pipeline/workspace.h"

namespace floe {
namespace {

TEST(PassesTest, OnlyTheOptimizerRepeatsNamesAndPrerequisitesComeFirst) {
  const PassTable table;
  for (size_t i = 0; i < table.size(); ++i) {
    const Pass& pass = table[i];
    EXPECT_TRUE(table.Find(pass.name) == i || pass.has(Pass::kStages)) << pass.name;
    if (pass.prerequisite.empty()) continue;
    EXPECT_LT(table.Find(pass.prerequisite).value(), i);
    EXPECT_TRUE(pass.has(Pass::kOptional));
  }
}

TEST(PassesTest, DisablingAPassAlsoSkipsThoseThatNeedIt) {
  const PassTable table;
  const size_t sweep = *table.Find("remove-dead");
  EXPECT_TRUE(table.Enabled(true, {})[sweep]);
  EXPECT_FALSE(table.Enabled(true, PassSet().set(*table.Find("liveness")))[sweep]);
}

TEST(PassesTest, ARequiredPassAlwaysRunsAtItsLevels) {
  const PassTable table;
  EXPECT_TRUE(table.Enabled(false, PassSet().set())[*table.Find("legalize")]);
  EXPECT_FALSE(table.Enabled(false, {})[*table.Find("frequencies")]);
}

TEST(PassesTest, AClientAddsAndReplacesRows) {
  constexpr auto kNothing = [](Workspace& /*w*/) {};
  const PassEdit edits[] = {{"emit", {"last", PassOutput::kIr, Pass::kRequired, kNothing}},
                            {"read", {"second", PassOutput::kIr, Pass::kRequired, kNothing}},
                            {"read", {"third", PassOutput::kIr, Pass::kRequired, kNothing}},
                            {{}, {"fold", PassOutput::kIr, Pass::kRequired, kNothing}}};
  const PassTable standard;
  const PassTable table(edits);
  ASSERT_EQ(table.size(), standard.size() + 3);
  EXPECT_EQ(table.Find("second"), 1);
  EXPECT_EQ(table.Find("third"), 2);
  EXPECT_EQ(table.Find("last"), table.size() - 1);
  EXPECT_EQ(&table[*standard.Find("fold") + 2], &edits[3].pass);
  EXPECT_EQ(standard.Find("second"), std::nullopt);
}

TEST(PassesTest, ATargetsOwnPassesApplyToItAlone) {
  const auto applying = [](std::string_view triple, std::string_view features) {
    const CompileOptions options;
    const Workspace w = {.options = options,
                         .assembly_names = nullptr,
                         .backend = FindTarget(triple).value()->new_backend({})};
    EXPECT_EQ(w.backend->SetSubtarget({"", features}, {}), absl::OkStatus());
    const PassTable table;
    std::string names;
    for (const char* name : {"use-idioms", "break-false-dependences", "clear-upper-lanes",
                             "merge-accesses", "predicate"}) {
      if (table[table.Find(name).value()].applies(w)) names.append(name).append(" ");
    }
    return names;
  };
  EXPECT_EQ(applying("x86_64", ""), "use-idioms break-false-dependences ");
  EXPECT_EQ(applying("x86_64", "+avx"), "use-idioms break-false-dependences clear-upper-lanes ");
  EXPECT_EQ(applying("arm-linux-gnueabihf", ""), "merge-accesses predicate ");
}

// A function whose first node is the only one that is reached.
class AnalysesTest : public testing::Test {
 protected:
  void SetUp() override {
    auto parsed = ParseModule("function @f() {\nn0:\n return\nn1:\n return\n}", &w_.cfg);
    ASSERT_EQ(parsed.status(), absl::OkStatus());
    module_ = *std::move(parsed);
    w_.UpdateFrequencies();
  }

  static constexpr auto kJumpToSecondNode = [](Workspace& w) {
    w.cfg[w.cfg.terminator(NodeId::kEntry)] = {Op::kJump, kVoid};
    w.cfg.AddEdge({.from = NodeId::kEntry, .to = NodeId{1}});
  };

  std::unique_ptr<TextModule> module_;
  CompileOptions options_;
  Workspace w_ = {.options = options_, .assembly_names = nullptr, .backend = nullptr};
};

TEST_F(AnalysesTest, ASpoiledOneIsComputedAgainForThePassThatNeedsIt) {
  ASSERT_TRUE(w_.Run({"edit", PassOutput::kIr, Pass::kSpoilsOrder, kJumpToSecondNode}).ok());
  EXPECT_EQ(w_.order.nodes().size(), 1);
  ASSERT_TRUE(
      w_.Run({"use", PassOutput::kIr, Pass::kNeedsFrequencies, [](Workspace& /*w*/) {}}).ok());
  EXPECT_EQ(w_.order.nodes().size(), 2);
  EXPECT_EQ(w_.frequencies.of(NodeId{1}), 1);
}

TEST_F(AnalysesTest, APassThatChangesNothingSpoilsNothing) {
  ASSERT_TRUE(
      w_.Run({"idle", PassOutput::kIr, Pass::kSpoilsOrder, [](Workspace& /*w*/) { return false; }})
          .ok());
  EXPECT_TRUE(w_.has_order && w_.has_frequencies);
}

TEST_F(AnalysesTest, VerifyingFindsAPassThatSpoilsTheOrderSilently) {
  EXPECT_EQ(kInspector.verify(PassOutput::kIr, w_), absl::OkStatus());
  ASSERT_TRUE(w_.Run({"edit", PassOutput::kIr, Pass::kRequired, kJumpToSecondNode}).ok());
  EXPECT_EQ(kInspector.verify(PassOutput::kIr, w_).code(), absl::StatusCode::kInternal);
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
