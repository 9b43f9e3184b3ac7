// Runs Floe's code under qemu-arm, beside a driver that GCC compiles as Thumb. Each claim is tested
// on the object, and on the text through GNU as.

#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "src/api/translate.h"
#include "tests/support/shell.h"

namespace floe {
namespace {

class Arm32ProgramsTest : public testing::TestWithParam<FileFormat> {
 protected:
  // Returns what the program prints. The code goes in a shared library.
  static std::string Run(std::string_view code, std::string_view driver,
                         std::vector<std::string> flags = {}) {
    Save("code.c", code);
    Save("driver.cc", driver);
    const std::string bitcode =
        Shell("clang-19 --target=armv7-linux-gnueabihf -O1 -fPIC -emit-llvm -c code.c -o -");
    flags.emplace_back("--verify");
    const absl::StatusOr<std::string> output = Translate(bitcode, GetParam(), {.flags = flags});
    EXPECT_TRUE(output.ok()) << output.status();
    const char* name = GetParam() == FileFormat::kObject ? "code.o" : "code.s";
    Save(name, output.value_or(""));
    return Shell(
        Concat("arm-linux-gnueabihf-gcc -shared -Wl,--fatal-warnings,-z,text,--gc-sections ", name,
               " -o libcode.so && arm-linux-gnueabihf-g++ -O1 -mthumb -rdynamic driver.cc "
               "./libcode.so -o program && qemu-arm -L /usr/arm-linux-gnueabihf program"));
  }
};

// A frame of each shape, each calling the next. The volatile accesses keep registers busy.
constexpr std::string_view kFrames = R"(
  #define FRAME __attribute__((noinline, disable_tail_calls)) void
  void bottom(void);
  void *volatile pointer;
  volatile int number = 40;
  volatile double real;
  FRAME plain(void) { bottom(); }
  FRAME cores(void) {
    int a = number, b = number, c = number, d = number, e = number, f = number, g = number;
    plain();
    number = a, number = b, number = c, number = d, number = e, number = f, number = g;
  }
  FRAME doubles(void) { double a = real, b = real, c = real; cores(); real = a, real = b, real = c; }
  FRAME middling(void) { char bytes[400]; pointer = bytes; doubles(); }
  FRAME huge(void) { char bytes[300000]; pointer = bytes; middling(); }
  FRAME varying(void) { double a = real; char bytes[number]; pointer = bytes; huge(); real = a; }
  FRAME aligned(void) { _Alignas(256) char a[9], b[number]; pointer = a, pointer = b; varying(); }
  FRAME variadic(int first, ...) {
    __builtin_va_list list;
    __builtin_va_start(list, first);
    number = __builtin_va_arg(list, int);
    aligned();
  }
)";

TEST_P(Arm32ProgramsTest, ABacktraceNamesEveryFrame) {
  constexpr std::string_view kDriver = R"(
    #include <dlfcn.h>
    #include <stdio.h>
    #include <string.h>
    #include <unwind.h>
    static _Unwind_Reason_Code Step(_Unwind_Context* context, void*) {
      Dl_info info;
      dladdr((char*)_Unwind_GetIP(context) - 1, &info);
      printf("%s ", info.dli_sname);
      return strcmp(info.dli_sname, "main") == 0 ? _URC_END_OF_STACK : _URC_NO_REASON;
    }
    extern "C" void variadic(int, ...);
    extern "C" void bottom() { _Unwind_Backtrace(Step, nullptr); if (!stdout) throw 0; }
    int main() { try { variadic(0, 50); } catch (int) {} }
  )";
  for (const char* function_sections : {"-function-sections=0", "-function-sections=1"}) {
    EXPECT_EQ(Run(kFrames, kDriver, {function_sections}),
              "bottom plain cores doubles middling huge varying aligned variadic main ");
  }
}

TEST_P(Arm32ProgramsTest, AnExceptionGetsBackTheRegistersThatTheFramesSaved) {
  EXPECT_EQ(Run(kFrames, R"(
    #include <stdio.h>
    extern "C" void variadic(int, ...);
    extern "C" void bottom() { throw 7; }
    volatile int seed = 1;
    int main() {
      int a = seed, b = seed + 1, c = seed + 2, d = seed + 3, e = seed + 4, f = seed + 5;
      double x = seed / 2.0, y = seed / 4.0, z = seed / 8.0;
      try { variadic(0, 50); } catch (int g) {
        printf("%d %d %d %d %d %d %d %g %g %g", a, b, c, d, e, f, g, x, y, z);
      }
    }
  )"),
            "1 2 3 4 5 6 7 0.5 0.25 0.125");
}

TEST_P(Arm32ProgramsTest, OneLongBlockReachesItsLiteralsAndItsFarSlots) {
  std::string code = "extern volatile double total; double sum(void) { volatile short far[20000];";
  for (int i = 1; i <= 1500; ++i) {
    AppendTo(code, "far[", 13 * i, "] = ", i, "; total += far[", 13 * i, "] + ", i, ".25;");
  }
  EXPECT_EQ(Run(code + "return total; }", R"(
    #include <stdio.h>
    volatile double total;
    extern "C" double sum();
    int main() { printf("%.0f", sum()); }
  )"),
            Concat(1500 * 1501 + 1500 / 4));
}

TEST_P(Arm32ProgramsTest, ThreadLocalsAndTailCallsReachThumbCode) {
  EXPECT_EQ(Run(R"(
    extern __thread int theirs;
    __thread int __attribute__((tls_model("initial-exec"))) fixed[2] = {10, 20};
    static __thread int ours[2] = {100, 200};
    int twice(int);
    int pass(int (*f)(int), int i) { return f(theirs + fixed[i] + ours[i]++); }
    int total(int i) { return twice(pass(twice, i)); }
  )",
                R"(
    #include <stdio.h>
    __thread int theirs = 3;
    extern "C" int total(int);
    extern "C" int twice(int x) { return 2 * x; }
    int main() { total(1); printf("%d", total(1)); }
  )"),
            "896");
}

INSTANTIATE_TEST_SUITE_P(, Arm32ProgramsTest,
                         testing::Values(FileFormat::kObject, FileFormat::kAssembly));

}  // namespace
}  // namespace floe
