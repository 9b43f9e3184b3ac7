// What -O3 does across a module: which calls it inlines, and which definitions it keeps.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "src/api/translate.h"
#include "src/support/strings.h"
#include "tests/support/shell.h"

namespace floe {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string Assembly(const std::string& ir, const char* flag = "-O3") {
  Save("optimized.ll", "target triple = \"x86_64-linux-gnu\"\n" + ir);
  const absl::StatusOr<std::string> text =
      Translate(Shell("llvm-as-19 optimized.ll -o -"), FileFormat::kAssembly,
                {.flags = {"-O3", flag, "--verify"}});
  EXPECT_EQ(text.status(), absl::OkStatus());
  return text.value_or("");
}

size_t Count(const std::string& text, const char* word) {
  return std::vector<std::string>(absl::StrSplit(text, word)).size() - 1;
}

// The caller gives 42 at once if it has taken the callee in.
std::string Calling(const char* linkage, const char* attributes = "", const char* more = "") {
  return Assembly(Concat("define ", linkage, " i32 @callee(i32 %x) ", attributes, R"( {
      %y = mul i32 %x, 7
      ret i32 %y
    }
    define i32 @caller() {
      %y = call i32 @callee(i32 6)
      ret i32 %y
    }
  )",
                         more));
}

TEST(OptimizerTest, ACalleeIsInlinedUnlessItSaysOtherwiseOrCanBeReplaced) {
  for (const char* linkage : {"", "internal", "linkonce_odr", "weak_odr", "available_externally"}) {
    EXPECT_THAT(Calling(linkage), HasSubstr("$42")) << linkage;
  }
  for (const char* linkage : {"weak", "linkonce"})
    EXPECT_THAT(Calling(linkage), Not(HasSubstr("$42"))) << linkage;
  for (const char* attributes : {"noinline", "noinline optnone", "sspreq", R"("no-builtins")",
                                 R"("target-features"="+avx2")"}) {
    EXPECT_THAT(Calling("internal", attributes), Not(HasSubstr("$42"))) << attributes;
  }
  const char* interposition =
      "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"SemanticInterposition\", i32 1}";
  EXPECT_THAT(Calling("", "", interposition), Not(HasSubstr("$42")));
  EXPECT_THAT(Calling("dso_local", "", interposition), HasSubstr("$42"));
}

TEST(OptimizerTest, ADefinitionGoesOnlyIfNothingCanNeedIt) {
  for (const char* linkage : {"internal", "linkonce_odr", "available_externally"}) {
    EXPECT_THAT(Calling(linkage), Not(HasSubstr("callee"))) << linkage;
  }
  for (const char* linkage : {"", "weak_odr"})
    EXPECT_THAT(Calling(linkage), HasSubstr("callee:")) << linkage;
  for (
      const char* use :
      {"@table = global ptr @callee", "@other = alias i32 (i32), ptr @callee",
       R"(@llvm.compiler.used = appending global [1 x ptr] [ptr @callee], section "llvm.metadata")"}) {
    EXPECT_THAT(Calling("internal", "", use), HasSubstr("callee:")) << use;
  }
  EXPECT_THAT(Calling("internal", "", "@table = internal global ptr @callee"),
              Not(HasSubstr("callee")));
  EXPECT_THAT(Calling("linkonce_odr", "comdat($pair)",
                      "$pair = comdat any\n@pair = weak_odr global i32 0, comdat"),
              HasSubstr("callee:"));
}

TEST(OptimizerTest, TheLowerLevelsDropOnlyWhatIsAlwaysInline) {
  for (const char* level : {"-O0", "-O1"}) {
    const std::string text = Assembly(R"(
      define linkonce_odr void @forced() alwaysinline {
        ret void
      }
      define linkonce_odr void @shared() {
        call void @forced()
        ret void
      })",
                                      level);
    EXPECT_THAT(text, HasSubstr("shared:")) << level;
    EXPECT_THAT(text, Not(HasSubstr("forced"))) << level;
  }
}

TEST(OptimizerTest, TypesSayWhichAccessesAreApart) {
  // Whether what the first tag stores is still there after the second has stored elsewhere.
  const auto survives = [](const char* first, const char* second) {
    const std::string text = Assembly(Concat(R"(
      define i32 @f(ptr %p, ptr %q) {
        store i32 6, ptr %p, !tbaa )",
                                             first, R"(
        store i32 0, ptr %q, !tbaa )",
                                             second, R"(
        %x = load i32, ptr %p, !tbaa )",
                                             first, R"(
        %y = mul i32 %x, 7
        ret i32 %y
      }
      !0 = !{!"root"}
      !1 = !{!"char", !0, i64 0}
      !2 = !{!"int", !1, i64 0}
      !3 = !{!"float", !1, i64 0}
      !4 = !{!"pair", !2, i64 0, !2, i64 4}
      !5 = !{!"outer", !3, i64 0, !4, i64 4}
      !6 = !{!"float", !{!"another language"}, i64 0})"));
    return text.find("$42") != std::string::npos;
  };
  const char* any_int = "!{!2, !2, i64 0}";
  const char* second_of_pair = "!{!4, !2, i64 4}";
  EXPECT_TRUE(survives(any_int, "!{!3, !3, i64 0}"));
  EXPECT_TRUE(survives(second_of_pair, "!{!4, !2, i64 0}"));
  EXPECT_TRUE(survives(second_of_pair, "!{!5, !2, i64 4}"));
  EXPECT_FALSE(survives(second_of_pair, "!{!5, !2, i64 8}"));
  EXPECT_FALSE(survives(second_of_pair, any_int));
  EXPECT_FALSE(survives(any_int, "!{!1, !1, i64 0}"));
  EXPECT_FALSE(survives(any_int, "!{!6, !6, i64 0}"));
}

TEST(OptimizerTest, AlwaysInlineHoldsAcrossAttributesAndCycles) {
  for (const char* attributes : {"alwaysinline sspreq", R"(alwaysinline "target-features"="+sse3")",
                                 R"(alwaysinline "dontcall-warn"="old")"}) {
    EXPECT_THAT(Calling("available_externally", attributes), Not(HasSubstr("callee")))
        << attributes;
  }
  EXPECT_THAT(Assembly(R"(
      define available_externally void @step() alwaysinline {
        call void @walk()
        ret void
      }
      define void @walk() {
        call void @step()
        ret void
      })"),
              Not(HasSubstr("step")));
}

TEST(OptimizerTest, AConstantIsFoldedUnlessItIsInitializedFromOutside) {
  const auto loading = [](const char* kind) {
    return Assembly(Concat("@six = ", kind, R"( constant i32 6
      define i32 @f() {
        %x = load i32, ptr @six
        %y = mul i32 %x, 7
        ret i32 %y
      })"));
  };
  EXPECT_THAT(loading(""), HasSubstr("$42"));
  for (const char* kind : {"externally_initialized", "weak"})
    EXPECT_THAT(loading(kind), Not(HasSubstr("$42"))) << kind;
}

TEST(OptimizerTest, ALongChainOfRewritesNeedsNoDeepStack) {
  std::string ir = "declare i32 @h()\ndefine i16 @f(i32 %x0) {\n";
  for (int i = 0; i < 1500; ++i) {
    ir += absl::Substitute(R"(
      %h$0 = call i32 @h()
      %high$0 = shl i32 %h$0, 16
      %low$0 = and i32 %x$0, 65535
      %x$1 = or i32 %low$0, %high$0)",
                           i, i + 1);
  }
  EXPECT_THAT(Assembly(ir + "\n%r = trunc i32 %x1500 to i16\nret i16 %r\n}"), HasSubstr("f:"));
}

// Alias analysis follows only so many steps, and the counter's next value is one step further.
TEST(OptimizerTest, AnUnrolledLoopEndsWhetherOrNotItsTestFolds) {
  std::string steps;
  for (int i = 0; i < 16; ++i) {
    steps += absl::Substitute("%a$1 = getelementptr [3 x i8], ptr %a$0, i64 %i\n", i, i + 1);
    const std::string text = Assembly(absl::Substitute(R"(
      define void @f(ptr %a0, i64 %i) {
        $0
        br label %loop
      loop:
        %p = phi ptr [%a$1, %0], [%next, %loop]
        store volatile i32 42, ptr %p
        %next = getelementptr i8, ptr %p, i64 4
        %more = icmp eq ptr %next, %a$1
        br i1 %more, label %loop, label %out
      out:
        ret void
      })",
                                                       steps, i + 1));
    EXPECT_EQ(Count(text, "$42"), 1) << i;
  }
}

// Each turn runs `body`, with %at the next i32 of an array.
std::string Looping(const char* body, const char* attributes = "", const char* hint = "") {
  return Assembly(absl::Substitute(R"(
    define void @f(ptr %p, i64 %n) $1 {
    entry:
      br label %loop
    loop:
      %i = phi i64 [0, %entry], [%next, %loop]
      %at = getelementptr i32, ptr %p, i64 %i
      $0
      %next = add i64 %i, 1
      %more = icmp slt i64 %next, %n
      br i1 %more, label %loop, label %out, !llvm.loop !0
    out:
      ret void
    }
    !0 = distinct !{!0, !1}
    !1 = !{$2})",
                                   body, attributes, hint));
}

TEST(OptimizerTest, ALoopThatFillsCallsMemsetUnlessBuiltinsAreForbidden) {
  constexpr char kFill[] = "store i32 0, ptr %at";
  EXPECT_THAT(Looping(kFill), HasSubstr("memset"));
  EXPECT_THAT(Looping(kFill, R"("no-builtins")"), Not(HasSubstr("memset")));
  EXPECT_THAT(Looping(kFill, R"("no-builtin-memset")"), Not(HasSubstr("memset")));
  EXPECT_THAT(Looping("store i32 1, ptr %at"), Not(HasSubstr("memset")));
}

TEST(OptimizerTest, ALoopsMetadataCanForbidVectorisingAndUnrolling) {
  constexpr char kBump[] = "%x = load i32, ptr %at\n %y = add i32 %x, 5\n store i32 %y, ptr %at";
  EXPECT_THAT(Looping(kBump, "", R"(!"llvm.loop.vectorize.width", i32 4)"), HasSubstr("paddd"));
  for (const char* hint :
       {R"(!"llvm.loop.vectorize.width", i32 1)", R"(!"llvm.loop.vectorize.enable", i1 false)"}) {
    EXPECT_THAT(Looping(kBump, "", hint), Not(HasSubstr("paddd"))) << hint;
  }
  EXPECT_LT(Looping(kBump, "noimplicitfloat", R"(!"llvm.loop.unroll.disable")").size(),
            Looping(kBump, "noimplicitfloat").size());
}

TEST(OptimizerTest, ACallLeavesALoopUnlessItMayReadWhatTheLoopWrites) {
  const auto calls_in_loop = [](const char* effects) {
    const std::string text = Assembly(absl::Substitute(R"(
      declare i64 @size(ptr) nounwind willreturn $0
      define void @f(ptr %p, ptr %q) optsize {
      entry:
        br label %loop
      loop:
        %i = phi i64 [0, %entry], [%next, %loop]
        %n = call i64 @size(ptr %q)
        %at = getelementptr i64, ptr %p, i64 %i
        store i64 %i, ptr %at
        %next = add i64 %i, 1
        %more = icmp ult i64 %next, %n
        br i1 %more, label %loop, label %out
      out:
        ret void
      })",
                                                       effects));
    const size_t header = text.find("_1:");
    EXPECT_NE(header, std::string::npos);
    return text.find("call") > header;
  };
  EXPECT_FALSE(calls_in_loop("memory(none)"));
  EXPECT_TRUE(calls_in_loop("memory(argmem: read)"));
}

TEST(OptimizerTest, ALoopIsVectorisedUnlessATurnNeedsTheOneBefore) {
  const auto storing_at = [](int distance) {
    return Assembly(absl::Substitute(R"(
      define void @f(ptr %p, i64 %n) {
      entry:
        br label %loop
      loop:
        %i = phi i64 [0, %entry], [%next, %loop]
        %from = getelementptr i32, ptr %p, i64 %i
        %to = getelementptr i32, ptr %from, i64 $0
        %x = load i32, ptr %from
        %y = add i32 %x, 5
        store i32 %y, ptr %to
        %next = add i64 %i, 1
        %more = icmp slt i64 %next, %n
        br i1 %more, label %loop, label %out
      out:
        ret void
      })",
                                     distance));
  };
  for (const int distance : {-1, 0, 8})
    EXPECT_THAT(storing_at(distance), HasSubstr("paddd")) << distance;
  for (const int distance : {1, 7})
    EXPECT_THAT(storing_at(distance), Not(HasSubstr("paddd"))) << distance;
}

TEST(OptimizerTest, AFunctionThatIsLeftAloneKeepsItsOwnAssembly) {
  const std::string text = Assembly(R"(
      define void @one() noinline optnone {
        call void asm sideeffect "lfence", ""()
        ret void
      }
      define void @two() noinline optnone {
        call void asm sideeffect "mfence", ""()
        ret void
      })");
  EXPECT_THAT(text, HasSubstr("lfence"));
  EXPECT_THAT(text, HasSubstr("mfence"));
}

TEST(OptimizerTest, DoublingAtEachLevelOfAlwaysInlineStaysWithinTheLimits) {
  std::string ir =
      "declare void @work()\ndefine internal void @f0() alwaysinline {\ncall void @work()\nret "
      "void\n}\n";
  for (int i = 1; i <= 40; ++i) {
    AppendTo(ir, "define internal void @f", i, "() alwaysinline {\ncall void @f", i - 1,
             "()\ncall void @f", i - 1, "()\nret void\n}\n");
  }
  ir += "define void @top() {\ncall void @f40()\nret void\n}";
  Save("doubling.ll", ir);
  EXPECT_EQ(Translate(Shell("llvm-as-19 doubling.ll -o -"), FileFormat::kObject,
                      {.flags = {"-O3", "--limit=function-size=20000"}})
                .status(),
            absl::OkStatus());
}

TEST(OptimizerTest, AssemblyTextCountsTowardsTheInlinersLimit) {
  const std::string comment(1000, 'x');
  std::string ir = Concat("define internal void @noted() alwaysinline {\n",
                          "call void asm sideeffect \"lfence #", comment,
                          "\", \"\"()\nret void\n}\ndefine void @f() {\n");
  for (int i = 0; i < 100; ++i) ir += "call void @noted()\n";
  const std::string text = Assembly(ir + "ret void\n}", "--limit=function-size=40000");
  EXPECT_THAT(Count(text, "lfence"), testing::AllOf(testing::Gt(5), testing::Le(11)));
}

TEST(OptimizerTest, InliningAddsOnlySoMuchToAFrame) {
  const auto calls_left = [](const char* argument, const char* body, int num_calls) {
    std::string ir = Concat("declare void @use(ptr)\ndefine void @callee(ptr ", argument,
                            " %p) {\n", body, "\nret void\n}\ndefine void @f(ptr %p) {\n");
    for (int i = 0; i < num_calls; ++i) AppendTo(ir, "call void @callee(ptr ", argument, " %p)\n");
    return Count(Assembly(ir + "unreachable\n}"), "call callee");
  };
  EXPECT_EQ(calls_left("byval([100 x i8])", "call void @use(ptr %p)", 1), 0);
  EXPECT_EQ(calls_left("byval([60000 x i8])", "call void @use(ptr %p)", 1), 1);
  EXPECT_EQ(calls_left("", "%own = alloca [1024 x i8]\ncall void @use(ptr %own)", 100), 100 - 64);
}

TEST(OptimizerTest, TheClausesThatAnInlinedPadTakesOnCountAsItsSize) {
  const auto calls_left = [](const std::string& clauses) {
    std::string ir = R"(
      declare void @work()
      declare i32 @__gxx_personality_v0(...)
      @type = external global i8
      define void @guarded() personality ptr @__gxx_personality_v0 {
        invoke void @work() to label %out unwind label %pad
      out:
        ret void
      pad:
        %both = landingpad {ptr, i32} cleanup
        call void @work()
        resume {ptr, i32} %both
      }
      define void @f() personality ptr @__gxx_personality_v0 {
    )";
    for (int i = 0; i < 40; ++i)
      ir += absl::Substitute("invoke void @guarded() to label %n$0 unwind label %pad\nn$0:\n", i);
    AppendTo(ir, "ret void\npad:\nlandingpad {ptr, i32} ", clauses, "\nret void\n}");
    return Count(Assembly(ir), "call guarded");
  };
  const std::vector<std::string> types(1000, "ptr @type");
  EXPECT_EQ(calls_left("catch ptr @type"), 0);
  EXPECT_GT(calls_left("catch " + absl::StrJoin(types, " catch ")), 20);
  EXPECT_GT(calls_left("filter [1000 x ptr] [" + absl::StrJoin(types, ", ") + "]"), 20);
}

// Each wrapper would otherwise have an inlined call for each one below it.
TEST(OptimizerTest, AChainOfWrappersHasDebugInformationInProportion) {
  std::string ir = R"(
      !llvm.dbg.cu = !{!0}
      !llvm.module.flags = !{!1}
      !0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: LineTablesOnly)
      !1 = !{i32 2, !"Debug Info Version", i32 3}
      !2 = !DIFile(filename: "f.c", directory: "")
      declare void @f3()
  )";
  constexpr int kDepth = 600;
  for (int i = 4; i <= kDepth; ++i) {
    ir += absl::Substitute(R"(
      !$0 = distinct !DISubprogram(name: "f$0", file: !2, unit: !0, spFlags: DISPFlagDefinition)
      define void @f$0() !dbg !$0 {
        call void @f$1(), !dbg !DILocation(line: $0, scope: !$0)
        ret void
      })",
                           i, i - 1);
  }
  EXPECT_LT(Assembly(ir).size(), kDepth * 10000);
}

}  // namespace
}  // namespace floe
