// Inline assembly and intrinsics: what they become, and how they are refused.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <string>

#include "src/analysis/block_order.h"
#include "src/machine/select/asm_statement.h"
#include "src/support/strings.h"
#include "src/target/x86_64/asm/parser.h"
#include "src/target/x86_64/target.h"
#include "tests/support/compiled_function.h"
#include "tests/support/test_function.h"

namespace floe::x86_64 {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string Function(std::string_view body) {
  return Concat("function @f(%x: i32, %p: ptr, %v: <4 x f32>) frame_pointer {\n", body,
                "\nreturn\n}");
}

std::string Refusal(std::string_view body) {
  TestFunction function(Function(body));
  BlockOrder order;
  order.Compute(function.cfg());
  MachineCfg code;
  absl::Status status = kTarget.new_backend({})->Select(function.cfg(), order, code);
  if (status.ok()) status = SettleAsmRegisters(code);
  return std::string(status.message());
}

std::optional<Opcode> FormOf(std::string_view text, bool is_intel = false) {
  const std::optional<ParsedInstr> parsed = ParseInstr(text, is_intel, Features());
  return parsed ? std::optional(parsed->instr.opcode) : std::nullopt;
}

TEST(TemplateTest, CommentsVanishAndTheDialectChoosesAmongVariants) {
  Builtin assembly = {Builtin::Kind::kAsm, "a$(x$|y$) # b; c\n\t/* d\n */ e $$(; // f\n;g"};
  EXPECT_THAT(SplitStatements(assembly, "#"), ElementsAre("ax", "e $$(", "g"));
  assembly.kind = Builtin::Kind::kIntelAsm;
  EXPECT_EQ(SplitStatements(assembly, "#")[0], "ay");
}

TEST(ConstraintTest, AnIndirectOutputThatIsTiedToAValueIsAResult) {
  const AsmConstraints constraints = ParseConstraints("=*imr|x,=*m,0,*m,~{memory}").value();
  EXPECT_TRUE(constraints.operands[0].is_result);
  EXPECT_FALSE(constraints.operands[1].is_result);
  EXPECT_EQ(constraints.operands[0].tie, 2);
  EXPECT_THAT(constraints.clobbers, ElementsAre("memory"));
}

TEST(ConstraintTest, MalformedOnesAreRejected) {
  for (const char* text :
       {"0", "r,0", "=r,0,0", "=r,*0", "={ax", "~", "~{a}b", "!i", "=r,99999999999999999999"}) {
    EXPECT_FALSE(ParseConstraints(text).has_value()) << text;
  }
}

TEST(AsmParserTest, BothSyntaxesGiveTheSameInstruction) {
  for (const auto& [text, is_intel] : {std::pair("addw $-2, -8(%rbx,%r9,4)", false),
                                       std::pair("ADD word ptr [r9*4 + rbx - 8], -2", true)}) {
    const Instr instr = ParseInstr(text, is_intel, Features()).value().instr;
    EXPECT_EQ(std::tie(instr.opcode, instr.size, instr.immediate), std::tuple(kAddMI, 2, -2));
    const MemoryOperand& memory = instr.memory;
    EXPECT_EQ(std::tie(memory.base, memory.index, memory.scale, memory.displacement),
              std::tuple(kRbx, kR9, 4, -8));
  }
}

TEST(AsmParserTest, OperandsChooseAmongTheFormsOfAMnemonic) {
  EXPECT_EQ(FormOf("movq %rax, %rcx"), kMovRR);
  EXPECT_EQ(FormOf("movq %xmm1, %rcx"), kMovdFromXmmRR);
  EXPECT_EQ(FormOf("xorps %xmm1, %xmm2"), kXorpsRR);
  EXPECT_EQ(FormOf("xchg rsi, rbx", true), kXchgRR);
  EXPECT_EQ(FormOf("cmovll %eax, %ecx"), kCmovRR);
}

TEST(AsmParserTest, WhatHasNoSoundFormIsRejected) {
  for (const char* text : {"movl %rax, %rcx", "mov %eax, %rcx", "inc (%rax)", "addb $256, %al",
                           "imul %al, %cl", "addq $0x80000000, %rax", "mov (%eax), %ecx",
                           "lea (%rax,%rcx,3), %rax", "ret", "pushq %rax", "mov %rax, %rsp",
                           "jmp *%rax", "popcnt %eax, %eax", "addps %ymm0, %ymm1", "syscall"}) {
    EXPECT_EQ(FormOf(text), std::nullopt) << text;
  }
}

TEST(AsmParserTest, TheOnlyBytesThatAreReadAreThoseOfXgetbv) {
  EXPECT_EQ(FormOf(".byte 0x0f, 0x01, 0xd0"), kXgetbv);
  EXPECT_EQ(FormOf(".BYTE 15,1,208", true), kXgetbv);
  for (const char* text : {".byte 0xc3", ".byte 15, 1", ".byte 15, 1, 209", ".byte 15, 1, 208, 0",
                           ".byte 15, 1, 208z"}) {
    EXPECT_EQ(FormOf(text), std::nullopt) << text;
  }
}

TEST(InlineAsmTest, AnEmptyTemplateCostsNoInstruction) {
  const CompiledFunction f(kTarget, R"(function @f(%x: f64) -> f64 {
    %t: tuple = call asm "" "=x,0,~{memory}"(f64 undef, %x) parts(f64)
    %y: f64 = result %t, 0
    return %y
  })");
  EXPECT_EQ(f.Mnemonics(), "ret");
}

TEST(InlineAsmTest, OperandsKeepClearOfClobbersAndOfOneAnother) {
  constexpr std::string_view kBody =
      R"(%t: tuple = call intel_asm "mov ${0:q}, rbx; cpuid; xchg ${0:q}, rbx" )"
      R"ir("=&r,={ax},1,~{rcx},~{rdx}"(i32 undef, i32 undef, %x) parts(i32, i32))ir";
  const CompiledFunction f(kTarget, Function(kBody));
  EXPECT_EQ(f.Count("movq %rbx, %rsi"), 1);
  EXPECT_EQ(f.Count("xchgq %rbx, %rsi"), 1);
}

TEST(InlineAsmTest, ARefusalQuotesTheTemplate) {
  EXPECT_EQ(Refusal(R"(call asm "nop\nsyscall" ""())"),
            "unsupported inline assembly 'nop\\nsyscall': 'syscall' is no instruction that Floe "
            "can assemble here");
  EXPECT_THAT(Refusal(R"(call asm "inc $1" "r"(%x))"), HasSubstr("an operand that it lacks"));
  EXPECT_THAT(Refusal(R"(call asm "int3" "r,r"(%x))"), HasSubstr("do not fit"));
  EXPECT_THAT(Refusal(R"(call asm "shl $0, %eax" "i"(%x))"), HasSubstr("does not meet"));
  EXPECT_THAT(Refusal(R"(call asm "rdtsc" "A"(%x))"), HasSubstr("constraint is unknown"));
  EXPECT_THAT(Refusal(R"(call asm "nop" "{ax},{eax}"(%x, %p))"), HasSubstr("one register"));
  EXPECT_THAT(Refusal(R"(call asm "nop" "~{rbp}"())"), HasSubstr("takes rbp"));
  EXPECT_THAT(Refusal(R"(call asm ".p2align 12" ""())"), HasSubstr("no instruction"));
}

TEST(InlineAsmTest, AnyMixOfFragmentsIsCompiledOrRefused) {
  constexpr const char* kFragments[] = {
      "mov ",   "addps ", "vminps ", "lock", "shl ", ".p2align ", "$0", "$1", "$2",
      "${0:b}", "${",     "${2:t}",  "$$",   "$",    "$(",        "$|", "$)", ",",
      ", ",     "%cl",    "(",       ")",    "[",    "-",         "9",  ";",  "/*"};
  std::mt19937 random(1);
  int num_compiled = 0;
  for (int i = 0; i < 2000; ++i) {
    std::string text;
    for (int n = random() % 6; n >= 0; --n) text += kFragments[random() % std::size(kFragments)];
    const std::string refusal = Refusal(Concat("call ", i % 2 == 0 ? "asm" : "intel_asm", " \"",
                                               text, R"(" "r,*m,x"(%x, %p, %v))"));
    if (refusal.empty()) {
      ++num_compiled;
    } else {
      EXPECT_THAT(refusal, HasSubstr(Quoted(text)));
    }
  }
  EXPECT_GT(num_compiled, 0);
}

TEST(IntrinsicTest, ARefusalNamesItAndWhatItLacks) {
  EXPECT_EQ(Refusal(R"(call intrinsic "llvm.x86.aesni.aesenc"())"),
            "unsupported intrinsic llvm.x86.aesni.aesenc");
  EXPECT_EQ(Refusal(R"(%r: <4 x f32> = call intrinsic "llvm.x86.sse3.hadd.ps"(%v, %v))"),
            "unsupported intrinsic llvm.x86.sse3.hadd.ps: the function lacks the feature sse3");
  EXPECT_EQ(Refusal(R"(%r: <4 x f32> = call intrinsic "llvm.x86.sse.min.ps"(%v, %x))"),
            "unsupported intrinsic llvm.x86.sse.min.ps: its operands do not fit it");
}

TEST(YmmTest, AnUpperHalfIsTakenOutBeforeItIsCleared) {
  const CompiledFunction f(
      kTarget, R"(function @f(%low: <4 x f32> lower_half, %high: <4 x f32>) -> <4 x f32> {
    return %high
  })",
      {}, "+avx");
  EXPECT_THAT(f.Mnemonics(), testing::MatchesRegex("vextractf128 .*vzeroupper .*ret"));
  EXPECT_EQ(f.Count("%ymm0"), 1);
}

TEST(YmmTest, AChainOfWideOperationsIsNeverSplit) {
  const CompiledFunction f(kTarget, R"(function @f(%p: ptr, %q: ptr) {
    %x: <8 x i32> = load %p align 4
    %y: <8 x i32> = load %q align 4
    %sum = add %x, %y
    store %p, %sum align 4
    return
  })",
                           {}, "+avx2");
  EXPECT_EQ(f.Mnemonics(), "vmovups vpaddd vmovups vzeroupper ret");
}

TEST(YmmTest, UpperHalvesAreClearedOnlyOnPathsThatUseThem) {
  const CompiledFunction f(kTarget, R"(function @f(%p: ptr, %g: ptr) {
    call %g()
    %x: <8 x i32> = load %p align 4
    %sum = add %x, %x
    store %p, %sum align 4
    call %g()
    call %g()
    store %p, %g align 8
    return
  })",
                           {}, "+avx2");
  EXPECT_THAT(f.Mnemonics(), testing::MatchesRegex(".*call.* vmovups vzeroupper call.* call.*"));
  EXPECT_EQ(f.Count("vzeroupper"), 1);
}

}  // namespace
}  // namespace floe::x86_64
