// Runs each test in an eager JIT and in a lazy one, on source that clang compiles for the host.

#ifndef FLOE_TESTS_JIT_JIT_FIXTURE_H_
#define FLOE_TESTS_JIT_JIT_FIXTURE_H_

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "src/api/jit.h"
#include "src/jit/host.h"
#include "src/link/memory/pages.h"
#include "tests/support/host.h"
#include "tests/support/shell.h"

namespace floe {

// `language` is as clang's -x takes it.
inline const std::string& BitcodeOf(std::string_view language, std::string_view source,
                                    std::string_view flags = "-O1") {
  static auto* const kMade = new std::map<std::string, std::string>;
  std::string& bitcode = (*kMade)[Concat(flags, source)];
  if (!bitcode.empty()) return bitcode;
  const std::string file = Concat("source-", getpid());
  Save(file, source);
  return bitcode = Shell(Concat("clang-19 -w --target=", host::kTriple, " ", flags,
                                " -emit-llvm -c -o - -x ", language, " ", file));
}
inline const std::string& C(std::string_view source) { return BitcodeOf("c", source); }
inline const std::string& Cxx(std::string_view source) { return BitcodeOf("c++", source); }
inline const std::string& Ir(std::string_view source) { return BitcodeOf("ir", source, "-O0"); }

template <typename T>
std::string ErrorOf(const absl::StatusOr<T>& result) {
  return std::string(result.status().message());
}

inline bool IsMapped(const void* address) {
  unsigned char residence = 0;
  return mincore(PointerTo<void>(AddressOf(address) / getpagesize() * getpagesize()), 1,
                 &residence) == 0;
}

// What calling `function` throws, or -1.
inline int Thrown(const std::function<void()>& function) {
  try {
    function();
  } catch (int number) {
    return number;
  }
  return -1;
}

// Forks, and gives what `job` returns in the child, or 128 more than the signal that ended it.
inline int StatusOfChild(const std::function<int()>& job) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    _exit(job());
  }
  int status = 0;
  EXPECT_EQ(waitpid(child, &status, 0), child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

class JitTest : public testing::TestWithParam<bool> {
 protected:
  // Modules may call note(int).
  static Jit NewJit(JitOptions options = {}) {
    options.lazy = GetParam();
    options.compile.flags.emplace_back("--verify");
    Jit jit = Jit::Create(std::move(options)).value();
    EXPECT_TRUE(jit.Define("note", +[](int number) { notes.push_back(number); }).ok());
    return jit;
  }

  ModuleHandle Add(std::string_view bitcode) { return jit_.AddBitcode(bitcode).value(); }
  template <typename F>
  F* Get(std::string_view name) {
    return jit_.Function<F>(name).value();
  }
  void SetUp() override { notes.clear(); }

  static inline std::vector<int> notes;
  Jit jit_ = NewJit();
};

}  // namespace floe

#endif  // FLOE_TESTS_JIT_JIT_FIXTURE_H_
