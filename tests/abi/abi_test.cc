// Each Abi's facts, against what clang does for its triple.

#include "src/abi/abi.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "src/abi/arm32.h"
#include "src/abi/x86_64.h"
#include "src/support/strings.h"
#include "tests/support/shell.h"

namespace floe {
namespace {

using testing::HasSubstr;

TEST(FindAbiTest, GoesByTheWholeOfTheFirstField) {
  EXPECT_EQ(FindAbi("amd64"), &kX8664Abi);
  EXPECT_EQ(FindAbi("thumbv7a-none-eabihf"), &kArm32Abi);
  for (const char* other : {"", "arm64-apple-macos", "aarch64-linux-gnu", "i686-linux", "x86_64h"})
    EXPECT_EQ(FindAbi(other), nullptr) << other;
}

class AbiTest : public testing::TestWithParam<const Abi*> {
 protected:
  static const Abi& abi() { return *GetParam(); }

  static std::string Clang(std::string_view flags, std::string_view source) {
    Save("abi.c", source);
    return Shell(Concat("clang-19 -O1 -o - abi.c --target=", abi().triple, " ", flags));
  }
  static int ValueOf(std::string_view expression) {
    const std::string ir = Clang("-S -emit-llvm", Concat("int value = ", expression, ";"));
    constexpr std::string_view kBefore = "global i32 ";
    return std::stoi(ir.substr(ir.find(kBefore) + kBefore.size()));
  }
};

TEST_P(AbiTest, ItsOwnTripleFindsIt) { EXPECT_EQ(FindAbi(abi().triple), &abi()); }

TEST_P(AbiTest, TypesHaveTheirSizesInC) {
  EXPECT_EQ(ValueOf("sizeof(void*)"), abi().pointer_bytes);
  EXPECT_EQ(ValueOf("sizeof(__builtin_va_list)"), abi().va_list_bytes);
  EXPECT_EQ(ValueOf("_Alignof(int __attribute__((vector_size(16))))"), 1 << abi().max_align_log2);
  EXPECT_EQ(ValueOf("\n#ifdef __SIZEOF_INT128__\n1\n#else\n0\n#endif\n") == 1, abi().has_int128);
}

TEST_P(AbiTest, AVaListHasTheFieldsOfItsKind) {
  const auto offset_of = [](std::string_view field) -> uint32_t {
    return ValueOf(Concat("__builtin_offsetof(__typeof__(**(__builtin_va_list*)0), ", field, ")"));
  };
  switch (abi().va_list_kind) {
    case VaListKind::kPointer: EXPECT_EQ(abi().va_list_bytes, abi().pointer_bytes); break;
    case VaListKind::kSystemV:
      EXPECT_EQ(offset_of("gp_offset"), SystemVVaList::kIntegers.offset_field);
      EXPECT_EQ(offset_of("fp_offset"), SystemVVaList::kFloats.offset_field);
      EXPECT_EQ(offset_of("overflow_arg_area"), SystemVVaList::kStackField);
      EXPECT_EQ(offset_of("reg_save_area"), SystemVVaList::kSaveAreaField);
  }
}

TEST_P(AbiTest, AFunctionHasItsUnwindingGuardAndComments) {
  const std::string text =
      Clang("-S -fexceptions -fstack-protector-all", "void g(void); void f(void) { g(); }");
  EXPECT_THAT(text, HasSubstr(abi().unwinding == Unwinding::kArmIndex ? ".fnstart" : ".cfi_def"));
  EXPECT_THAT(text, HasSubstr(abi().stack_guard_offset.has_value()
                                  ? Concat(":", abi().stack_guard_offset.value_or(0), ",")
                                  : "__stack_chk_guard"));
  EXPECT_THAT(text, HasSubstr(Concat(abi().asm_comment, " -- Begin function f")));
}

INSTANTIATE_TEST_SUITE_P(Targets, AbiTest, testing::Values(&kX8664Abi, &kArm32Abi));

}  // namespace
}  // namespace floe
