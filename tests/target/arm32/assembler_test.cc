// Each test writes one function both as an object and as text. Then llvm-mc and GNU as assemble the
// text, and the three objects must agree.

#include "src/target/arm32/asm/assembler.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <random>
#include <string>

#include "src/link/elf/assembly_writer.h"
#include "src/link/elf/elf_writer.h"
#include "src/support/bits.h"
#include "src/target/arm32/elf.h"
#include "tests/support/shell.h"
#include "tests/support/test_function.h"

namespace floe::arm32 {
namespace {

using Bank = Encoding::Bank;

constexpr SymbolId kSymbol = HelperSymbol(0);
constexpr SymbolId kVariable = HelperSymbol(1);
constexpr Features kEverything(kD32 | kNeon | kFp16 | kVfp4 | kDivide);

class Arm32AssemblerTest : public testing::Test {
 protected:
  // `write` runs twice, and draws the same random numbers each time.
  void Build(const std::function<void(Assembler&)>& write, uint64_t max_bytes = 0,
             Features features = kEverything) {
    TestFunction function("function @f() {\n  return\n}\n");
    function.cfg().Helper("symbol");
    function.cfg().Helper("variable");
    CompiledModule compiled;
    compiled.CopySymbols(function.module());
    ObjectPlan plan(compiled, kElfTarget);
    ASSERT_TRUE(plan.Compute().ok());
    const AssemblyNames names = AssemblyNamesFor(plan);
    CodeBuffer bytes;
    AssemblyText text;
    bytes.Reset();
    text.Reset(names, function.cfg());
    for (const CodeOutput out : {CodeOutput(bytes), CodeOutput(text)}) {
      random_.seed(1);
      Assembler assembler;
      assembler.Start(out, max_bytes);
      assembler.SetFeatures(features.bits());
      write(assembler);
      assembler.Finish();
    }

    Arena arena;
    std::string file;
    const auto sink = [&](std::string_view piece) { file += piece; };
    FunctionCode& code =
        compiled.functions.emplace_back(bytes.Finish(function.cfg().helpers(), arena));
    code.symbol = function.cfg().function();
    code.code.align_log2 = std::max(code.code.align_log2, kElfTarget.function_align_log2);
    ASSERT_TRUE(WriteObject(compiled, plan, sink).ok());
    Save("floe.o", std::exchange(file, ""));
    const FunctionText lines[] = {text.Finish(arena)};
    ASSERT_TRUE(WriteAssembly(plan, names, lines, sink).ok());
    Save("code.s", file);
    Shell("llvm-mc-19 -triple=armv7-linux-gnueabihf -filetype=obj code.s -o llvm.o");
    Shell("arm-linux-gnueabihf-as --fatal-warnings code.s -o gnu.o");
  }

  // The tool must say the same of Floe's object as of each reference's.
  static void ExpectSame(const std::string& tool) {
    for (const char* name : {"floe", "llvm", "gnu"}) {
      Shell(Concat("cp ", name, ".o it.o && (", tool, ") >", name, ".txt"));
    }
    Shell("test -s floe.txt && diff floe.txt llvm.txt && diff floe.txt gnu.txt");
  }
  // Bytes, relocations, and what the mapping symbols call data.
  static void ExpectSameCode() { ExpectSame("llvm-objdump-19 -dr it.o"); }

  uint32_t Below(uint32_t limit) { return random_() % limit; }
  int32_t Within(int32_t limit) {
    const auto size = static_cast<int32_t>(Below(2) == 0 ? limit : Below(limit));
    return Below(2) == 0 ? size : -size;
  }

  uint32_t RandomImmediate(const Instr& instr, bool is_quad) {
    const uint32_t lowest = Below(32);
    const auto shift = static_cast<Shift>(Below(4));
    switch (EncodingOf(instr.opcode).detail) {
      case Detail::kRotatedByte: return std::rotr(Below(256), static_cast<int>(lowest & ~1));
      case Detail::kShift: return ShiftBy(shift, lowest);
      case Detail::kShiftKind: return ShiftByRegister(shift);
      case Detail::kHalfword: return Below(1 << 16);
      case Detail::kFieldToExtract:
      case Detail::kFieldToInsert: return BitField(lowest, 1 + Below(32 - lowest));
      case Detail::kRotation: return lowest & 24;
      case Detail::kCoreList: return Below(1 << 13) | UnitsOf(R(Below(12)), kLr);
      case Detail::kDoubleList: return 1 + Below(std::min(16U, 32 - NumberOf(instr.regs[0])));
      case Detail::kFloatByte: return Below(256);
      case Detail::kLaneConstant:
        return (1 + Below(254)) << 8 * (instr.size == 8 ? 0 : Below(instr.size));
      case Detail::kLeftCount: return Below(8 * instr.size);
      case Detail::kRightCount: return 1 + Below(8 * instr.size);
      case Detail::kByteIndex: return Below(is_quad ? 16 : 8);
      case Detail::kLane:
      case Detail::kLaneToSplat: return Below(8 / instr.size);
      default: return 0;
    }
  }

  MemoryOperand RandomAddress(const Encoding& encoding, Reg base, Reg index) {
    const bool is_word = encoding.detail == Detail::kWordAddress;
    if (IsBaseOnly(encoding.detail)) return {base};
    if (encoding.detail == Detail::kFloatAddress) return {base, 4 * Within(255)};
    if (encoding.indexing == Indexing::kOffset && Below(2) == 0) {
      return {base, 0, index, static_cast<uint8_t>(is_word ? 1 << Below(8) : 1)};
    }
    return {base, Within(is_word ? 4095 : 255)};
  }

  Instr RandomInstr(Opcode opcode, uint8_t size) {
    const Encoding& encoding = EncodingOf(opcode);
    Instr instr = {.opcode = opcode, .size = size};
    if (encoding.is_conditional()) instr.condition = static_cast<Condition>(Below(15));
    // Many forms want their core registers distinct, so a pair has r4 and r5 or r8 and r9 to
    // itself.
    Reg core[] = {kR0, kR1, kR2, kR3, kR6, kR7, kR10, kR11, kIp, kLr};
    std::ranges::shuffle(core, random_);
    const bool is_quad = Below(2) == 0 || ((opcode == kVuzp || opcode == kVzip) && size == 4);
    for (unsigned i = 0; i < encoding.num_regs; ++i) {
      Bank bank = encoding.regs[i].bank;
      if (bank == Bank::kFloat) bank = size == 8 ? Bank::kDouble : Bank::kSingle;
      if (bank == Bank::kVector || (encoding.detail == Detail::kTable && i == 1)) {
        bank = is_quad ? Bank::kQuad : Bank::kDouble;
      }
      const Reg choices[] = {core[i], S(Below(32)), D(Below(32)), Q(Below(16))};
      instr.regs[i] = choices[IndexOf(bank)];
      if (encoding.regs[i].shift == Encoding::Register::kImplied) {
        instr.regs[i - 1] = Below(2) == 0 ? kR4 : kR8;
        instr.regs[i] = R(NumberOf(instr.regs[i - 1]) + 1);
      }
    }
    instr.immediate = RandomImmediate(instr, is_quad);
    return encoding.has_address() ? instr.At(RandomAddress(encoding, core[4], core[5])) : instr;
  }

  Instr RandomLiteralLoad() {
    constexpr Anchor kAnchors[] = {Anchor::kSymbol, Anchor::kGot, Anchor::kTlsOffset,
                                   Anchor::kTlsGot, kTlsIndexAnchor};
    if (Below(2) == 0) {
      const bool is_double = Below(2) == 0;
      return {.opcode = kConstant,
              .regs = {is_double ? D(3) : S(3)},
              .immediate = Below(200),
              .id = is_double ? Below(2) : 0};
    }
    const Anchor anchor = kAnchors[Below(5)];
    const bool has_addend = anchor == Anchor::kSymbol || anchor == Anchor::kTlsOffset;
    return {.opcode = kLoadAddress,
            .condition = static_cast<Condition>(Below(15)),
            .regs = {R(Below(12))},
            .anchor = anchor,
            .immediate = static_cast<uint32_t>(has_addend ? Within(100000) : 0),
            .id = IndexOf(anchor <= Anchor::kGot ? kSymbol : kVariable)};
  }

  void WriteBranchesAndTables(Assembler& out) {
    const IdRange<CodeLabel> labels = out.NewLabels(40);
    for (const CodeLabel label : labels) {
      const auto condition = static_cast<Condition>(Below(15));
      out.Bind(label);
      out.Emit(Instr::To(kBranch, labels[Below(40)]).If(condition));
      out.Emit(Instr::To(kCallSymbol, kSymbol));
      out.Emit(Instr::To(kTailCallSymbol, kSymbol).If(condition));
      out.Emit({.opcode = kLoadAddress,
                .regs = {kR1},
                .anchor = Anchor::kLabel,
                .id = IndexOf(labels[Below(40)])});
      out.Emit(RandomLiteralLoad());
      Vector<CodeLabel> table(1 + Below(400));
      for (CodeLabel& target : table) target = labels[Below(40)];
      out.JumpThroughTable(kR2, table);
      out.NoteGap();
    }
  }

  std::mt19937 random_;
};

TEST_F(Arm32AssemblerTest, EveryFormAtEverySizeIsEncodedAsLlvmMcDoes) {
  Build([&](Assembler& out) {
    for (uint16_t number = 0; number < kNumOpcodes; ++number) {
      const Opcode opcode{number};
      const unsigned sizes = EncodingOf(opcode).sizes;
      // A form that has no sizes must ignore the one that it is given.
      for (uint8_t size = 1; size <= 8 && !IsPseudo(opcode); size *= 2) {
        if (sizes != 0 && (sizes & size) == 0) continue;
        for (int i = 0; i < (sizes != 0 ? 40 : 10); ++i) out.Emit(RandomInstr(opcode, size));
      }
    }
  });
  ExpectSameCode();
}

// The assemblers refuse a literal that is out of reach.
TEST_F(Arm32AssemblerTest, LiteralsStayInReachHoweverDenseOrSparseTheyAre) {
  Build([&](Assembler& out) {
    for (const uint32_t rarity : {1, 2, 5, 30, 250, 1100}) {
      for (int i = 0; i < 4000; ++i) {
        out.Emit(Below(rarity) == 0 ? RandomLiteralLoad() : Instr::Of(kMovR, {kR0, kR1}));
        if (Below(1500) == 0) out.NoteGap();
      }
    }
  });
  ExpectSameCode();
}

TEST_F(Arm32AssemblerTest, BranchesCallsAndTablesFindTheirTargets) {
  Build([&](Assembler& out) { WriteBranchesAndTables(out); });
  ExpectSameCode();
}

TEST_F(Arm32AssemblerTest, AFunctionPastTheReachOfABranchHasNoneButRoundItsPools) {
  Build([&](Assembler& out) { WriteBranchesAndTables(out); }, 1 << 25);
  ExpectSameCode();
  Shell(
      "! grep -E '^\tb(l|eq|ne|lo|hs|gt|lt) ' code.s && ! llvm-objdump-19 -r floe.o | grep JUMP24");
}

TEST_F(Arm32AssemblerTest, AttributesAreThoseThatTheDirectivesGive) {
  for (const char* list : {"", "+d32", "+fp16", "+vfp4d16", "+neon", "+neon,+vfp4,+hwdiv-arm"}) {
    Build([](Assembler& out) { out.Emit(Instr::Of(kBx, {kLr})); }, 0, Features().With(list));
    ExpectSame(
        "arm-linux-gnueabihf-readelf -hA it.o | grep 'Tag_\\|Flags' | grep -v 'CPU_name\\|HP_ext'");
  }
}

TEST(Arm32ImmediatesTest, RotatedFieldFindsEveryRotatedByteAndNothingElse) {
  std::mt19937 random(1);
  for (int i = 0; i < 100000; ++i) {
    const uint32_t value = std::rotr<uint32_t>(random() % 1024, static_cast<int>(random() % 32));
    std::optional<uint32_t> expected;
    for (int count = 30; count >= 0; count -= 2) {
      if (std::rotl(value, count) <= 0xff) expected = count << 7 | std::rotl(value, count);
    }
    ASSERT_EQ(RotatedField(value), expected) << value;
  }
}

TEST(Arm32ImmediatesTest, FloatFieldTakesFourBitsOfFractionAndThreeOfExponent) {
  for (uint32_t field = 0; field < 256; ++field) {
    const double value =
        (field >= 128 ? -1.0 : 1.0) * ((16 + field % 16) << (field / 16 % 8 ^ 4)) / 128;
    EXPECT_EQ(FloatField(std::bit_cast<uint64_t>(value), 8), field);
    EXPECT_EQ(FloatField(std::bit_cast<uint32_t>(static_cast<float>(value)), 4), field);
  }
  for (const double value : {0.0, -0.0, 0.0625, 32.0, 1.03125, 0.1}) {
    EXPECT_EQ(FloatField(std::bit_cast<uint64_t>(value), 8), std::nullopt) << value;
    EXPECT_EQ(FloatField(std::bit_cast<uint32_t>(static_cast<float>(value)), 4), std::nullopt);
  }
}

}  // namespace
}  // namespace floe::arm32
