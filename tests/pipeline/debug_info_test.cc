// What a compiled function says of its lines and variables. The cross-tests' `debug` suite has the
// debugger's view, and random programs.

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "src/code/function_debug_info.h"
#include "src/input/module_file.h"
#include "src/ir/debug_metadata.h"
#include "src/ir/dwarf.h"
#include "src/machine/debug/describer.h"
#include "src/pipeline/compiler.h"
#include "src/pipeline/inspector.h"
#include "src/pipeline/module_optimizer.h"
#include "src/pipeline/targets.h"
#include "tests/support/shell.h"

namespace floe {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr std::string_view kX86 = "x86_64-linux-gnu";
constexpr std::string_view kArm = "armv7-linux-gnueabihf";
constexpr uint8_t kRax = DW_OP_reg0;
constexpr uint8_t kRsi = DW_OP_reg0 + 4;
constexpr uint8_t kRdi = DW_OP_reg0 + 5;

// @f has the variables X, an int, and W, of 64 bits. It may call @g, whose variable is Y.
constexpr std::string_view kMetadata = R"(
declare void @call(ptr)
declare void @stop() noreturn
@v = global i32 0
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug)
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !DIFile(filename: "f.c", directory: "")
!3 = distinct !DISubprogram(name: "f", unit: !0, spFlags: DISPFlagDefinition)
!4 = distinct !DISubprogram(name: "g", unit: !0, spFlags: DISPFlagDefinition)
!5 = !DIBasicType(size: 32, encoding: DW_ATE_signed)
!6 = !DIBasicType(size: 64, encoding: DW_ATE_signed)
!7 = !DILocalVariable(name: "X", scope: !3, type: !5)
!8 = !DILocalVariable(name: "W", scope: !3, type: !6)
!9 = !DILocalVariable(name: "Y", scope: !4, type: !5)
)";

// In the text, "; 7" gives an instruction its line, and "X = i32 %a" or "X in ptr %p" is a record
// of a variable, which an expression in braces may follow.
std::string Expand(std::string_view text) {
  std::string result;
  std::string scope;
  for (const absl::string_view piece : absl::StrSplit(std::string(text), '\n')) {
    std::string line(piece);
    line.erase(0, line.find_first_not_of(' '));
    if (line.starts_with("define")) {
      scope = line.find("@g") != std::string::npos ? "!4" : "!3";
      line.insert(line.size() - 1, Concat("!dbg ", scope));
    } else if (const size_t at = line.find(" ; "); at != std::string::npos) {
      line = Concat(line.substr(0, at), ", !dbg !DILocation(line: ", line.substr(at + 3),
                    ", scope: ", scope, ")");
    } else if (const size_t which = std::string_view("XWY").find(line[0]); which < 3) {
      const size_t value = line.find(' ', 2);
      const size_t brace = std::min(line.find('{'), line.size());
      line = Concat(line[2] == '=' ? "#dbg_value(" : "#dbg_declare(",
                    line.substr(value, brace - value), ", !", 7 + which, ", !DIExpression(",
                    absl::StrReplaceAll(line.substr(brace), {{"{", ""}, {"}", ""}}),
                    "), !DILocation(scope: ", scope, "))");
    }
    AppendTo(result, line, "\n");
  }
  return Concat(result, kMetadata);
}

class Described {
 public:
  explicit Described(std::string_view text, std::string_view triple = kX86,
                     OptimizerUse optimizer = OptimizerUse::kNever, bool optimize = true) {
    Save("described.ll", Expand(text));
    bytes_ = Shell("llvm-as-19 described.ll -o -");
    file_ = OpenModule(bytes_, {triple, {}, true, optimizer, &bitcode::kDebugReader}).value();
    CompileOptions options;
    options.optimize = optimize;
    options.new_describer = Describer::New;
    options.inspector = &kInspector;
    options.verify = true;
    Compiler compiler(*FindTarget(triple).value(), {.optimize = optimize}, options);
    Timings timings;
    const std::unique_ptr<ModuleSource> optimized =
        OptimizeModule(*file_, compiler, timings).value();
    for (const GlobalId id : file_->module().globals.ids()) {
      if (file_->module().globals[id].name != "f") continue;
      const ModuleSource& source = optimized != nullptr ? *optimized : *file_;
      EXPECT_EQ(compiler.Compile(source, {&id, 1}, compiled_, timings), absl::OkStatus());
    }
  }

  const FunctionCode& code() const { return compiled_.functions.front(); }
  const FunctionDebugInfo& debug() const { return *code().debug; }

  std::vector<uint32_t> Statements() const {
    std::vector<uint32_t> lines;
    for (const LineRow& row : debug().rows) {
      if (row.is_statement) lines.push_back(debug()[row.location].line);
    }
    return lines;
  }
  const LineRow& Row(uint32_t line) const {
    for (const LineRow& row : debug().rows) {
      if (debug()[row.location].line == line) return row;
    }
    ADD_FAILURE() << "no row for line " << line;
    return debug().rows.front();
  }
  uint32_t OffsetOf(uint32_t line) const { return debug().offsets[Row(line).label]; }

  std::vector<uint8_t> AtOffset(std::string_view name, uint32_t offset) const {
    const DebugMetadata& metadata = *file_->module().debug;
    for (const VariableLocations& variable : debug().variables) {
      if (metadata.Text(metadata.Get<DiVariable>(variable.variable).name) != name) continue;
      for (const auto& [begin, end, description] : variable.ranges) {
        if (debug().OffsetOf(begin) <= offset && offset < debug().OffsetOf(end))
          return {description.begin(), description.end()};
      }
    }
    return {};
  }
  std::vector<uint8_t> At(std::string_view name, uint32_t line) const {
    return AtOffset(name, OffsetOf(line));
  }

 private:
  std::string bytes_;
  std::unique_ptr<ModuleFile> file_;
  CompiledModule compiled_;
};

auto IsConstant(uint8_t number) { return ElementsAre(DW_OP_lit0 + number, DW_OP_stack_value); }

TEST(DebugInfoTest, AtO0TheProloguePassesOverParametersAndEveryVariableHasOnePlace) {
  const Described f(R"(define void @f(i32 %a) {
    %x = alloca i32
    %unused = alloca i64
    store i32 %a, ptr %x
    X in ptr %x
    W in ptr %unused
    call void @call(ptr %x) ; 2
    ret void ; 3
  })",
                    kX86, OptimizerUse::kNever, /*optimize=*/false);
  EXPECT_THAT(f.Statements(), ElementsAre(2, 3));
  EXPECT_TRUE(f.Row(2).ends_prologue);
  EXPECT_EQ(f.debug().offsets.back(), f.code().code.bytes.size());
  ASSERT_EQ(f.debug().variables.size(), 2);
  for (const VariableLocations& variable : f.debug().variables) EXPECT_TRUE(variable.is_fixed);
  EXPECT_THAT(f.At("X", 2), ElementsAre(DW_OP_fbreg, 0));
  EXPECT_THAT(f.At("W", 2), ElementsAre(DW_OP_fbreg, 8));
}

TEST(DebugInfoTest, ARegisterThatACallClobbersIsGivenUpWhereTheCalleesCallerIsLookedUp) {
  const Described f(R"(define void @f(ptr %p, i32 %unused) {
    X = i32 %unused
    call void @call(ptr %p) ; 1
    store volatile i32 0, ptr @v ; 2
    ret void ; 3
  })");
  EXPECT_THAT(f.At("X", 1), ElementsAre(kRsi));
  EXPECT_THAT(f.AtOffset("X", f.OffsetOf(2) - 1), IsEmpty());
}

TEST(DebugInfoTest, AnAssignmentOutlivesItsEmptyBlock) {
  const Described f(R"(define void @f(i1 %c) {
    X = i32 1
    store volatile i32 0, ptr @v ; 1
    br i1 %c, label %empty, label %join ; 2
  empty:
    X = i32 2
    br label %join ; 3
  join:
    store volatile i32 1, ptr @v ; 4
    ret void ; 5
  })");
  EXPECT_THAT(f.At("X", 1), IsConstant(1));
  EXPECT_THAT(f.At("X", 4), IsEmpty());
}

TEST(DebugInfoTest, AssignmentsThatMeetFindTheirPhi) {
  const Described f(R"(define i32 @f(i1 %c, i32 %a) {
  entry:
    X = i32 7
    br i1 %c, label %arm, label %join ; 1
  arm:
    %b = load volatile i32, ptr @v ; 2
    X = i32 %b
    br label %join ; 3
  join:
    %phi = phi i32 [7, %entry], [%b, %arm]
    store volatile i32 %a, ptr @v ; 4
    ret i32 %phi ; 5
  })");
  EXPECT_THAT(f.At("X", 5), ElementsAre(kRax));
}

TEST(DebugInfoTest, AnOperationThatSeesUpperBitsExtendsFirst) {
  const Described f(R"(define void @f(i32 %a) {
    X = i32 %a {DW_OP_constu, 3, DW_OP_shra, DW_OP_stack_value}
    store volatile i32 %a, ptr @v ; 1
    ret void ; 2
  })");
  EXPECT_THAT(f.At("X", 1),
              ElementsAre(DW_OP_breg0 + 5, 0, DW_OP_consts, 32, DW_OP_shl, DW_OP_consts, 32,
                          DW_OP_shra, DW_OP_lit0 + 3, DW_OP_shra, DW_OP_stack_value));
}

TEST(DebugInfoTest, AListOfValuesMakesOneExpression) {
  const Described f(R"(define void @f(i64 %a, i64 %b) {
    W = !DIArgList(i64 %a, i64 %b) {DW_OP_LLVM_arg, 1, DW_OP_LLVM_arg, 0, DW_OP_minus, DW_OP_stack_value}
    store volatile i32 0, ptr @v ; 1
    ret void ; 2
  })");
  EXPECT_THAT(f.At("W", 1),
              ElementsAre(DW_OP_breg0 + 4, 0, DW_OP_breg0 + 5, 0, DW_OP_minus, DW_OP_stack_value));
}

TEST(DebugInfoTest, AFragmentReplacesOnlyItsOwnBits) {
  const Described f(R"(define void @f(i32 %a) {
    W = i64 4
    W = i32 %a {DW_OP_LLVM_fragment, 32, 32}
    store volatile i32 %a, ptr @v ; 1
    W = i32 poison {DW_OP_LLVM_fragment, 0, 32}
    ret void ; 2
  })");
  EXPECT_THAT(f.At("W", 1),
              ElementsAre(DW_OP_lit0 + 4, DW_OP_stack_value, DW_OP_piece, 4, kRdi, DW_OP_piece, 4));
  EXPECT_THAT(f.At("W", 2), ElementsAre(DW_OP_piece, 4, kRdi, DW_OP_piece, 4));
}

TEST(DebugInfoTest, AWideValueIsInPiecesOnArm) {
  const Described f(R"(define i64 @f(i64 %a) {
    W = i64 %a
    ret i64 %a ; 1
  })",
                    kArm);
  EXPECT_THAT(f.At("W", 1),
              ElementsAre(DW_OP_reg0, DW_OP_piece, 4, DW_OP_reg0 + 1, DW_OP_piece, 4));
}

TEST(DebugInfoTest, AVariableGivesUpASharedSlotWhenItsLifeEnds) {
  const Described f(R"(define void @f() {
    %x = alloca i32
    %w = alloca i64
    X in ptr %x
    W in ptr %w
    call void @llvm.lifetime.start.p0(i64 4, ptr %x)
    call void @call(ptr %x) ; 1
    call void @llvm.lifetime.end.p0(i64 4, ptr %x)
    call void @llvm.lifetime.start.p0(i64 8, ptr %w)
    call void @call(ptr %w) ; 2
    ret void ; 3
  })");
  EXPECT_THAT(f.At("X", 1), Not(IsEmpty()));
  EXPECT_EQ(f.At("W", 2), f.At("X", 1));
  EXPECT_THAT(f.At("X", 2), IsEmpty());
}

TEST(DebugInfoTest, MergedDeadEndsBelongToNeitherLine) {
  const Described f(R"(define void @f(i1 %c) {
    br i1 %c, label %one, label %two ; 1
  one:
    X = i32 1
    call void @stop() ; 2
    unreachable
  two:
    X = i32 2
    call void @stop() ; 3
    unreachable
  })");
  EXPECT_THAT(f.Statements(), ElementsAre(1));
  EXPECT_THAT(f.At("X", 0), IsEmpty());
}

TEST(DebugInfoTest, EachInlinedCallHasItsOwnSiteAndItsOwnVariables) {
  const Described f(R"(define internal void @g(i32 %a) {
    %y = alloca i32
    store i32 %a, ptr %y
    Y in ptr %y
    store volatile i32 0, ptr @v ; 10
    ret void ; 11
  }
  define void @f() {
    call void @g(i32 5) ; 1
    call void @g(i32 6) ; 2
    ret void ; 3
  })",
                    kX86, OptimizerUse::kAlways);
  ASSERT_THAT(f.Statements(), ElementsAre(10, 10, 3));
  ASSERT_EQ(f.debug().variables.size(), 2);
  for (const uint32_t i : {0, 1}) {
    const LocationId site = f.debug()[f.debug().rows[i].location].inlined_at;
    EXPECT_EQ(f.debug()[site].line, 1 + i);
    EXPECT_EQ(f.debug().variables[i].inlined_at, site);
    EXPECT_THAT(f.AtOffset("Y", f.debug().offsets[f.debug().rows[i].label]), IsConstant(5 + i));
  }
}

TEST(DebugInfoTest, AFunctionLosesItsLinesIfItSharesALongChainOfInlinedCalls) {
  const auto has_lines = [](int length) {
    std::string text = "!10 = !DILocation(scope: !3)\n";
    for (int i = 10; i < 10 + length; ++i)
      AppendTo(text, "!", i + 1, " = !DILocation(scope: !3, inlinedAt: !", i, ")\n");
    AppendTo(text, "!chain = !{!", 10 + length, "}\n");
    AppendTo(text, "define void @f() {\n ret void, !dbg !", 10 + length, "\n}");
    return Described(text).code().debug != nullptr;
  };
  EXPECT_TRUE(has_lines(50));
  EXPECT_FALSE(has_lines(1000));
}

TEST(DebugInfoTest, AnOverlongExpressionEndsTheValueBeforeIt) {
  std::string operations;
  for (int i = 0; i < 200; ++i) operations += "DW_OP_not, ";
  const Described f(Concat(R"(define void @f(i32 %a) {
    X = i32 %a
    store volatile i32 0, ptr @v ; 1
    X = i32 %a {)",
                           operations, R"(DW_OP_stack_value}
    store volatile i32 %a, ptr @v ; 2
    ret void ; 3
  })"));
  EXPECT_THAT(f.At("X", 1), ElementsAre(kRdi));
  EXPECT_THAT(f.At("X", 2), IsEmpty());
}

TEST(DebugInfoTest, AVariableFollowsItsPiecesOutOfMemory) {
  const Described f(R"(define void @f(i32 %a) {
    %w = alloca i64
    W in ptr %w
    store i32 %a, ptr %w ; 1
    %high = getelementptr i32, ptr %w, i64 1 ; 2
    store i32 9, ptr %high ; 2
    store volatile i32 %a, ptr @v ; 3
    ret void ; 4
  })",
                    kX86, OptimizerUse::kAlways);
  EXPECT_THAT(f.At("W", 3),
              ElementsAre(kRdi, DW_OP_piece, 4, DW_OP_lit0 + 9, DW_OP_stack_value, DW_OP_piece, 4));
}

// The phi is then left with one argument, and folds to that.
TEST(DebugInfoTest, AValueThatAThreadedJumpPassesByIsGivenUp) {
  const Described f(R"(define void @f(i1 %c, i32 %a) {
  entry:
    br i1 %c, label %arm, label %test ; 1
  arm:
    store volatile i32 1, ptr @v ; 2
    br label %test ; 2
  test:
    %phi = phi i32 [3, %entry], [%a, %arm]
    X = i32 %phi
    %is_set = icmp ne i32 %phi, 0 ; 3
    br i1 %is_set, label %then, label %end ; 3
  then:
    store volatile i32 2, ptr @v ; 4
    br label %end ; 4
  end:
    ret void ; 5
  })",
                    kX86, OptimizerUse::kAlways);
  EXPECT_THAT(f.At("X", 4), IsEmpty());
}

TEST(DebugInfoTest, AVariableInItsCallersMemoryIsGivenUpIfAStoreToItIsRemoved) {
  constexpr std::string_view kText = R"(define void @f(ptr byval(i64) %w) {
    W in ptr %w
    store i64 1, ptr %w ; 1
    store i32 0, ptr @v ; 2
    store i64 2, ptr %w ; 3
    call void @call(ptr %w) ; 4
    ret void ; 5
  })";
  EXPECT_THAT(Described(kText).At("W", 2), Not(IsEmpty()));
  EXPECT_THAT(Described(kText, kX86, OptimizerUse::kAlways).At("W", 2), IsEmpty());
}

TEST(DebugInfoTest, AVariableIsGivenUpIfItsCopyTakesItsSlot) {
  constexpr std::string_view kText = R"(define void @f(i64 %i) {
    %w = alloca [40 x i64]
    %copy = alloca [40 x i64]
    W in ptr %w
    %first = getelementptr i64, ptr %w, i64 %i ; 1
    store i64 1, ptr %first ; 1
    call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %w, i64 320, i1 false) ; 2
    store i64 2, ptr %copy ; 3
    %second = getelementptr i32, ptr %copy, i64 %i ; 4
    %half = load i32, ptr %second ; 4
    store volatile i32 %half, ptr @v ; 5
    ret void ; 6
  })";
  EXPECT_THAT(Described(kText).At("W", 5), Not(IsEmpty()));
  EXPECT_THAT(Described(kText, kX86, OptimizerUse::kAlways).At("W", 5), IsEmpty());
}

TEST(DebugInfoTest, ACounterIsKnownInItsRotatedLoop) {
  const Described f(R"(define void @f(i32 %n) {
    %i = alloca i32
    X in ptr %i
    store i32 0, ptr %i ; 1
    br label %test ; 1
  test:
    %old = load i32, ptr %i ; 2
    %more = icmp ult i32 %old, %n ; 2
    br i1 %more, label %body, label %end ; 2
  body:
    store volatile i32 %old, ptr @v ; 3
    %new = add i32 %old, 1 ; 4
    store i32 %new, ptr %i ; 4
    br label %test ; 4
  end:
    ret void ; 5
  })",
                    kX86, OptimizerUse::kAlways);
  EXPECT_THAT(f.At("X", 3), ElementsAre(kRax));
}

}  // namespace
}  // namespace floe
