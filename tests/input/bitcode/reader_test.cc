#include <gmock/gmock.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "tests/input/bitcode/test_module.h"

namespace floe {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

constexpr char kSmall[] = "define i32 @f() { ret i32 7 }";

std::string ErrorFor(const std::string& file) { return TestModule(file).error(); }

TEST(ProducerTest, EveryVersionLevelAndTargetReadsAndVerifies) {
  for (const std::string compiler : {"clang-14", "clang-19", "clang-22"}) {
    for (const char* flags :
         {" -O0 -g", " -O2 -flto=thin", " -Os --target=armv7-linux-gnueabihf"}) {
      SCOPED_TRACE(compiler + flags);
      const TestModule module(CompileSample(compiler + flags));
      EXPECT_THAT(module.text(), HasSubstr("function @mix"));
    }
  }
}

TEST(ProducerTest, DebugInformationChangesNothing) {
  for (const std::string compiler : {"clang-14 -O1", "clang-22 -O1"}) {
    const TestModule plain(CompileSample(compiler));
    EXPECT_THAT(plain.text(), HasSubstr("weight 2000"));
    EXPECT_EQ(TestModule(CompileSample(compiler + " -g")).text(), plain.text());
  }
}

TEST(FileTest, AWrapperAndPaddingAreAccepted) {
  const std::string bitcode = Assemble(kSmall);
  const uint32_t header[] = {0x0B17C0DE, 0, 20, static_cast<uint32_t>(bitcode.size()), 0};
  const std::string wrapper(reinterpret_cast<const char*>(header), sizeof header);
  for (const std::string& file :
       {wrapper + bitcode + "rest", bitcode + std::string(13, '\0'), bitcode + "\n"}) {
    EXPECT_THAT(TestModule(file).text(), HasSubstr("return 7"));
  }
}

TEST(FileTest, OtherKindsOfFileAreNamed) {
  EXPECT_THAT(ErrorFor(""), StartsWith("the file is empty"));
  EXPECT_THAT(ErrorFor(kSmall), StartsWith("this is textual IR"));
  EXPECT_THAT(ErrorFor(std::string("\xEF\xBB\xBF") + kSmall + "\r\n"),
              StartsWith("this is textual IR"));
  EXPECT_THAT(ErrorFor(OutputOf("iconv -t UTF-16", kSmall)), StartsWith("this is UTF-16 text"));
  EXPECT_THAT(ErrorFor(OutputOf("gzip", Assemble(kSmall))), HasSubstr("gunzip"));
  EXPECT_THAT(ErrorFor("int main() {}\n"), HasSubstr("compile source code"));
  EXPECT_THAT(ErrorFor(OutputOf("llc-19 -filetype=obj", kSmall)), StartsWith("this is an ELF"));
  EXPECT_THAT(ErrorFor("!<arch>\n"), StartsWith("this is an archive"));
  EXPECT_THAT(ErrorFor(std::string(9, '\0')), StartsWith("this is not LLVM bitcode"));
}

TEST(FileTest, AThinLtoIndexIsNamed) {
  const std::string module = CompileSample("clang-19 -O1 -flto=thin");
  const std::string combine = "llvm-lto-19 -thinlto-action=thinlink input -o index && cat index";
  EXPECT_THAT(ErrorFor(OutputOf("(" + combine + ")", module)),
              StartsWith("this is a ThinLTO index"));
  CompileSample("clang-19 -O1 -flto=thin -fthin-link-bitcode=summary");
  EXPECT_THAT(ErrorFor(OutputOf("cat summary")), StartsWith("this is a ThinLTO index"));
}

TEST(FileTest, SeveralModulesAreRefused) {
  const std::string bitcode = Assemble(kSmall);
  EXPECT_THAT(ErrorFor(bitcode + bitcode), HasSubstr("several modules"));
  EXPECT_THAT(ErrorFor(bitcode + bitcode.substr(4)), HasSubstr("several modules"));
}

TEST(FileTest, OldBitcodeIsRefusedByVersion) {
  // The producer's name is in these bytes, and one flipped bit turns "LLVM14" into "LLVM04".
  const std::string bitcode = Assemble(kSmall, 14);
  std::vector<std::string> errors;
  for (size_t bit = 12 * 8; bit < 28 * 8; ++bit) {
    std::string changed = bitcode;
    changed[bit / 8] ^= 1 << bit % 8;
    errors.push_back(ErrorFor(changed));
  }
  EXPECT_THAT(errors, testing::Contains(
                          "unsupported bitcode from LLVM 4; rebuild it with LLVM 14 or later"));
}

TEST(DamageTest, AFileCutAnywhereIsSaidToBeCutOff) {
  const std::string bitcode = Assemble(kSmall);
  for (size_t size = 1; size < bitcode.size(); ++size) {
    EXPECT_THAT(ErrorFor(bitcode.substr(0, size)), HasSubstr("cut off")) << size;
  }
}

TEST(DamageTest, FlippedBitsCostOneLineAtMost) {
  const std::string bitcode = CompileSample("clang-19 -O2");
  std::mt19937 random(1);
  int num_refused = 0;
  for (int i = 0; i < 3000; ++i) {
    std::string damaged = bitcode;
    damaged[random() % damaged.size()] ^= 1 << random() % 8;
    const std::string error = ErrorFor(damaged);
    EXPECT_EQ(std::ranges::count(error, '\n'), 0) << error;
    num_refused += error.empty() ? 0 : 1;
  }
  EXPECT_GT(num_refused, 0);
}

}  // namespace
}  // namespace floe
