#include "src/target/x86_64/asm/parser.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "src/support/strings.h"
#include "src/target/x86_64/asm/printer.h"

namespace floe::x86_64 {
namespace {

// These two are indexed by the logarithm of a size.
constexpr std::string_view kSuffixes = "bwlq";
constexpr std::string_view kPointerSizes[] = {"byte", "word", "dword", "qword", "xmmword"};

struct AsmOperand {
  enum Kind : uint8_t { kRegister, kMemory, kImmediate };

  Kind kind = kRegister;
  unsigned size = 0;  // 0 where the text doesn't say.
  Reg reg = kNo<Reg>;
  MemoryOperand memory = {};
  int64_t immediate = 0;
};

struct Line {
  std::string mnemonic;              // With its prefix.
  std::vector<AsmOperand> operands;  // In Intel order.
};

class LineReader {
 public:
  LineReader(std::string_view text, bool is_intel) : rest_(text), is_intel_(is_intel) {}

  std::optional<Line> Read() {
    if (Accept(".byte ")) return ReadBytes();
    Line line = {std::string(Word()), {}};
    if (line.mnemonic == "lock" || line.mnemonic == "rep") AppendTo(line.mnemonic, " ", Word());
    if (line.mnemonic == "rep nop") line.mnemonic = "pause";
    if (AtEnd()) return line;
    do {
      line.operands.push_back(is_intel_ ? IntelOperand() : AttOperand());
    } while (ok_ && Accept(","));
    if (!ok_ || !AtEnd()) return std::nullopt;
    if (!is_intel_) std::ranges::reverse(line.operands);
    return line;
  }

 private:
  void Expect(bool holds) { ok_ &= holds; }
  bool AtEnd() {
    while (ConsumePrefix(&rest_, " ")) {
    }
    return rest_.empty();
  }
  bool Accept(std::string_view text) { return !AtEnd() && ConsumePrefix(&rest_, text); }
  bool AtNumber() { return !AtEnd() && (absl::ascii_isdigit(rest_[0]) || rest_[0] == '-'); }

  std::string_view Word() {
    if (AtEnd()) return {};
    const size_t size = std::ranges::find_if_not(rest_, absl::ascii_isalnum) - rest_.begin();
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  int64_t Number() {
    const bool is_negative = Accept("-");
    std::string_view digits = Word();
    const int base = ConsumePrefix(&digits, "0x") ? 16 : digits.starts_with('0') ? 8 : 10;
    uint64_t number = 0;
    const char* begin = digits.data();
    const char* end = begin + digits.size();
    const std::from_chars_result result = std::from_chars(begin, end, number, base);
    Expect(result.ec == std::errc() && result.ptr == end);
    return static_cast<int64_t>(is_negative ? -number : number);
  }

  // Portable code still spells xgetbv so, for assemblers that predate it.
  std::optional<Line> ReadBytes() {
    const bool is_xgetbv = Number() == 0x0f && Accept(",") && Number() == 0x01 && Accept(",") &&
                           Number() == 0xd0 && AtEnd();
    return ok_ && is_xgetbv ? std::optional(Line{"xgetbv", {}}) : std::nullopt;
  }

  NamedRegister Register() {
    Expect(is_intel_ || Accept("%"));
    const std::optional<NamedRegister> named = FindRegister(Word());
    Expect(named.has_value());
    return named.value_or(NamedRegister{kRax, 8});
  }
  AsmOperand RegisterOperand() {
    const auto [reg, size] = Register();
    return {.size = size, .reg = reg};
  }
  Reg AddressRegister() {
    const auto [reg, size] = Register();
    Expect(size == 8);
    return reg;
  }
  void ReadScale(MemoryOperand& memory) {
    const uint64_t scale = Number();
    Expect(std::has_single_bit(scale) && scale <= 8);
    memory.scale = scale;
  }
  void ReadDisplacement(MemoryOperand& memory) {
    const int64_t term = Number();
    Expect(FitsSigned(term, 32) && FitsSigned(term + memory.displacement, 32));
    if (ok_) memory.displacement += term;
  }

  AsmOperand AttOperand() {
    if (Accept("$")) return {.kind = AsmOperand::kImmediate, .immediate = Number()};
    if (rest_.starts_with('%')) return RegisterOperand();
    MemoryOperand memory;
    if (AtNumber()) ReadDisplacement(memory);
    Expect(Accept("("));
    if (!AtEnd() && rest_[0] != ',') memory.base = AddressRegister();
    if (Accept(",")) {
      memory.index = AddressRegister();
      if (Accept(",")) ReadScale(memory);
    }
    Expect(Accept(")"));
    return {.kind = AsmOperand::kMemory, .memory = memory};
  }

  AsmOperand IntelOperand() {
    if (AtNumber()) return {.kind = AsmOperand::kImmediate, .immediate = Number()};
    AsmOperand operand = {.kind = AsmOperand::kMemory};
    for (unsigned i = 0; i < std::size(kPointerSizes) && operand.size == 0; ++i) {
      if (Accept(kPointerSizes[i])) operand.size = 1 << i;
    }
    if (operand.size == 0 && !rest_.starts_with('[')) return RegisterOperand();
    Expect((operand.size == 0 || Accept("ptr")) && Accept("["));
    do {
      ReadIntelTerm(operand.memory);
    } while (ok_ && (Accept("+") || rest_.starts_with('-')));
    Expect(Accept("]"));
    return operand;
  }

  void ReadIntelTerm(MemoryOperand& memory) {
    if (AtNumber()) return ReadDisplacement(memory);
    const Reg reg = AddressRegister();
    const bool is_scaled = Accept("*");
    if (is_scaled) ReadScale(memory);
    Reg& place = is_scaled || memory.base != kNo<Reg> ? memory.index : memory.base;
    Expect(std::exchange(place, reg) == kNo<Reg>);
  }

  std::string_view rest_;
  const bool is_intel_;
  bool ok_ = true;
};

// Tries one form on one line.
class Matcher {
 public:
  Matcher(Opcode opcode, bool is_intel)
      : encoding_(EncodingOf(opcode)),
        syntax_(kSyntaxes[IndexOf(opcode)]),
        is_intel_(is_intel),
        instr_{.opcode = opcode, .size = 0, .regs = {kNo<Reg>, kNo<Reg>, kNo<Reg>}} {}

  std::optional<Instr> Match(std::string_view mnemonic, std::span<const AsmOperand> operands) {
    const bool has_immediate = encoding_.immediate != ImmediateKind::kNoImm;
    if (operands.size() != syntax_.num_operands + (has_immediate ? 1U : 0U)) return std::nullopt;
    if (!MatchMnemonic(mnemonic)) return std::nullopt;
    for (unsigned i = 0; i < syntax_.num_operands; ++i) {
      if (!MatchOperand(syntax_.operands[i], operands[i])) return std::nullopt;
    }
    if (!is_sized()) instr_.size = 8;
    if (is_sized() && (instr_.size < SmallestSize(encoding_.sizing) || instr_.size > 8)) {
      return std::nullopt;
    }
    if (has_immediate && !MatchImmediate(operands.back())) return std::nullopt;
    return instr_;
  }

 private:
  bool is_sized() const { return IsSized(encoding_.sizing); }
  bool SetSize(unsigned size) {
    const unsigned before = std::exchange(instr_.size, size);
    return before == 0 || before == size;
  }

  bool MatchMnemonic(std::string_view text) {
    if (encoding_.is_locked && !ConsumePrefix(&text, "lock ")) return false;
    const std::string_view usual = MnemonicOf(instr_.opcode), wide = WideMnemonicOf(instr_.opcode);
    if (!wide.empty()) return text == wide ? SetSize(8) : text == usual && SetSize(4);
    if (!ConsumePrefix(&text, usual)) return false;
    if (!encoding_.has_condition) return MatchSuffix(text);
    for (uint8_t i = 0; i < 16; ++i) {
      std::string_view rest = text;
      instr_.condition = Condition{i};
      if (ConsumePrefix(&rest, NameOf(instr_.condition)) && MatchSuffix(rest)) return true;
    }
    return false;
  }

  bool MatchSuffix(std::string_view text) {
    if (text.empty()) return true;
    const size_t log2 = kSuffixes.find(text[0]);
    return is_sized() && !is_intel_ && text.size() == 1 && log2 != kSuffixes.npos &&
           SetSize(1 << log2);
  }

  bool MatchOperand(Syntax::Operand wanted, const AsmOperand& given) {
    if (wanted.kind == Syntax::kMemory) {
      instr_.memory = given.memory;
      return given.kind == AsmOperand::kMemory &&
             (given.size == 0 || !is_sized() || SetSize(given.size));
    }
    if (given.kind != AsmOperand::kRegister) return false;
    if (wanted.kind == Syntax::kCount) return given.reg == kRcx && given.size == 1;
    const Reg before = std::exchange(instr_.regs[wanted.index], given.reg);
    if (before != kNo<Reg> && before != given.reg) return false;
    if (wanted.kind == Syntax::kVector || wanted.kind == Syntax::kHalf) return IsXmm(given.reg);
    if (wanted.kind == Syntax::kSized) return !IsXmm(given.reg) && SetSize(given.size);
    return given.size == Syntax::BytesOf(wanted.kind);
  }

  bool MatchImmediate(const AsmOperand& given) {
    if (given.kind != AsmOperand::kImmediate) return false;
    instr_.immediate = given.immediate;
    const unsigned bits = IsByte(encoding_.immediate) ? 8 : 8 * instr_.size;
    if (bits < 64) return FitsSigned(given.immediate, bits) || FitsUnsigned(given.immediate, bits);
    return encoding_.immediate == ImmediateKind::kWholeImm || FitsSigned(given.immediate, 32);
  }

  const Encoding& encoding_;
  const Syntax& syntax_;
  const bool is_intel_;
  Instr instr_;
};

bool IsAllowed(Opcode opcode, Features features) {
  return !IsPseudo(opcode) && !Has(opcode, FormTrait::kAlias) &&
         features.has(RequiredFeature(opcode)) && opcode != kPushR && opcode != kPopR &&
         opcode != kLeave && !EncodingOf(opcode).is_256 &&
         EncodingOf(opcode).immediate != ImmediateKind::kRegisterImm &&
         !DescriptorOf(opcode).has(Descriptor::kCalls | Descriptor::kTerminates);
}

std::optional<Instr> FindForm(std::string_view mnemonic, std::span<const AsmOperand> operands,
                              bool is_intel, Features features) {
  for (uint16_t number = 0; number < kNumOpcodes; ++number) {
    if (!IsAllowed(Opcode{number}, features)) continue;
    if (const auto instr = Matcher(Opcode{number}, is_intel).Match(mnemonic, operands))
      return instr;
  }
  return std::nullopt;
}

}  // namespace

std::optional<NamedRegister> FindRegister(std::string_view name) {
  const bool is_ymm = name.starts_with('y');
  for (uint8_t number = 0; number < 16; ++number) {
    const Reg xmm{static_cast<uint8_t>(IndexOf(kXmm0) + number)};
    if (name == Concat(is_ymm ? "ymm" : "xmm", number)) return {{xmm, is_ymm ? 32U : 16U}};
    for (unsigned size = 1; size <= 8 && Reg{number} != kRsp; size *= 2) {
      if (name == NameOf(Reg{number}, size)) return {{Reg{number}, size}};
    }
  }
  return std::nullopt;
}

std::optional<ParsedInstr> ParseInstr(std::string_view text, bool is_intel, Features features) {
  const std::string lowered = absl::AsciiStrToLower(ForAbseil(text));
  std::optional<Line> line = LineReader(lowered, is_intel).Read();
  if (!line) return std::nullopt;
  std::vector<AsmOperand>& operands = line->operands;
  const bool has_ymm = std::ranges::count(operands, 32U, &AsmOperand::size) != 0;
  if (has_ymm && std::ranges::count(operands, 32U, &AsmOperand::size) != std::ssize(operands)) {
    return std::nullopt;
  }
  if (line->mnemonic.starts_with("xchg")) {
    std::ranges::sort(operands, std::greater(), &AsmOperand::kind);
  }
  std::string_view mnemonic = line->mnemonic;
  if (const std::optional<Instr> instr = FindForm(mnemonic, operands, is_intel, features)) {
    if (has_ymm && !EncodingOf(instr->opcode).is_vex) return std::nullopt;
    return {{*instr, kNo<Reg>, has_ymm}};
  }

  if (!features.has(kAvx) || !ConsumePrefix(&mnemonic, "v") || operands.size() < 3 ||
      operands[1].kind != AsmOperand::kRegister || !IsXmm(operands[1].reg)) {
    return std::nullopt;
  }
  const Reg first_source = operands[1].reg;
  operands.erase(operands.begin() + 1);
  const std::optional<Instr> instr = FindForm(mnemonic, operands, is_intel, features);
  if (!instr || EncodingOf(instr->opcode).is_vex) return std::nullopt;
  return {{*instr, first_source, has_ymm}};
}

}  // namespace floe::x86_64
