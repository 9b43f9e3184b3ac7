#include <glob.h>

#include <cstdint>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "src/api/builder.h"
#include "tests/jit/jit_fixture.h"

namespace floe {
namespace {

using testing::ElementsAre;

// Reads this process's file as the specification describes it, and removes what perf was given.
class Dump {
 public:
  Dump() {
    glob_t found = {};
    glob(Concat("/tmp/floe-perf-*/jit-", getpid(), ".dump").c_str(), 0, nullptr, &found);
    EXPECT_EQ(found.gl_pathc, 1U);
    const std::filesystem::path path = found.gl_pathc != 0 ? found.gl_pathv[0] : "";
    globfree(&found);
    if (path.empty()) return;
    EXPECT_EQ(std::filesystem::status(path.parent_path()).permissions(),
              std::filesystem::perms::owner_all);
    std::ifstream file(path, std::ios::binary);
    bytes_.assign(std::istreambuf_iterator<char>(file), {});
    std::filesystem::remove_all(path.parent_path());
    std::filesystem::remove(Concat("/tmp/perf-", getpid(), ".map"));

    EXPECT_EQ(Take<uint32_t>(), 0x4a695444U);
    EXPECT_EQ(Take<uint32_t>(), 1U);
    for (at_ = Take<uint32_t>(); at_ < bytes_.size();) ReadRecord();
  }

  // Each function's name, after its places in the source, without neighbours that are the same.
  std::vector<std::string> entries;

 private:
  template <typename T>
  T Take() {
    T number = 0;
    std::memcpy(&number, bytes_.substr(at_, sizeof number).data(), sizeof number);
    at_ += sizeof number;
    return number;
  }
  std::string TakeText() {
    std::string text(&bytes_.at(at_));
    at_ += text.size() + 1;
    return text;
  }

  void ReadRecord() {
    const size_t start = at_;
    const uint32_t id = Take<uint32_t>(), size = Take<uint32_t>();
    Take<uint64_t>();
    id == 0 ? ReadCode() : ReadLines();
    EXPECT_EQ(at_ - start, size);
  }

  void ReadCode() {
    EXPECT_EQ(Take<int32_t>(), getpid());
    at_ += sizeof(uint32_t) + sizeof(uint64_t);
    const uint64_t address = Take<uint64_t>(), size = Take<uint64_t>();
    Take<uint64_t>();
    entries.push_back(TakeText());
    EXPECT_EQ(bytes_.substr(at_, size), std::string(PointerTo<char>(address), size));
    at_ += size;
  }

  void ReadLines() {
    uint64_t last = Take<uint64_t>();
    for (auto count = Take<uint64_t>(); count != 0; --count) {
      const auto address = Take<uint64_t>();
      EXPECT_GE(address, last);
      last = address;
      const uint32_t line = Take<uint32_t>(), column = Take<uint32_t>();
      const std::string place = Concat(TakeText(), ":", line, ":", column);
      if (entries.empty() || entries.back() != place) entries.push_back(place);
    }
  }

  std::string bytes_;
  size_t at_ = 0;
};

TEST(JitDumpTest, HasTheLinesOfABuiltFunction) {
  for (const bool lazy : {false, true}) {
    ModuleBuilder module;
    FunctionBuilder f = module.AddFunction("f\n", {ValueType::kI32, {ValueType::kPtr}});
    f.SetLocation("a.calc", 3);
    f.SetLocation("a.calc", 4, 7);
    f.Store(f.Param(0), f.Int(ValueType::kI32, 5));
    f.SetLocation("b's.calc", 9, 2);
    f.Return(f.Int(ValueType::kI32, 6));
    Jit jit = Jit::Create({.lazy = lazy, .perf = true}).value();
    ASSERT_TRUE(jit.Add(std::move(module)).ok());
    int stored = 0;
    EXPECT_EQ(jit.Function<int(int*)>("f\n").value()(&stored), 6);
    std::vector<std::string> entries = Dump().entries;
    std::erase(entries, "a.calc:3:0");  // The prologue's, if there is one.
    EXPECT_THAT(entries, ElementsAre("a.calc:4:7", "b's.calc:9:2", "f\\n"));
  }
}

TEST(JitDumpTest, ALocationNeedsAFile) {
  ModuleBuilder module;
  module.AddFunction("f", {ValueType::kVoid, {}}).SetLocation("", 1);
  EXPECT_THAT(ErrorOf(Jit::Create().value().Add(std::move(module))),
              testing::HasSubstr("(SetLocation): the file's name is empty"));
}

TEST(JitDumpTest, AForkedChildHasAFileOfItsOwn) {
  Jit jit = Jit::Create({.perf = true}).value();
  const std::string& childs = C("int child(void) { return 2; }");
  ASSERT_TRUE(jit.AddBitcode(C("int before(void) { return 1; }")).ok());
  const auto in_child = [&] {
    return jit.AddBitcode(childs).ok() && Dump().entries == std::vector<std::string>{"child"} ? 0
                                                                                              : 1;
  };
  EXPECT_EQ(StatusOfChild(in_child), 0);
  ASSERT_TRUE(jit.AddBitcode(C("int after(void) { return 3; }")).ok());
  EXPECT_THAT(Dump().entries, ElementsAre("before", "after"));
}

}  // namespace
}  // namespace floe
