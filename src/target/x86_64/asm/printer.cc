#include "src/target/x86_64/asm/printer.h"

#include <utility>

#include "src/code/assembly_text.h"
#include "src/support/bits.h"
#include "src/support/check.h"

namespace floe::x86_64 {
namespace {

// These two are indexed by the logarithm of a size.
constexpr const char* kSizeSuffixes[] = {"b", "w", "l", "q"};
constexpr const char* kGprNames[][16] = {
    {"al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil",  //
     "r8b", "r9b", "r10b", "r11b", "r12b", "r13b", "r14b", "r15b"},
    {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di",  //
     "r8w", "r9w", "r10w", "r11w", "r12w", "r13w", "r14w", "r15w"},
    {"eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi",  //
     "r8d", "r9d", "r10d", "r11d", "r12d", "r13d", "r14d", "r15d"},
    {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi",  //
     "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15"},
};
constexpr const char* kConditionNames[] = {"o", "no", "b", "ae", "e", "ne", "be", "a",
                                           "s", "ns", "p", "np", "l", "ge", "le", "g"};

void PrintGpr(Reg reg, unsigned size_log2, AssemblyText& out) {
  Check(!IsXmm(reg), "an operand is not the general register that its form needs");
  out.Append("%", kGprNames[size_log2][IndexOf(reg)]);
}

const char* ModifierOf(Anchor anchor) {
  switch (anchor) {
    case Anchor::kGot: return "@GOTPCREL";
    case Anchor::kTlsOffset: return "@TPOFF";
    case Anchor::kTlsGot: return "@GOTTPOFF";
    default: return "";
  }
}

void PrintMemory(const MemoryOperand& memory, AssemblyText& out) {
  const bool has_registers = memory.base != kNo<Reg> || memory.index != kNo<Reg>;
  const bool has_anchor = memory.anchor != Anchor::kNone;
  if (memory.in_fs || memory.in_gs) out.Append(memory.in_fs ? "%fs:" : "%gs:");
  if (memory.anchor == Anchor::kLabel) {
    out.AppendLabel(CodeLabel{memory.id});
  } else if (has_anchor) {
    out.AppendSymbol(SymbolId{memory.id}).Append(ModifierOf(memory.anchor));
  }
  if (memory.displacement != 0 || (!has_anchor && !has_registers)) {
    out.Append(has_anchor && memory.displacement > 0 ? "+" : "", memory.displacement);
  }
  if (memory.is_rip_relative()) out.Append("(%rip)");
  if (!has_registers) return;
  out.Append("(");
  if (memory.base != kNo<Reg>) PrintGpr(memory.base, 3, out);
  if (memory.index != kNo<Reg>) {
    PrintGpr(memory.index, 3, out.Append(","));
    out.Append(",", int{memory.scale});
  }
  out.Append(")");
}

void PrintMnemonic(const Instr& instr, unsigned size, AssemblyText& out) {
  const Encoding& encoding = EncodingOf(instr.opcode);
  const Syntax& syntax = kSyntaxes[IndexOf(instr.opcode)];
  const bool is_avx = instr.mode != VectorMode::kSse && !encoding.is_vex;
  out.Append(encoding.is_locked ? "\tlock " : is_avx ? "\tv" : "\t");
  if (const std::string_view wide = WideMnemonicOf(instr.opcode); !wide.empty()) {
    out.Append(size == 8 ? wide : MnemonicOf(instr.opcode));
    return;
  }
  out.Append(MnemonicOf(instr.opcode), encoding.has_condition ? NameOf(instr.condition) : "");
  if (instr.opcode == kMovRI && !FitsSigned(instr.immediate, 32) && size == 8) out.Append("abs");
  if (IsSized(encoding.sizing)) out.Append(kSizeSuffixes[Log2(size)]);
  // Nothing else would tell how much memory it reads.
  if (is_avx && syntax.operands[0].kind == Syntax::kHalf && encoding.shape == Encoding::kMemoryInRm)
    out.Append(instr.mode == VectorMode::kAvx256 ? "y" : "x");
}

void PrintVector(Reg reg, bool is_ymm, AssemblyText& out) {
  out.Append(is_ymm ? "%ymm" : "%xmm", IndexOf(reg) - IndexOf(kXmm0));
}

unsigned SizeOf(const Instr& instr) {
  if (EncodingOf(instr.opcode).sizing == Sizing::kWide) return 8;
  return instr.opcode == kMovRI ? instr.size_to_move() : instr.size;
}

int64_t ImmediateOf(const Instr& instr, unsigned size) {
  const bool is_byte = IsByte(EncodingOf(instr.opcode).immediate);
  return is_byte ? instr.immediate & 0xff : SignExtend(instr.immediate, 8 * size);
}

}  // namespace

void Print(const Instr& instr, AssemblyText& out) {
  Check(!IsPseudo(instr.opcode), "a pseudo-instruction reached the printer");
  const Encoding& encoding = EncodingOf(instr.opcode);
  const unsigned size = SizeOf(instr);
  PrintMnemonic(instr, size, out);

  const char* separator =
      DescriptorOf(instr.opcode).has(Descriptor::kCalls | Descriptor::kTerminates) ? " *" : " ";
  const auto start_operand = [&] { out.Append(std::exchange(separator, ", ")); };
  const bool is_wide = instr.mode == VectorMode::kAvx256;
  const bool has_vvvv = instr.mode != VectorMode::kSse && encoding.gains_vvvv();
  const auto print_vvvv_if = [&](bool is_its_turn) {
    if (!has_vvvv || !is_its_turn) return;
    start_operand();
    PrintVector(instr.vvvv, is_wide, out);
  };
  if (encoding.immediate == ImmediateKind::kRegisterImm) {
    start_operand();
    PrintVector(kXmmOrder[instr.immediate >> 4 & 15], is_wide, out);
  } else if (encoding.immediate != ImmediateKind::kNoImm) {
    start_operand();
    out.Append("$", ImmediateOf(instr, size));
  }
  const Syntax& syntax = kSyntaxes[IndexOf(instr.opcode)];
  for (unsigned i = syntax.num_operands; i-- > 0;) {
    const auto [kind, index] = syntax.operands[i];
    print_vvvv_if(i == 0 && encoding.avx != Encoding::kResult);
    start_operand();
    switch (kind) {
      case Syntax::kMemory: PrintMemory(instr.memory, out); break;
      case Syntax::kVector: PrintVector(instr.regs[index], is_wide, out); break;
      case Syntax::kHalf:
      case Syntax::kYmm: PrintVector(instr.regs[index], kind == Syntax::kYmm, out); break;
      case Syntax::kCount: out.Append("%cl"); break;
      case Syntax::kSized: PrintGpr(instr.regs[index], Log2(size), out); break;
      default: PrintGpr(instr.regs[index], Log2(Syntax::BytesOf(kind)), out); break;
    }
  }
  print_vvvv_if(encoding.avx == Encoding::kResult);
  out.Append("\n");
}

const char* NameOf(Reg reg, unsigned size) { return kGprNames[Log2(size)][IndexOf(reg)]; }

const char* NameOf(Condition condition) { return kConditionNames[IndexOf(condition)]; }

}  // namespace floe::x86_64
