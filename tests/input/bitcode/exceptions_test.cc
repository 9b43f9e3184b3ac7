#include <gmock/gmock.h>

#include <string>

#include "tests/input/bitcode/test_module.h"
#include "tests/support/test_function.h"

namespace floe {
namespace {

using testing::HasSubstr;

// All that comes before the first instruction of @f.
std::string Opening(const std::string& declarations = "") {
  return declarations + R"(
    @A = external constant i32
    @B = external constant i32
    declare i32 @__gxx_personality_v0(...)
    declare i32 @g()
    declare i32 @llvm.eh.typeid.for(i8*)
    define i32 @f() personality i8* bitcast (i32 (...)* @__gxx_personality_v0 to i8*) {
  )";
}

TEST(ExceptionsTest, ClausesAndTypeIdsShareOneNumberingInEveryVersion) {
  const std::string source = Opening() + R"(
      %r = invoke i32 @g() to label %done unwind label %pad
    done:
      ret i32 %r
    pad:
      %both = landingpad {i8*, i32} cleanup
          catch i8* bitcast (i32* @B to i8*)
          filter [2 x i8*] [i8* bitcast (i32* @A to i8*), i8* bitcast (i32* @B to i8*)]
          filter [0 x i8*] zeroinitializer
          catch i8* null
      %selector = extractvalue {i8*, i32} %both, 1
      %id = call i32 @llvm.eh.typeid.for(i8* bitcast (i32* @A to i8*))
      %difference = sub i32 %selector, %id
      ret i32 %difference
    })";
  for (const int version : {14, 19, 22}) {
    EXPECT_EQ(TestModule(Assemble(source, version)).text(), Canonical(R"(
        function @f() -> i32 personality @__gxx_personality_v0 types(@B, @A, any) {
          %r: i32 = call unwinds @g()
          invoke [catch 1, filter 2 1, filter, catch 3, cleanup], done weight 1048576, pad weight 1
        done:
          return %r
        pad:
          %both = landingpad
          %exception: ptr = result %both, 0
          %selector: i32 = result %both, 1
          %difference = sub %selector, 2
          return %difference
        })"));
  }
}

TEST(ExceptionsTest, InvokesThatShareAPadGetALandingNodeEach) {
  const TestModule module(Assemble(Opening() + R"(
      %a = invoke i32 @g() to label %next unwind label %pad
    next:
      %b = invoke i32 @g() to label %done unwind label %pad
    done:
      ret i32 %b
    pad:
      %seen = phi i32 [7, %0], [%a, %next]
      %both = landingpad {i8*, i32} cleanup
      ret i32 %seen
    })"));
  EXPECT_THAT(module.text(), HasSubstr("n3(%2: i32, %3: i64, %4: i32):\n  return %2\n"));
  EXPECT_THAT(module.text(), HasSubstr("jump n3(%0, %6, %7)"));
  EXPECT_THAT(module.text(), HasSubstr("jump n3(7, %9, %10)"));
}

TEST(ExceptionsTest, AnInvokeOfAssemblyOrOfAnIntrinsicOnlyGoesOn) {
  const TestModule module(Assemble(Opening("declare void @llvm.donothing()") + R"(
      %a = invoke i32 asm unwind "", "=r"() to label %second unwind label %pad
    second:
      %b = invoke i32 @g() to label %third unwind label %pad
    third:
      invoke void @llvm.donothing() to label %done unwind label %pad
    done:
      ret i32 %a
    pad:
      %seen = phi i32 [7, %0], [8, %second], [9, %third]
      %both = landingpad {i8*, i32} cleanup
      ret i32 %seen
    })"));
  EXPECT_THAT(module.text(), testing::ContainsRegex("jump n1\n.*invoke .*jump n3\n.*jump n4.8,"));
  EXPECT_THAT(module.text(), testing::Not(testing::ContainsRegex("invoke .*invoke|n4.[79],")));
}

TEST(ExceptionsTest, ResumeCallsTheRoutineOfTheTargetsAbi) {
  const std::string source = Opening() + "resume {i8*, i32} zeroinitializer }";
  EXPECT_THAT(TestModule(Assemble(source)).text(),
              HasSubstr("call noreturn helper \"_Unwind_Resume\"(i64 0)"));
  EXPECT_THAT(TestModule(Assemble(source), "armv7-linux-gnueabihf").text(),
              HasSubstr("call noreturn helper \"__cxa_end_cleanup\"()"));
}

TEST(ExceptionsTest, RefusesEdgesThatDoNotSuitTheirTargets) {
  const auto refusal = [](const std::string& body) {
    return TestModule(OutputOf("llvm-as-19 -disable-verify", Opening() + body)).error();
  };
  EXPECT_THAT(refusal("invoke i32 @g() to label %b unwind label %b\n b: ret i32 0 }"),
              HasSubstr("an invoke unwinds to no landingpad"));
  EXPECT_THAT(refusal("br label %b\n b: landingpad {i8*, i32} cleanup\n ret i32 0 }"),
              HasSubstr("a landingpad is reached without unwinding"));
  EXPECT_THAT(refusal("landingpad {i8*, i32} cleanup\n ret i32 0 }"),
              HasSubstr("a landingpad is reached without unwinding"));
}

}  // namespace
}  // namespace floe
