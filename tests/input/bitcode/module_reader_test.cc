#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

#include "tests/input/bitcode/test_module.h"

namespace floe {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;

constexpr GlobalId kNone = kNo<GlobalId>;

template <typename T>
std::vector<T> ToVector(std::span<const T> items) {
  return {items.begin(), items.end()};
}

TEST(GlobalTest, KeepsWhatTheLinkerNeeds) {
  const TestModule m(Assemble(R"(
    $group = comdat any
    @"\01raw" = linkonce_odr hidden unnamed_addr constant i8 1, section "mine", comdat($group)
    @shared = common global i32 0
    @local = internal thread_local(initialexec) global i32 0
    @maybe = extern_weak hidden global i32
    @elsewhere = available_externally global i32 5
    @llvm.used = appending global [1 x ptr] [ptr @local], section "llvm.metadata")"));
  EXPECT_EQ(m["raw"].linkage, Linkage::kWeak);
  EXPECT_EQ(m["raw"].visibility, Visibility::kHidden);
  EXPECT_EQ(m["raw"].section, "mine");
  EXPECT_EQ(m.module().comdats[m["raw"].comdat].name, "group");
  EXPECT_TRUE(m["raw"].is_constant && m["raw"].is_unnamed_addr && m["raw"].is_dso_local);
  EXPECT_EQ(m["shared"].linkage, Linkage::kCommon);
  EXPECT_FALSE(m["shared"].is_dso_local);
  EXPECT_EQ(m["local"].tls, TlsModel::kInitialExec);
  EXPECT_TRUE(m["local"].is_dso_local);
  EXPECT_FALSE(m["maybe"].is_defined || m["maybe"].is_dso_local);
  EXPECT_FALSE(m["elsewhere"].is_defined);
  EXPECT_EQ(m.id("llvm.used"), kNone);
  EXPECT_TRUE(m["local"].is_retained);
  EXPECT_FALSE(m["shared"].is_retained);
}

TEST(GlobalTest, OnlyAPieLevelPromisesAnExecutable) {
  const auto is_for_executable = [](const std::string& flag, int version) {
    const std::string source = "@x = thread_local global i32 0\n!llvm.module.flags = !{!0}\n";
    return TestModule(Assemble(source + "!0 = !{i32 7, " + flag + "}", version))
        .module()
        .is_for_executable;
  };
  for (const int version : {14, 22}) {
    EXPECT_TRUE(is_for_executable(R"(!"PIE Level", i32 2)", version));
    EXPECT_FALSE(is_for_executable(R"(!"PIE Level", i32 0)", version));
    EXPECT_FALSE(is_for_executable(R"(!"PIC Level", i32 2)", version));
  }
}

TEST(GlobalTest, AlignsAVariableAsLlcDoes) {
  const TestModule m(Assemble(R"(@small = global i16 0
                                 @pair = global {i8, i8} zeroinitializer
                                 @large = global [17 x i8] zeroinitializer
                                 @raised = global i64 0, align 1
                                 @exact = global i64 0, section "s", align 1)"));
  EXPECT_EQ(m["small"].align_log2, 1);
  EXPECT_EQ(m["pair"].align_log2, 3);
  EXPECT_EQ(m["large"].align_log2, 4);
  EXPECT_EQ(m["raised"].align_log2, 3);
  EXPECT_EQ(m["exact"].align_log2, 0);
}

TEST(GlobalTest, TheAbiIsTheChosenOneOrElseTheModules) {
  const std::string for_arm = Assemble("target triple = \"thumbv7-linux-gnueabihf\"");
  EXPECT_EQ(TestModule(for_arm).module().abi->name, "ARM32");
  EXPECT_EQ(TestModule(for_arm, "x86_64-linux").module().abi->name, "x86-64");
  EXPECT_EQ(TestModule(Assemble("")).module().abi->name, "x86-64");
}

TEST(GlobalTest, AnAtSignStartsACommentOnlyOnArm) {
  const std::string bitcode = Assemble("module asm \"@ a comment\"");
  EXPECT_EQ(TestModule(bitcode, "armv7-linux-gnueabihf").error(), "");
  EXPECT_THAT(TestModule(bitcode).error(), HasSubstr("module-level assembly"));
}

TEST(GlobalTest, TheLayoutComesFromTheModuleOrElseFromATriple) {
  const std::string variable = "@v = global {ptr, i8, i128} zeroinitializer";
  EXPECT_EQ(TestModule(Assemble(variable))["v"].size, 32);
  EXPECT_EQ(TestModule(Assemble(variable), "armv7-linux-gnueabihf")["v"].size, 24);
  EXPECT_EQ(TestModule(Assemble("target datalayout = \"p:32:32-i128:32\"" + variable))["v"].size,
            24);
  EXPECT_THAT(TestModule(Assemble("target datalayout = \"E\"")).error(), HasSubstr("big-endian"));
}

TEST(GlobalTest, AliasesNameTheirFinalTargetAndStructorsTheirFunction) {
  const TestModule m(Assemble(R"(
    @v = global [4 x i32] zeroinitializer
    @outer = alias i8, getelementptr (i8, ptr @inner, i64 1)
    @inner = alias i32, getelementptr (i32, ptr @v, i64 2)
    @chosen = ifunc void (), ptr @f
    @llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 7, ptr @f, ptr @v}]
    define ptr @f() "target-features"="+avx" { ret ptr null })"));
  EXPECT_EQ(m["outer"].target, m.id("v"));
  EXPECT_EQ(m["outer"].target_offset, 9);
  EXPECT_EQ(m["chosen"].kind, GlobalKind::kIfunc);
  EXPECT_EQ(m["chosen"].target, m.id("f"));
  EXPECT_THAT(m.module().constructors, ElementsAre(FieldsAre(m.id("f"), 7, m.id("v"))));
  EXPECT_EQ(m["f"].function->features, "+avx");
  EXPECT_GT(m.file().body_bytes(m.id("f")), 0);
}

TEST(InitializerTest, NumbersBecomeLittleEndianBytesWithoutTheFinalZeros) {
  const TestModule m(Assemble(R"(
    @mixed = global {i8, [2 x i16], [99 x i8]} {i8 -1, [2 x i16] [i16 258, i16 3], [99 x i8] undef}
    @text = constant [3 x i8] c"hi\00"
    @bits = global <10 x i1> <i1 1, i1 0, i1 1, i1 0, i1 0, i1 0, i1 0, i1 0, i1 0, i1 1>
    @wide = global i72 -2
    @short = global i72 5
    @x87 = global x86_fp80 0xK400182030405060708FF)"));
  EXPECT_THAT(ToVector(m["mixed"].contents), ElementsAre(255, 0, 2, 1, 3, 0));
  EXPECT_EQ(m["mixed"].size, 106);
  EXPECT_THAT(ToVector(m["text"].contents), ElementsAre('h', 'i', 0));
  EXPECT_THAT(ToVector(m["bits"].contents), ElementsAre(5, 2));
  EXPECT_THAT(ToVector(m["wide"].contents),
              ElementsAre(254, 255, 255, 255, 255, 255, 255, 255, 255));
  EXPECT_THAT(ToVector(m["short"].contents), ElementsAre(5, 0, 0, 0, 0, 0, 0, 0, 0));
  EXPECT_THAT(ToVector(m["x87"].contents), ElementsAre(255, 8, 7, 6, 5, 4, 3, 0x82, 1, 0x40));
}

TEST(InitializerTest, AddressesAndTheirDifferencesBecomeFixups) {
  const TestModule m(Assemble(R"(
    @a = external global [9 x i32]
    @t = global {ptr, i32} {
      ptr getelementptr (i32, ptr @a, i64 -2),
      i32 trunc (i64 sub (i64 ptrtoint (ptr @a to i64),
                          i64 ptrtoint (ptr getelementptr (i8, ptr @t, i64 8) to i64)) to i32)})"));
  EXPECT_THAT(ToVector(m["t"].fixups), ElementsAre(FieldsAre(0, -8, m.id("a"), kNone, 8),
                                                   FieldsAre(8, -8, m.id("a"), m.id("t"), 4)));
  EXPECT_EQ(
      TestModule(Assemble("@x = global i64 xor (i64 ptrtoint (ptr @x to i64), i64 4)")).error(),
      "unsupported constant expression, which no relocation can express, in x");
}

TEST(InitializerTest, ASumThatCouldCarryPastAnAddressIsRefused) {
  for (const char* text : {"@x = global i128 add (i128 ptrtoint (ptr @x to i128), i128 1)",
                           "@x = global i128 sub (i128 ptrtoint (ptr @x to i128), i128 1)"}) {
    EXPECT_EQ(TestModule(Assemble(text)).error(),
              "unsupported constant expression, which no relocation can express, in x");
  }
  EXPECT_EQ(TestModule(Assemble("@x = global i64 trunc (i128 add (i128 ptrtoint (ptr @x to i128), "
                                "i128 1) to i64)"))
                .error(),
            "");
}

// Sizes are left to the code generator by a front end that has no data layout. SIZE is 12.
TEST(InitializerTest, ExpressionsFoldToTheBytesThatLlcGives) {
  const std::pair<int, std::string> cases[] = {
      {22, "i64 xor (i64 SIZE, i64 -1)"},
      {22, "i128 sub (i128 5, i128 ptrtoint (i8* getelementptr (i8, i8* null, i32 12) to i128))"},
      {22, "double bitcast (i64 SIZE to double)"},
      {22, "<4 x i16> bitcast (i64 sub (i64 5, i64 SIZE) to <4 x i16>)"},
      {22, "i128 bitcast (<2 x i64> <i64 SIZE, i64 -2> to i128)"},
      {22, "<2 x i64> add (<2 x i64> <i64 SIZE, i64 1>, <2 x i64> <i64 2, i64 SIZE>)"},
      {19, "i64 mul (i64 SIZE, i64 5)"},
      {14, "i64 shl (i64 SIZE, i64 33)"},
      {14, "i64 lshr (i64 -1, i64 SIZE)"},
      {14, "i64 ashr (i64 -99999, i64 SIZE)"},
      {14, "i64 udiv (i64 -100, i64 SIZE)"},
      {14, "i64 sdiv (i64 -100, i64 SIZE)"},
      {14, "i64 urem (i64 -100, i64 SIZE)"},
      {14, "i64 srem (i64 -100, i64 SIZE)"},
      {14, "i64 or (i64 and (i64 SIZE, i64 6), i64 5)"},
      {14, "i64 sext (i8 trunc (i64 mul (i64 SIZE, i64 20) to i8) to i64)"},
      {14, "i64 zext (i8 trunc (i64 mul (i64 SIZE, i64 20) to i8) to i64)"},
      {14, "i8 select (i1 icmp ult (i64 SIZE, i64 -3), i8 1, i8 2)"},
      {14, "i8 select (i1 icmp slt (i64 SIZE, i64 -3), i8 1, i8 2)"},
      {14, "i8 extractelement (<2 x i8> <i8 3, i8 4>, i64 sub (i64 SIZE, i64 11))"},
  };
  for (auto [version, value] : cases) {
    SCOPED_TRACE(value);
    for (size_t at; (at = value.find("SIZE")) != std::string::npos;)
      value.replace(at, 4, "ptrtoint (i32* getelementptr (i32, i32* null, i32 3) to i64)");
    const std::string bitcode = Assemble("@x = global " + value + ", section \"s\"", version);
    const TestModule m(bitcode);
    ASSERT_EQ(m.error(), "");
    const std::string llc = "llc-" + std::to_string(version) + " -filetype=obj -o x.o";
    EXPECT_EQ(std::string(m["x"].contents.begin(), m["x"].contents.end()),
              OutputOf("(" + llc + " && objcopy -O binary -j s x.o && cat x.o)", bitcode));
  }
}

TEST(InitializerTest, AVectorOfAddressesIsFoldedALaneAtATime) {
  const TestModule m(Assemble(R"(
    @a = external global [9 x i32]
    @t = global <2 x ptr> getelementptr (i32, ptr @a, <2 x i64> <i64 1, i64 3>))"));
  EXPECT_THAT(ToVector(m["t"].fixups), ElementsAre(FieldsAre(0, 4, m.id("a"), kNone, 8),
                                                   FieldsAre(8, 12, m.id("a"), kNone, 8)));
}

TEST(InitializerTest, ABlockAddressIsALabelThatItsFunctionExports) {
  const TestModule m(Assemble(R"(@where = global ptr blockaddress(@f, %there)
                                 define void @f() {
                                   indirectbr ptr blockaddress(@f, %there), [label %there]
                                 there:
                                   ret void
                                 })"));
  const GlobalId label = m["where"].fixups[0].target;
  EXPECT_EQ(m.module().globals[label].kind, GlobalKind::kLabel);
  EXPECT_EQ(m.module().globals[label].target, m.id("f"));
  EXPECT_THAT(m.text(), HasSubstr("export &n1 as @" + std::to_string(IndexOf(label))));
  EXPECT_THAT(m.text(), HasSubstr("indirectjump &n1"));
}

TEST(LimitTest, DeepTypesAndHugeContentsAreRefused) {
  std::string type = "i8";
  for (int i = 0; i < 300; ++i) type.insert(0, "{").append("}");
  EXPECT_EQ(TestModule(Assemble("@v = external global " + type)).error(),
            "the nesting of types exceeds the limit of 256");
  EXPECT_THAT(TestModule(Assemble(R"(%T = type {[4000000000 x i8], i8}
                                     @v = global %T {[4000000000 x i8] zeroinitializer, i8 1})"))
                  .error(),
              HasSubstr("initialised data exceeds"));
}

}  // namespace
}  // namespace floe
