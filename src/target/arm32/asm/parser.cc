#include "src/target/arm32/asm/parser.h"

#include <algorithm>
#include <charconv>
#include <string>

#include "absl/strings/ascii.h"
#include "src/support/strings.h"
#include "src/target/arm32/asm/printer.h"

namespace floe::arm32 {
namespace {

using Bank = Encoding::Bank;

// A line in lower case, with placeholders in place of its registers and its number; and those.
struct Tokens {
  std::string pattern;
  llvm::SmallVector<Reg, 4> regs;
  uint32_t number = 0;
};

// In decimal or hexadecimal.
std::optional<uint32_t> TakeNumber(std::string_view& rest) {
  const bool is_negative = ConsumePrefix(&rest, "-");
  const int base = ConsumePrefix(&rest, "0x") ? 16 : 10;
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), number, base);
  const size_t size = end - rest.data();
  const bool is_octal = base == 10 && size > 1 && rest[0] == '0';
  if (error != std::errc() || is_octal) return std::nullopt;
  rest.remove_prefix(size);
  return is_negative ? -number : number;
}

Tokens Tokenize(std::string_view rest) {
  Tokens tokens;
  while (!rest.empty()) {
    const size_t word = std::ranges::find_if_not(rest, absl::ascii_isalnum) - rest.begin();
    if (ConsumePrefix(&rest, "#")) {
      const std::optional<uint32_t> number = TakeNumber(rest);
      tokens.pattern += number.has_value() ? '#' : '?';
      tokens.number = number.value_or(0);
    } else if (const Reg reg = FindRegister(rest.substr(0, word)); reg != kNo<Reg>) {
      tokens.pattern += 'R';
      tokens.regs.push_back(reg);
      rest.remove_prefix(word);
    } else {
      const std::string_view token = rest.substr(0, std::max<size_t>(word, 1));
      if (token != " " && token != "\t") tokens.pattern += token;
      rest.remove_prefix(token.size());
    }
  }
  return tokens;
}

RegClass ClassOf(Bank bank, const Instr& instr) {
  switch (bank) {
    case Bank::kCore: return kCore;
    case Bank::kSingle: return kSingle;
    case Bank::kDouble: return kDouble;
    case Bank::kQuad: return kQuad;
    case Bank::kFloat: return instr.size == 8 ? kDouble : kSingle;
    default: return IsQuad(instr.regs[0]) ? kQuad : kDouble;
  }
}

bool HasRightBanks(const Instr& instr) {
  const Encoding& encoding = EncodingOf(instr.opcode);
  for (unsigned i = 0; i < encoding.num_regs; ++i) {
    if (!kRegisterFile.Holds(ClassOf(encoding.regs[i].bank, instr), instr.regs[i]) ||
        encoding.regs[i].shift == Encoding::Register::kImplied) {
      return false;
    }
  }
  return true;
}

bool HasRightImmediate(const Instr& instr) {
  const uint32_t value = instr.immediate;
  switch (EncodingOf(instr.opcode).detail) {
    case Detail::kNoDetail:
    case Detail::kShift:
    case Detail::kRotation:
    case Detail::kWidening:
    case Detail::kSplat:
    case Detail::kBareAddress:
    case Detail::kVectorAddress: return value == 0;
    case Detail::kRotatedByte: return IsRotatedByte(value);
    case Detail::kHalfword: return value <= 0xffff;
    case Detail::kLeftCount: return value < 8U * instr.size;
    case Detail::kRightCount: return value - 1 < 8U * instr.size;
    case Detail::kByteIndex: return value < (IsQuad(instr.regs[0]) ? 16 : 8);
    case Detail::kWordAddress:
    case Detail::kHalfAddress:
    case Detail::kFloatAddress: return Reaches(instr.opcode, 0, instr.displacement());
    default: return false;
  }
}

// The form with these operands, if the printer would then give the line's pattern.
std::optional<Instr> TryForm(Opcode opcode, uint8_t size, const Tokens& line) {
  const Encoding& encoding = EncodingOf(opcode);
  if (line.regs.size() != encoding.num_regs + (encoding.has_address() ? 1U : 0U))
    return std::nullopt;
  Instr instr = {.opcode = opcode, .size = size, .immediate = line.number};
  std::copy_n(line.regs.begin(), encoding.num_regs, instr.regs.begin());
  if (encoding.has_address()) instr.base = line.regs.back();
  if (!IsEncodable(instr) || (encoding.has_address() && !IsCore(instr.base))) return std::nullopt;
  const Tokens printed = Tokenize(Format(instr));
  if (printed.pattern != line.pattern || printed.number != line.number) return std::nullopt;
  // For two lanes, these are other names of vtrn, and their own encodings are undefined.
  if ((opcode == kVzip || opcode == kVuzp) && size == 4 && IsDouble(instr.regs[0]))
    instr.opcode = kVtrn;
  return instr;
}

}  // namespace

Reg FindRegister(std::string_view name) {
  if (name == "r14") return kLr;
  if (name == "fp") return kR11;
  for (uint8_t number = 0; number < kNumRegs; ++number) {
    const Reg reg{number};
    if (kRegisterFile.registers[number].name == name && reg != kIp && reg != kSp && reg != kPc) {
      return reg;
    }
  }
  return kNo<Reg>;
}

bool IsEncodable(const Instr& instr) {
  const unsigned sizes = EncodingOf(instr.opcode).sizes;
  return (sizes == 0 || (sizes & instr.size) != 0) && HasRightBanks(instr) &&
         HasRightImmediate(instr);
}

std::optional<Instr> ParseInstr(std::string_view line, Features features) {
  const std::string lowered = absl::AsciiStrToLower(std::string(line));
  const Tokens tokens = Tokenize(lowered);
  for (uint16_t number = 0; number < kNumOpcodes; ++number) {
    const Opcode opcode{number};
    const std::string_view syntax = kSyntaxes[number];
    // A predicated form has the text of a plain one, so without it at most one form matches.
    if (IsPseudo(opcode) || !lowered.starts_with(syntax.substr(0, syntax.find_first_of(". "))) ||
        !features.has(RequiredFeature(opcode)) ||
        DescriptorOf(opcode).has(Descriptor::kCalls | Descriptor::kTerminates |
                                 Descriptor::kHasCondition)) {
      continue;
    }
    for (const uint8_t size : {1, 2, 4, 8}) {
      if (const std::optional<Instr> instr = TryForm(opcode, size, tokens)) return instr;
    }
  }
  return std::nullopt;
}

}  // namespace floe::arm32
