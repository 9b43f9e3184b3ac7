// Shows what each of a subtarget's choices does to the code of a C function.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <regex>
#include <string>
#include <vector>

#include "src/api/translate.h"
#include "src/machine/features.h"
#include "src/machine/subtarget.h"
#include "src/target/arm32/subtarget.h"
#include "src/target/x86_64/subtarget.h"
#include "tests/support/shell.h"

namespace floe {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view kR52 = "--target=armv8r-linux-gnueabihf -mcpu=cortex-r52 -marm";
constexpr std::string_view kX86 = "--target=x86_64-linux-gnu";

class Program {
 public:
  Program(std::string_view target, std::string_view source) {
    Save("program.c", source);
    bitcode_ = Shell(Concat("clang-19 -O2 -fno-vectorize -fno-slp-vectorize -fno-strict-aliasing ",
                            target, " -emit-llvm -c program.c -o -"));
  }

  std::string Assembly(const std::vector<std::string>& flags) const {
    Options options = {.flags = flags};
    options.flags.emplace_back("--verify");
    const absl::StatusOr<std::string> text = Translate(bitcode_, FileFormat::kAssembly, options);
    EXPECT_EQ(text.status(), absl::OkStatus());
    return text.value_or("");
  }
  // The mnemonics, each with a space after it.
  std::string operator()(std::string_view features, std::string_view cpu = "") const {
    const std::string text = Assembly({Concat("-mattr=", features), Concat("-mcpu=", cpu)});
    const std::regex mnemonic("\n\t([a-z][a-z0-9]*)");
    std::string words;
    for (std::sregex_iterator it(text.begin(), text.end(), mnemonic), end; it != end; ++it)
      AppendTo(words, it->str(1), " ");
    return words;
  }
  const std::string& bitcode() const { return bitcode_; }

 private:
  std::string bitcode_;
};

int Count(const std::string& text, std::string_view word) {
  int count = 0;
  for (size_t at = 0; (at = text.find(word, at)) != std::string::npos; ++at) ++count;
  return count;
}

// ----- Which subtarget -----

TEST(SubtargetTest, EachProcessorGetsItsModelOrTheNearest) {
  for (const char* cpu : {"cortex-r52", "cortex-a7", "cortex-a53"})
    EXPECT_EQ(arm32::MakeSubtarget(cpu, "").model->name, "cortex-r52");
  EXPECT_EQ(arm32::MakeSubtarget("cortex-a9", "").model->name, "cortex-a9");
  EXPECT_EQ(x86_64::MakeSubtarget("znver3", "").model->name, "znver3");
}

TEST(SubtargetTest, AProcessorWithNoModelKeepsItsFeaturesAndGetsTheGenericOne) {
  for (const auto& [cpu, features] : {std::pair("skylake", ""), std::pair("future", "+avx2")}) {
    const Subtarget subtarget = x86_64::MakeSubtarget(cpu, features);
    EXPECT_EQ(subtarget.model, x86_64::MakeSubtarget("", "").model);
    EXPECT_TRUE(x86_64::FeaturesOf(subtarget).has(x86_64::kAvx2));
  }
  const Subtarget a15 = arm32::MakeSubtarget("cortex-a15", "");
  EXPECT_EQ(a15.tuning, arm32::MakeSubtarget("", "").tuning);
  EXPECT_TRUE(arm32::FeaturesOf(a15).has(arm32::kDivide));
}

#ifdef __x86_64__
TEST(SubtargetTest, NativeHasTheFeaturesThatTheKernelLists) {
  using namespace x86_64;
  const std::string flags = Shell("grep -m1 ^flags /proc/cpuinfo | tr '\\n' ' '");
  const std::pair<const char*, Feature> names[] = {
      {"pni", kSse3},      {"ssse3", kSsse3}, {"sse4_1", kSse41}, {"sse4_2", kSse42},
      {"popcnt", kPopcnt}, {"abm", kLzcnt},   {"bmi1", kBmi},     {"bmi2", kBmi2},
      {"cx16", kCx16},     {"movbe", kMovbe}, {"avx", kAvx},      {"avx2", kAvx2},
      {"fma", kFma},       {"f16c", kF16c}};
  for (const auto& [name, feature] : names)
    EXPECT_EQ(FeaturesOf(MakeSubtarget("native", "")).has(feature), IsAmong(name, flags)) << name;
}
#endif

TEST(SubtargetTest, EachFunctionHasItsOwn) {
  const Program program(kX86, R"(
    #define COUNT(name, cpu) __attribute__((target("arch=" cpu))) \
      void name(long* p, long a) { p[0] = __builtin_popcountl(a); p[2] = a; }
    COUNT(intel, "haswell") COUNT(amd, "znver3") COUNT(intel_again, "haswell"))");
  EXPECT_EQ(program(""),
            "xorl popcntq movq movq ret popcntq movq movq ret xorl popcntq movq movq ret ");
}

// ----- When and where to schedule -----

constexpr std::string_view kTwoSquares = R"(
  void f(float* restrict out, const float* in) { out[0] = in[0] * in[0]; out[4] = in[4] * in[4]; })";
constexpr std::string_view kInTurn = "vldr vmul vstr vldr vmul vstr bx ";
constexpr std::string_view kOverlapped = "vldr vldr vmul vmul vstr vstr bx ";

TEST(ChoicesTest, EitherPhaseAloneOverlapsIndependentChains) {
  const Program program(kR52, kTwoSquares);
  EXPECT_EQ(program("-schedule-before,-schedule-after"), kInTurn);
  EXPECT_EQ(program("-schedule-after"), kOverlapped);
  EXPECT_EQ(program("-schedule-before"), kOverlapped);
}

TEST(ChoicesTest, OnlyANarrowCoreSchedulesAShortRegion) {
  const Program program(kR52, kTwoSquares);
  EXPECT_EQ(program("", "cortex-a15"), kInTurn);
  EXPECT_EQ(program("+schedule-everywhere", "cortex-a15"), kOverlapped);
  EXPECT_EQ(program("", "cortex-a9"), kOverlapped);
}

TEST(ChoicesTest, AWideCoreSchedulesALongRunOfFloatsToSpareSpills) {
  std::string loads, stores;
  for (int i = 0; i < 24; ++i) {
    AppendTo(loads, "double v", i, " = in[", i, "];");
    AppendTo(stores, "out[", i, "] = v", i, " * v", i, ";");
  }
  const Program program(kX86,
                        Concat("void f(double* restrict out, double* in) {", loads, stores, "}"));
  EXPECT_THAT(program.Assembly({"-mattr=-schedule-before"}), HasSubstr("%rsp"));
  EXPECT_THAT(program.Assembly({}), Not(HasSubstr("%rsp")));
}

TEST(ChoicesTest, HidingLatencyStopsShortOfASpill) {
  std::string body;
  for (int i = 0; i < 40; ++i)
    AppendTo(body, "out[", 2 * i, "] = in[", 2 * i, "] / in[", 2 * i + 1, "];");
  const Program program(kR52, Concat("void f(int* restrict out, int* in) {", body, "}"));
  EXPECT_NE(program(""), program("-schedule-before,-schedule-after"));
  EXPECT_THAT(program.Assembly({}), Not(HasSubstr("[sp, #")));
}

TEST(ChoicesTest, WithoutAliasAnalysisNoLoadPassesAStore) {
  EXPECT_EQ(Program(kR52, kTwoSquares)("-use-aa"), kInTurn);
}

TEST(ChoicesTest, RenamingFreesNoChainOrThoseOfTheCriticalPathOrAll) {
  // The divisions are the critical path.
  const Program program(kR52, R"(
    int f(int x, int y, float* restrict out, const float* in) {
      out[0] = in[0] * in[0];
      out[4] = in[4] * in[4];
      return x / y / y / y / y / y / y;
    })");
  EXPECT_THAT(program.Assembly({"-mattr=-schedule-before,-rename-all,+rename-critical"}),
              Not(HasSubstr(" s1, ")));
  EXPECT_THAT(program.Assembly({"-mattr=-schedule-before"}), HasSubstr(" s1, "));

  const Program squares(kR52, kTwoSquares);
  EXPECT_EQ(squares("-schedule-before,-rename-all"), kInTurn);
  EXPECT_EQ(squares("-schedule-before,-rename-all,+rename-critical"), kOverlapped);
}

// ----- Mutations -----

TEST(ChoicesTest, FusionKeepsASumBesideItsTestSoThatOneInstructionMakesBoth) {
  const Program program(kR52, R"(
    int g(void);
    int f(int* p, int a, int b) {
      const int sum = a + b;
      p[0] = ((((((sum * a ^ b) * a ^ b) * a ^ b) * a ^ b) * a ^ b) * a ^ b);
      return sum < 0 ? g() : 1;
    })");
  EXPECT_THAT(program(""), HasSubstr("adds "));
  // eliminate-compares joins them at any distance, if nothing between uses the flags.
  const auto are_neighbours = [&](const char* features) {
    return std::regex_search(program.Assembly({features, "--disable-pass=eliminate-compares"}),
                             std::regex("\tadd .*\n\tcmp "));
  };
  EXPECT_TRUE(are_neighbours("-mattr=+fuse-pairs"));
  EXPECT_FALSE(are_neighbours("-mattr=-fuse-pairs"));
}

TEST(ChoicesTest, ClusteringLetsNeighbouringLoadsBecomeOne) {
  const Program program(kR52, "int f(int* p) { return (p[2] ^ p[8]) + (p[3] ^ p[16]); }");
  EXPECT_THAT(program(""), HasSubstr("ldrd"));
  EXPECT_THAT(program("-cluster-accesses"), Not(HasSubstr("ldrd")));
}

// ----- Passes over the IR -----

TEST(ChoicesTest, AShortDiamondIsConvertedOnlyWhereTheSubtargetSays) {
  const Program program(
      kX86, "int f(int a, int b, int c) { if (a < b) c = ((c * a ^ b) * c | a) - b; return c; }");
  EXPECT_THAT(program(""), Not(HasSubstr("cmov")));
  EXPECT_THAT(program("+convert-ifs"), HasSubstr("cmov"));
  EXPECT_THAT(program("+convert-ifs"), Not(HasSubstr("j")));
  EXPECT_TRUE(arm32::MakeSubtarget("cortex-r52", "").has(kConvertsIfsEarly));
}

TEST(ChoicesTest, NeitherADivisionNorALoadIsMadeAheadOfItsTest) {
  const Program program(kX86, R"(
    int divide(int a, int b) { return b != 0 ? a / b : a; }
    int load(int* p) { return p ? *p : 3; })");
  EXPECT_EQ(program("+convert-ifs"), program(""));
}

TEST(ChoicesTest, StrengthReductionStepsPointersAndCountsDown) {
  const Program program(kR52, R"(
    void f(float* out, float* in, int n) { for (int i = 0; i < n; ++i) out[i] = -in[i]; })");
  EXPECT_THAT(program(""), HasSubstr("vldmia vneg vstmia subs bne"));
  EXPECT_THAT(program("-reduce-strength"), HasSubstr("add vldr"));
}

// ----- False dependences -----

TEST(ChoicesTest, OnlyAProcessorWhoseCountsWaitGetsAZeroIdiomBeforeThem) {
  const Program program(kX86, "int f(unsigned a) { return __builtin_popcount(a); }");
  EXPECT_EQ(program("", "haswell"), "xorl popcntl ret ");
  EXPECT_EQ(program("", "znver3"), "popcntl ret ");
}

TEST(ChoicesTest, APartialWriteGetsAZeroIdiomUnlessOneHasJustClearedItsRegister) {
  const Program fresh(kX86, "double f(int a) { return a; }");
  EXPECT_EQ(fresh(""), "xorps cvtsi2sdl ret ");
  EXPECT_EQ(fresh("-dependence-idioms"), "cvtsi2sdl ret ");
  const Program cleared(kX86,
                        "double f(int a, float* p) { __builtin_memset(p, 0, 16); return a; }");
  EXPECT_EQ(cleared(""), "xorps movups cvtsi2sdl ret ");
}

TEST(ChoicesTest, ASetWaitsForNoEarlierWriteToItsRegister) {
  const Program fresh(kX86, "int f(int a, int b) { return a < b; }");
  EXPECT_EQ(fresh(""), "xorl cmpl setl ret ");
  EXPECT_EQ(fresh("-dependence-idioms"), "cmpl setl movzbl ret ");
  // Here the comparison reads that register.
  const Program compared(kX86, "int f(int a, int b) { return a / b < b; }");
  EXPECT_THAT(compared(""), HasSubstr("idivl cmpl setl movzbl ret"));
}

// ----- Flags that block every ready unit -----

constexpr std::string_view kPolynomial = R"(
  static double P(double x, double* c) {
    double sum = c[0];
    for (int i = 1; i < 9; ++i) sum = sum * x + c[i];
    return sum;
  })";

TEST(BlockedFlagsTest, ASumIsClonedSoThatAProductCanComeBeforeItsOverflowIsRead) {
  const Program program(kX86, Concat(kPolynomial, R"(
    void f(double* out, double* c, int* in, char* overflows, double x, int n) {
      for (int i = 0; i < n; ++i) {
        int sum;
        const char overflow = __builtin_add_overflow(in[i], n, &sum);
        out[i] = P(sum * n, c) * P(x, c);
        overflows[i] = overflow;
      }
    })"));
  EXPECT_EQ(Count(program("-schedule-before"), "addl "), 1);
  EXPECT_THAT(program(""), HasSubstr("addl imull addl "));
}

TEST(BlockedFlagsTest, AComparisonIsUnfoldedSoThatItsLoadStaysAheadOfAStore) {
  const Program program(kX86, Concat(kPolynomial, R"(
    void f(double* limits, double* c, int* counts, char* above, double x, int n) {
      for (int i = 0; i < n; ++i) {
        const char is_above = P(x, c) > limits[i];
        counts[i] += 3;
        limits[i] = P(x, c);
        above[i] = is_above;
      }
    })"));
  EXPECT_THAT(program.Assembly({"-mattr=-schedule-before"}), HasSubstr("ucomisd (%rdi"));
  EXPECT_THAT(program(""), HasSubstr("movsd addl ucomisd "));
  EXPECT_EQ(Count(program.Assembly({}), " (%rdi,%rax,8), "), 1);
}

// ----- Pictures -----

TEST(DagPictureTest, GraphvizDrawsEachPhasesFileAndTheCodeIsUnchanged) {
  const Program program(kR52, kTwoSquares);
  std::vector<std::string> names;
  const Options options = {.flags = {"--dot-dag=f"},
                           .save = [&](const std::string& name, std::string_view contents) {
                             Save(names.emplace_back(name), contents);
                           }};
  EXPECT_EQ(Translate(program.bitcode(), FileFormat::kAssembly, options).value_or(""),
            program.Assembly({}));
  ASSERT_THAT(names, testing::ElementsAre("f.dag.dot", "f.allocated-dag.dot"));
  for (const std::string& name : names)
    EXPECT_EQ(Count(Shell("dot -Tplain " + name), "\nnode "), 7);
}

TEST(DagPictureTest, AnUnoptimisedFunctionHasNoDagToDraw) {
  const Options options = {.optimize = false, .flags = {"--dot-dag=f"}};
  EXPECT_THAT(
      std::string(Translate(Program(kX86, kTwoSquares).bitcode(), FileFormat::kObject, options)
                      .status()
                      .message()),
      HasSubstr("only -O2"));
}

}  // namespace
}  // namespace floe
