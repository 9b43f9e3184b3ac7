#include "src/target/arm32/asm/printer.h"

#include <bit>
#include <cassert>
#include <iterator>

#include "absl/strings/str_cat.h"
#include "src/code/assembly_text.h"
#include "src/support/bits.h"
#include "src/support/strings.h"

namespace floe::arm32 {
namespace {

std::string_view NameOf(Reg reg) { return kRegisterFile.registers[IndexOf(reg)].name; }

std::string_view NameOfShift(uint32_t field) {
  constexpr const char* kNames[] = {"lsl", "lsr", "asr", "ror"};
  return kNames[field >> 5 & 3];
}

std::string AsList(Reg reg) {
  return IsQuad(reg) ? RegisterList(HalfOf(reg, 0), 3) : RegisterList(reg, 1);
}

std::string Number(uint32_t value) {
  return value < 0x1000 ? Concat("#", value) : Concat("#0x", absl::Hex(value));
}

// Every such float is a whole number of 128ths, so seven decimals are exact.
std::string FloatNumber(uint32_t field) {
  const uint32_t steps = (16 + (field & 15)) << ((field >> 4 & 7) ^ 4);
  return Concat(field >= 0x80 ? "#-" : "#", steps / 128, ".",
                absl::Dec(steps % 128 * 78125, absl::kZeroPad7));
}

std::string LaneNumber(uint32_t lane, unsigned size) {
  if (size != 8) return Number(lane);
  std::string text = "#0x";
  for (int bit = 7; bit >= 0; --bit) text += (lane >> bit & 1) != 0 ? "ff" : "00";
  return text;
}

std::string AddressText(const Instr& instr, const Encoding& encoding) {
  const std::string_view base = NameOf(instr.base);
  if (encoding.indexing == Indexing::kPost) {
    return encoding.detail == Detail::kVectorAddress
               ? Concat("[", base, "]!")
               : Concat("[", base, "], #", instr.displacement());
  }
  if (encoding.indexing == Indexing::kPre)
    return Concat("[", base, ", #", instr.displacement(), "]!");
  if (instr.scale > 1) {
    return Concat("[", base, ", ", NameOf(instr.index), ", lsl #", Log2(instr.scale), "]");
  }
  if (instr.scale == 1) return Concat("[", base, ", ", NameOf(instr.index), "]");
  return instr.immediate == 0 ? Concat("[", base, "]")
                              : Concat("[", base, ", #", instr.displacement(), "]");
}

std::string RegisterText(const Instr& instr, Detail detail, unsigned i) {
  const Reg reg = instr.regs[i];
  switch (detail) {
    case Detail::kShiftKind:
      if (i + 1 < EncodingOf(instr.opcode).num_regs) break;
      return Concat(NameOfShift(instr.immediate), " ", NameOf(reg));
    case Detail::kDoubleList: return RegisterList(reg, LowMask(instr.immediate));
    case Detail::kVectorAddress: return AsList(reg);
    case Detail::kTable:
      if (i == 1) return AsList(reg);
      break;
    case Detail::kLane:
    case Detail::kLaneToSplat:
      if (IsCore(reg) || (detail == Detail::kLaneToSplat && i == 0)) break;
      return Concat(NameOf(reg), "[", instr.immediate, "]");
    default: break;
  }
  return std::string(NameOf(reg));
}

// The operand that follows the registers, if there is one.
std::string DetailText(const Instr& instr, const Encoding& encoding) {
  const uint32_t value = instr.immediate;
  if (encoding.has_address()) return AddressText(instr, encoding);
  switch (encoding.detail) {
    case Detail::kRotatedByte:
    case Detail::kHalfword:
    case Detail::kLeftCount:
    case Detail::kRightCount:
    case Detail::kByteIndex: return Number(value);
    case Detail::kShift: return value == 0 ? "" : Concat(NameOfShift(value), " #", value >> 7);
    case Detail::kFieldToExtract:
    case Detail::kFieldToInsert: return Concat("#", value & 0xff, ", #", value >> 8);
    case Detail::kRotation: return value == 0 ? "" : Concat("ror #", value);
    case Detail::kCoreList: return RegisterList(kR0, value);
    case Detail::kFloatByte: return FloatNumber(value);
    case Detail::kLaneConstant: return LaneNumber(value, instr.size);
    default: return "";
  }
}

// Fills in the size, and the registers and the base that % names. The condition goes before the
// type.
std::string Expand(std::string_view syntax, const Instr& instr) {
  const size_t stem = std::min(syntax.find_first_of(". "), syntax.size());
  std::string text = Concat("\t", syntax.substr(0, stem), SuffixOf(instr.condition));
  bool is_in_operands = false;
  for (size_t i = stem; i < syntax.size(); ++i) {
    is_in_operands |= syntax[i] == ' ';
    if (!is_in_operands && (syntax[i] == '#' || syntax[i] == '@')) {
      AppendTo(text, (syntax[i] == '#' ? 8 : 16) * instr.size);
    } else if (syntax[i] == '%') {
      text += NameOf(syntax[++i] == 'b' ? instr.base : instr.regs[syntax[i] - '0']);
    } else {
      text += syntax[i];
    }
  }
  return text;
}

}  // namespace

std::string Format(const Instr& instr) {
  const std::string_view syntax = kSyntaxes[IndexOf(instr.opcode)];
  std::string text = Expand(syntax, instr);
  if (syntax.find(' ') != std::string_view::npos) return text;
  const Encoding& encoding = EncodingOf(instr.opcode);
  std::string_view separator = " ";
  for (unsigned i = 0; i < encoding.num_regs; ++i, separator = ", ") {
    AppendTo(text, separator, RegisterText(instr, encoding.detail, i));
  }
  if (instr.anchor == Anchor::kLabel) return Concat(text, separator);
  const std::string last = DetailText(instr, encoding);
  return last.empty() ? text : Concat(text, separator, last);
}

void Print(const Instr& instr, AssemblyText& text) {
  text.Append(Format(instr));
  if (instr.anchor == Anchor::kLabel) text.AppendLabel(CodeLabel{instr.id});
  text.Append("\n");
}

std::string_view SuffixOf(Condition condition) {
  constexpr const char* kSuffixes[] = {"eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc",
                                       "hi", "ls", "ge", "lt", "gt", "le", ""};
  assert(IndexOf(condition) < std::size(kSuffixes));
  return kSuffixes[IndexOf(condition)];
}

std::string RegisterList(Reg first, uint32_t set) {
  std::string text;
  for (; set != 0; set &= set - 1) {
    const auto reg = static_cast<Reg>(IndexOf(first) + std::countr_zero(set));
    AppendTo(text, text.empty() ? "{" : ", ", NameOf(reg));
  }
  return text + "}";
}

}  // namespace floe::arm32
