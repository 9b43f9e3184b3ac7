// Each test writes one piece of code both as bytes and as text, and has llvm-mc assemble the text.

#include "src/target/x86_64/asm/assembler.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <map>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "src/code/assembly_names.h"
#include "src/code/assembly_text.h"
#include "src/support/strings.h"
#include "src/target/x86_64/elf.h"
#include "tests/support/shell.h"
#include "tests/support/test_function.h"

namespace floe::x86_64 {
namespace {

constexpr Reg kAwkwardGprs[] = {kRax, kRcx, kRbx, kRsp, kRbp, kRsi, kRdi, kR8, kR12, kR13, kR15};
constexpr Reg kAwkwardXmms[] = {kXmm0, kXmm4, kXmm7, kXmm8, kXmm13, kXmm15};
constexpr int32_t kDisplacements[] = {0, 1, 127, 128, -128, -129, INT32_MAX, INT32_MIN};
constexpr int64_t kImmediates[] = {
    0,          1,          -1,        127,       128,       -128,
    -129,       255,        0x7fff,    0xff80,    INT32_MAX, INT32_MIN,
    0x80000000, UINT32_MAX, 1LL << 32, INT64_MAX, INT64_MIN, INT32_MIN - 1LL};

constexpr SymbolId kSymbol = HelperSymbol(0);
constexpr SymbolId kVariable = HelperSymbol(1);

const char* ElfName(RelocKind kind) {
  switch (kind) {
    case RelocKind::kRelative32: return "PC32";
    case RelocKind::kCall: return "PLT32";
    case RelocKind::kGot: return "GOTPCREL";
    case RelocKind::kGotRelaxable: return "GOTPCRELX";
    case RelocKind::kGotRelaxablePrefix: return "REX_GOTPCRELX";
    case RelocKind::kTlsOffset: return "TPOFF32";
    case RelocKind::kTlsGot: return "GOTTPOFF";
    case RelocKind::kTlsGeneralDynamic: return "TLSGD";
    default: return "unexpected";
  }
}

class AssemblerTest : public testing::Test {
 protected:
  AssemblerTest() {
    function_.cfg().Helper("symbol");
    function_.cfg().Helper("variable");
    text_.Reset(names_, function_.cfg());
    bytes_.Reset();
  }

  void Write(const std::function<void(Assembler&)>& write) {
    for (Assembler assembler : {Assembler(bytes_), Assembler(text_)}) write(assembler);
  }
  void Emit(const Instr& instr) {
    Write([&](Assembler& assembler) { assembler.Emit(instr); });
  }

  void ExpectAgreement() {
    const FunctionCode code = bytes_.Finish(function_.cfg().helpers(), arena_);
    Save("code.s", text_.Finish(arena_).code);
    Shell("as --fatal-warnings code.s -o gnu.o");
    Shell("llvm-mc-19 -triple=x86_64-linux-gnu -filetype=obj code.s -o code.o");
    Shell("llvm-objcopy-19 -O binary -j .text code.o code.bin");

    const std::string expected = Shell("cat code.bin");
    const std::string actual(code.code.bytes.begin(), code.code.bytes.end());
    const size_t same = std::ranges::mismatch(expected, actual).in1 - expected.begin();
    ASSERT_TRUE(expected == actual) << "They part at this instruction:\n" << Disassemble(same);
    EXPECT_EQ(Describe(code),
              Shell("llvm-objdump-19 -r code.o | awk '/R_X86/ {print $1, $2, $3}'"));
  }

  template <typename T, size_t kSize>
  T Pick(const T (&choices)[kSize]) {
    return choices[random_() % kSize];
  }

  MemoryOperand RandomAddress() {
    MemoryOperand memory = {.displacement = Pick(kDisplacements)};
    if (random_() % 8 != 0) memory.base = Pick(kAwkwardGprs);
    if (const Reg index = Pick(kAwkwardGprs); index != kRsp && random_() % 2 == 0) {
      memory.index = index;
      memory.scale = 1 << random_() % 4;
    }
    memory.in_fs = random_() % 8 == 0;
    return memory;
  }

  Instr RandomInstr(Opcode opcode, uint8_t size) {
    Instr instr = {.opcode = opcode,
                   .size = size,
                   .condition = static_cast<Condition>(random_() % 16),
                   .memory = RandomAddress(),
                   .immediate = Pick(kImmediates)};
    if (opcode == kLeaRM) instr.memory.in_fs = false;
    if (opcode != kMovRI && size == 8) instr.immediate = static_cast<int32_t>(instr.immediate);
    const Syntax& syntax = kSyntaxes[IndexOf(opcode)];
    for (const auto [kind, index] : std::span(syntax.operands, syntax.num_operands)) {
      if (Syntax::IsVector(kind)) instr.regs[index] = Pick(kAwkwardXmms);
      if (kind == Syntax::kSized || Syntax::BytesOf(kind) != 0)
        instr.regs[index] = Pick(kAwkwardGprs);
    }
    if (EncodingOf(opcode).immediate == ImmediateKind::kRegisterImm)
      instr.immediate = random_() % 16 << 4;
    // An assembler has a shorter form for an exchange with rax, which only hand-written code makes.
    if (opcode == kXchgRR) std::ranges::replace(instr.regs, kRax, kRdx);
    return instr;
  }

  Instr RandomAvxInstr(Opcode opcode, uint8_t size, VectorMode mode) {
    const Encoding& encoding = EncodingOf(opcode);
    Instr instr = RandomInstr(opcode, size);
    instr.mode = mode;
    instr.vvvv = encoding.reg == encoding.rm ? instr.regs[0] : Pick(kAwkwardXmms);
    // An assembler exchanges the operands of some forms where that saves a byte.
    if (encoding.shape == Encoding::kRegisterInRm && instr.regs[encoding.rm] >= kXmm8) {
      if (opcode == kMovapsRR || opcode == kMovqRR || opcode == kMovssRR || opcode == kMovsdRR)
        instr.regs[0] = kXmm13;
      if (encoding.avx == Encoding::kFirstSource) instr.vvvv = std::max(instr.vvvv, kXmm8);
    }
    return instr;
  }

 private:
  static std::string Disassemble(size_t offset) {
    return Shell(Concat("llvm-objdump-19 -d --stop-address=", offset + 1, " code.o | tail -1"));
  }

  static std::string Describe(const FunctionCode& code) {
    std::string text;
    for (const Relocation& relocation : code.code.relocations) {
      const int32_t addend = relocation.addend;
      AppendTo(
          text, absl::StrFormat("%016x", relocation.offset), " R_X86_64_", ElfName(relocation.kind),
          " ", code.helpers[HelperIndex(relocation.symbol)],
          addend == 0 ? "" : absl::StrFormat("%c%#x", addend < 0 ? '-' : '+', std::abs(addend)),
          "\n");
    }
    return text;
  }

  TestFunction function_{"function @f() {\n  return\n}\n"};
  AssemblyNames names_{function_.module(), kElfTarget};
  Arena arena_;
  CodeBuffer bytes_;
  AssemblyText text_;
  std::mt19937 random_{1};
};

TEST_F(AssemblerTest, EveryFormAtEverySizeIsEncodedAsLlvmMcDoes) {
  for (uint16_t number = 0; number < kNumOpcodes; ++number) {
    const Opcode opcode{number};
    if (IsPseudo(opcode)) continue;
    const Sizing sizing = EncodingOf(opcode).sizing;
    // A form that has no sizes must ignore the one that it is given.
    for (uint8_t size = IsSized(sizing) ? SmallestSize(sizing) : 1; size <= 8; size *= 2) {
      const int count = IsSized(sizing) ? 100 : 10;
      for (int i = 0; i < count; ++i) Emit(RandomInstr(opcode, size));
    }
  }
  ExpectAgreement();
}

// Those that work on a scalar, or on one half, have no form for ymm registers.
bool HasYmmForm(Opcode opcode) {
  const std::string_view name = MnemonicOf(opcode);
  const auto starts = [&](std::string_view start) { return name.starts_with(start); };
  constexpr std::string_view kNarrow[] = {"movl",    "movh",    "pinsr", "pextr",  "insertps",
                                          "pcmpest", "pcmpist", "dppd",  "phminp", "maskmov"};
  const bool is_packed = name.starts_with('p') || name.starts_with("vp");
  return !IsSized(EncodingOf(opcode).sizing) && name != "movq" && name != "movd" &&
         (is_packed || !(name.ends_with("ss") || name.ends_with("sd"))) &&
         std::ranges::none_of(kNarrow, starts);
}

TEST_F(AssemblerTest, EveryVectorFormIsEncodedForAvxAsLlvmMcDoes) {
  for (uint16_t number = 0; number < kNumOpcodes; ++number) {
    const Opcode opcode{number};
    if (EncodingOf(opcode).avx == Encoding::kNoAvx) continue;
    for (int i = 0; i < 24; ++i) {
      const bool is_wide = EncodingOf(opcode).is_256 || (HasYmmForm(opcode) && i % 2 == 0);
      Emit(RandomAvxInstr(opcode, i % 4 < 2 ? 4 : 8,
                          is_wide ? VectorMode::kAvx256 : VectorMode::kAvx128));
    }
  }
  ExpectAgreement();
}

TEST_F(AssemblerTest, EveryFormTouchesAsManyBytesAsTheDisassemblerSays) {
  std::vector<Instr> instrs;
  for (uint16_t number = 0; number < kNumOpcodes; ++number) {
    const Opcode opcode{number};
    const Descriptor& form = DescriptorOf(opcode);
    if (IsPseudo(opcode) || !form.has(Descriptor::kHasAddress) ||
        !form.has(Descriptor::kLoads | Descriptor::kStores)) {
      continue;
    }
    const Sizing sizing = EncodingOf(opcode).sizing;
    for (uint8_t size = IsSized(sizing) ? SmallestSize(sizing) : 1; size <= 8; size *= 2) {
      Emit(instrs.emplace_back(RandomInstr(opcode, size)));
    }
    if (EncodingOf(opcode).avx != Encoding::kNoAvx && HasYmmForm(opcode))
      Emit(instrs.emplace_back(RandomAvxInstr(opcode, 32, VectorMode::kAvx256)));
  }
  ExpectAgreement();
  const std::map<unsigned, std::string> names = {{1, "byte"},    {2, "word"},   {4, "dword"},
                                                 {8, "qword"},   {10, "tbyte"}, {16, "xmmword"},
                                                 {32, "ymmword"}};
  std::istringstream widths(Shell("llvm-objdump-19 -d -M intel code.o | grep -oP '\\w+(?= ptr )'"));
  for (const Instr& instr : instrs) {
    std::string width;
    widths >> width;
    EXPECT_EQ(names.at(instr.access_bytes()), width) << NameOf(instr.opcode);
  }
}

TEST_F(AssemblerTest, EveryImmediateTakesItsShortestForm) {
  for (const Opcode opcode : {kMovRI, kAddRI, kCmpRI, kTestRI, kShlRI}) {
    for (const uint8_t size : {1, 2, 4, 8}) {
      for (const int64_t immediate : kImmediates) {
        if (opcode != kMovRI && size == 8 && !FitsSigned(immediate, 32)) continue;
        for (const Reg reg : {kRax, kRsi, kR8}) {
          Emit({.opcode = opcode, .size = size, .regs = {reg}, .immediate = immediate});
        }
      }
    }
  }
  ExpectAgreement();
}

TEST_F(AssemblerTest, SymbolsGetTheRelocationsThatLlvmMcGives) {
  const MemoryOperand near = MemoryOperand::At(Anchor::kSymbol, kSymbol, 24);
  const MemoryOperand got = MemoryOperand::At(Anchor::kGot, kSymbol);
  MemoryOperand local = MemoryOperand::At(Anchor::kTlsOffset, kVariable, 8);
  local.base = kR12;
  Emit({.opcode = kLeaRM, .regs = {kR9}, .memory = near});
  Emit({.opcode = kMovMI, .size = 2, .memory = near, .immediate = 5});
  Emit({.opcode = kCmpMI, .memory = near, .immediate = 5});
  Emit({.opcode = kCmpMI, .memory = near, .immediate = 500});
  Emit({.opcode = kMovRM, .regs = {kRax}, .memory = got});
  Emit({.opcode = kCallM, .memory = got});
  Emit({.opcode = kJmpM, .memory = got});
  Emit({.opcode = kCmpMI, .memory = got});
  Emit({.opcode = kAddRM, .regs = {kRax}, .memory = MemoryOperand::At(Anchor::kTlsGot, kVariable)});
  Emit({.opcode = kLeaRM, .regs = {kRax}, .memory = local});
  local.base = kNo<Reg>;
  local.in_fs = true;
  Emit({.opcode = kMovRM, .size = 4, .regs = {kRax}, .memory = local});
  Write([](Assembler& assembler) {
    assembler.CallSymbol(kSymbol);
    assembler.JumpSymbol(kSymbol);
    for (const bool through_got : {false, true}) {
      assembler.CallForTlsAddress(kVariable, kSymbol, through_got);
    }
  });
  ExpectAgreement();
}

TEST_F(AssemblerTest, BranchesLabelsAndPaddingMatchAtEveryDistance) {
  Write([](Assembler& assembler) {
    for (uint8_t distance = 0; distance < 140; ++distance) {
      const IdRange<CodeLabel> labels = assembler.NewLabels(2);
      const auto condition = static_cast<Condition>(distance % 16);
      assembler.Bind(labels[0]);
      assembler.JumpIf(condition, labels[1]);
      for (int i = 0; i < distance; ++i) assembler.Emit({kInt3});
      assembler.Jump(labels[0]);
      assembler.Bind(labels[1]);
      assembler.Emit({.opcode = kTestMI, .memory = MemoryOperand::At(labels[0], 3)});
    }
    for (int padding = 1; padding < 16; ++padding) {
      assembler.Align(4, 15);
      for (int i = padding; i < 16; ++i) assembler.Emit({kInt3});
    }
    assembler.Align(4, 15);
  });
  ExpectAgreement();
}

}  // namespace
}  // namespace floe::x86_64
