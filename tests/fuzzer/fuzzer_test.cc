#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <set>
#include <string>

#include "src/support/strings.h"
#include "tests/support/shell.h"
#include "tools/fuzzer/mutator.h"
#include "tools/fuzzer/records.h"
#include "tools/fuzzer/targets.h"

namespace floe::fuzzer {
namespace {

using testing::HasSubstr;

constexpr char kModule[] = R"(@v = global [2 x i8] c"ab"
                              define i32 @f(i32 %x) {
                                %y = mul i32 %x, 1234567
                                ret i32 %y
                              })";

std::string Assemble(std::string_view llvm_ir) {
  Save("input.ll", llvm_ir);
  return Shell("llvm-as-19 --disable-verify input.ll -o -");
}

absl::Status Try(std::string_view target, std::string_view input) {
  return FindTarget(target)->run(input);
}

// Each lies in the folder of the target that found it. LLVM's text is tried with 16 choices of
// flags: both levels and both targets, with each of their processors.
TEST(RegressionTest, NoFindingComesBack) {
  int count = 0;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator("tests/fuzzer/regressions")) {
    if (entry.is_directory()) continue;
    SCOPED_TRACE(entry.path());
    std::ifstream file(entry.path(), std::ios::binary);
    const std::string input(std::istreambuf_iterator<char>(file), {});
    const Target& target = *FindTarget(entry.path().parent_path().filename().string());
    const bool is_text = entry.path().extension() == ".ll";
    const std::string bitcode = is_text ? Assemble(input) : "";
    for (int choices = 0; choices < (is_text ? 16 : 1); ++choices) {
      const absl::Status status = target.run(is_text ? WithChoices(bitcode, choices) : input);
      EXPECT_FALSE(IsFinding(status)) << status;
    }
    ++count;
  }
  EXPECT_GT(count, 0);
}

TEST(TargetTest, EachTakesGoodInputAndRefusesBad) {
  const std::string bitcode = Assemble(kModule);
  for (const char* target : {"bitcode", "sandbox", "jit"}) {
    EXPECT_EQ(Try(target, bitcode), absl::OkStatus()) << target;
    EXPECT_THAT(Try(target, bitcode.substr(0, 99)).ToString(), HasSubstr("cut off")) << target;
  }
  EXPECT_EQ(Try("text", "function @f() {\n return\n}"), absl::OkStatus());
  EXPECT_THAT(Try("text", "function @f() {\n}").ToString(), HasSubstr("INVALID_ARGUMENT"));
  EXPECT_EQ(Try("assembly", "\1i`in`=r,0,i`addl $2, $0"), absl::OkStatus());
  EXPECT_EQ(Try("assembly", "\2ii`ip`=r,=r,r,*m`mov $0, $2; ldr $1, $3"), absl::OkStatus());
  EXPECT_THAT(Try("assembly", "\1```frob").ToString(), HasSubstr("'frob' is no instruction"));
}

TEST(RecordsTest, EncodingWhatWasDecodedKeepsTheModule) {
  Save("again.bc", Encode(Decode(Assemble(kModule)).value()));
  EXPECT_THAT(Shell("llvm-bcanalyzer-19 -dump again.bc"), HasSubstr("op0=2469134"));
  EXPECT_EQ(Try("bitcode", Shell("cat again.bc")), absl::OkStatus());
}

TEST(RecordsTest, MetadataKeepsItsStrings) {
  const std::string bitcode = Assemble(R"(!llvm.module.flags = !{!0}
                                          !0 = !{i32 1, !"kcfi", i32 1})");
  EXPECT_THAT(Try("bitcode", Encode(Decode(bitcode).value())).ToString(), HasSubstr("kcfi"));
}

TEST(MutatorTest, MutantsDifferAndManyStillCompile) {
  const std::string bitcode = Assemble(kModule);
  std::set<std::string> compiled;
  for (uint32_t seed = 0; seed < 300; ++seed) {
    std::string mutant = bitcode;
    MutateBitcode(mutant, seed, [](std::string& bytes) { bytes.resize(bytes.size() / 2); });
    const absl::Status status = Try("bitcode", mutant);
    EXPECT_FALSE(IsFinding(status)) << seed << ": " << status;
    if (status.ok()) compiled.insert(mutant);
  }
  EXPECT_GT(compiled.size(), 30);
}

// A global whose type is !10.
absl::Status TryWithType(std::string_view nodes) {
  return Try("bitcode", Assemble(Concat(R"(
    @v = global i32 0, !dbg !4
    !llvm.dbg.cu = !{!0}
    !llvm.module.flags = !{!2}
    !0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug,
                                 globals: !{!4})
    !1 = !DIFile(filename: "a.c", directory: "/")
    !2 = !{i32 2, !"Debug Info Version", i32 3}
    !3 = distinct !DIGlobalVariable(name: "v", scope: !0, type: !10, isDefinition: true)
    !4 = !DIGlobalVariableExpression(var: !3, expr: !DIExpression(DW_OP_constu, 1,
                                                                  DW_OP_stack_value))
  )",
                                        nodes)));
}

TEST(DebugMetadataTest, AScopeWithinItselfIsRefused) {
  EXPECT_THAT(TryWithType(R"(
    !10 = distinct !DICompositeType(tag: DW_TAG_structure_type, scope: !11)
    !11 = distinct !DINamespace(name: "n", scope: !10))")
                  .ToString(),
              HasSubstr("within itself"));
}

TEST(DebugMetadataTest, ATypeMayBeDerivedFromItself) {
  EXPECT_EQ(TryWithType("!10 = distinct !DIDerivedType(tag: DW_TAG_typedef, baseType: !10)"),
            absl::OkStatus());
}

TEST(DebugMetadataTest, AnEndlessDescriptionIsRefused) {
  EXPECT_THAT(
      TryWithType("!10 = distinct !DICompositeType(tag: DW_TAG_variant_part, elements: !{!10})")
          .ToString(),
      HasSubstr("out of all proportion"));
}

TEST(DebugMetadataTest, LongChainsOfScopesAndTypesAreDescribed) {
  constexpr int kEnd = 20000;
  std::string nodes = Concat("!", kEnd, " = !DIBasicType(name: \"int\")\n");
  for (int i = kEnd - 1; i >= 10; --i) {
    AppendTo(nodes, "!", i, " = distinct !DIDerivedType(tag: DW_TAG_typedef, scope: !", i + 1,
             ", baseType: !", i + 1, ")\n");
  }
  EXPECT_EQ(TryWithType(nodes), absl::OkStatus());
}

TEST(DebugMetadataTest, MutantsAreCompiledOrRefused) {
  Save("input.cc", R"(
    namespace n { enum E { kA }; template <int N> struct S { E e : 2; static int s; int a[N]; }; }
    static int Inner(n::S<2>& s, int i) { int j = s.a[i]; return j * s.e; }
    thread_local n::S<2> t;
    int Outer(int i, ...) { for (int k = 0; k < i; ++k) i ^= Inner(t, k); return i; })");
  const std::string bitcode = Shell("clang-19 -O1 -g -emit-llvm -c input.cc -o -");
  int compiled = 0;
  for (uint32_t seed = 0; seed < 256; ++seed) {
    std::string mutant = WithChoices(bitcode, seed);
    MutateBitcode(mutant, seed, [](std::string&) {});
    const absl::Status status = Try(seed % 3 == 0 ? "optimizer" : "bitcode", mutant);
    EXPECT_FALSE(IsFinding(status)) << seed << ": " << status;
    compiled += status.ok() ? 1 : 0;
  }
  EXPECT_GT(compiled, 64);
}

}  // namespace
}  // namespace floe::fuzzer
