#include "src/machine/select/asm_statement.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "src/support/strings.h"

namespace floe {
namespace {

constexpr uint32_t kMaxAlignLog2 = 7;  // CodeBuffer's limit.
constexpr std::string_view kMemoryLetters = "moVgX";
constexpr std::string_view kImmediateLetters = "ineZIJKLMNOsgX";

std::string Lowered(std::string_view text) { return absl::AsciiStrToLower(ForAbseil(text)); }

}  // namespace

absl::Status UnsupportedIntrinsic(std::string_view name, std::string_view reason) {
  return absl::UnimplementedError(Concat("unsupported intrinsic ",
                                         absl::Utf8SafeCHexEscape(ForAbseil(name)),
                                         reason.empty() ? "" : ": ", reason));
}

absl::Status SettleAsmRegisters(MachineCfg& code) {
  for (const MachineInstId id : code.bare_clobbers()) {
    const auto dropped = std::ranges::remove_if(code.operands(code[id]), [&](const Operand& it) {
      const Units units = code.registers().units(it.rule.fixed);
      return (units & code.frame().reserved & ~code.frame().written) != 0;
    });
    code[id].num_operands -= dropped.size();
  }
  const Units contested = code.frame().written & code.frame().reserved;
  if (contested == 0) return absl::OkStatus();
  const auto named = std::ranges::find_if(
      code.registers().registers, [=](const auto& reg) { return (reg.units & contested) != 0; });
  return absl::UnimplementedError(Concat("unsupported inline assembly: it takes ", named->name,
                                         ", which this function reserves"));
}

AsmStatement::AsmStatement(MachineCfg& code, const AsmSyntax& syntax, const BuiltinCall& call)
    : code_(code),
      syntax_(syntax),
      assembly_(*code.cfg().BuiltinCalled(call.inst)),
      lines_(SplitStatements(assembly_, code.cfg().abi().asm_comment)) {
  std::optional<AsmConstraints> constraints = ParseConstraints(assembly_.constraints);
  if (!constraints) {
    Fail("its constraints cannot be read");
    return;
  }
  constraints_ = *std::move(constraints);
  BindSlots(call);
  for (Slot& slot : slots_) {
    if (status_.ok() && slot.constraint->tie && !slot.constraint->is_output) CheckTie(slot);
    if (status_.ok()) PinNamed(slot);
  }
  // A name that is no register of Floe's, such as "memory" or "cc", asks for nothing more than
  // every statement gets.
  for (const std::string_view name : constraints_.clobbers) {
    const Reg reg = syntax_.find(Lowered(name));
    if (reg == kNo<Reg>) continue;
    clobbers_.push_back(reg);
    taken_ |= UnitsOf(reg);
  }
}

void AsmStatement::Fail(std::string_view fault) {
  status_.Update(absl::UnimplementedError("unsupported " + DescribeAssembly(assembly_, fault)));
}

void AsmStatement::FailAt(std::string_view line) {
  Fail(Concat(QuotedStart(line), " is no instruction that Floe can assemble here"));
}

Units AsmStatement::UnitsOf(Reg reg) const {
  return IndexOf(reg) < code_.registers().registers.size() ? code_.registers().units(reg) : 0;
}

void AsmStatement::BindSlots(const BuiltinCall& call) {
  const Cfg& cfg = code_.cfg();
  const Signature& signature = cfg.call_site(call.inst).signature;
  size_t arg = 0;
  size_t result = 0;
  for (const AsmConstraint& constraint : constraints_.operands) {
    const size_t count = signature.arg(arg).num_parts;
    const std::span<const VReg> all = constraint.is_result ? std::span<const VReg>(call.results)
                                                           : std::span<const VReg>(call.args);
    const size_t first = constraint.is_result ? result : arg;
    if (count == 0 || count > call.args.size() - arg || count > all.size() - first) break;
    const Value value = cfg.list(call.inst.list())[arg];
    slots_.push_back({&constraint, value, all.subspan(first, count)});
    arg += count;
    result += constraint.is_result ? count : 0;
    // Nothing would make it 0 or 1.
    if (constraint.is_result && cfg.type(value) == kI1) Fail("an output has the type i1");
  }
  if (slots_.size() != constraints_.operands.size() || result != call.results.size()) {
    Fail("its operands do not fit its constraints");
  }
}

void AsmStatement::CheckTie(const Slot& input) {
  const Slot& output = slots_[*input.constraint->tie];
  const auto class_of = [&](VReg vreg) { return code_[vreg].reg_class; };
  if (input.is_memory() ? input.value != output.value
                        : !std::ranges::equal(input.parts, output.parts, {}, class_of, class_of)) {
    Fail("tied operands cannot share a place");
  }
}

void AsmStatement::PinNamed(Slot& slot) {
  const AsmConstraint& constraint = *slot.constraint;
  if (constraint.register_name.empty()) {
    // Other letters name registers, which an instruction may use without saying so.
    const bool is_known = slot.is_memory() || AllowsRegister(slot) ||
                          (!constraint.is_output && constraint.tie) ||
                          (!constraint.is_output && constraint.AllowsAny(kImmediateLetters));
    if (!is_known && !lines_.empty()) Fail("a constraint is unknown, or unfit for its type");
    return;
  }
  const Reg reg = syntax_.find(Lowered(constraint.register_name));
  const bool fits =
      reg != kNo<Reg> && slot.parts.size() == 1 && !slot.is_memory() &&
      (UnitsOf(reg) == 0 ? !lines_.empty()
                         : code_.registers().Holds(code_[slot.parts[0]].reg_class, reg));
  if (fits) return Pin(slot, reg);
  // An empty template only passes values through, whichever register they are in.
  if (!lines_.empty() || (constraint.is_output && !constraint.tie)) {
    Fail(Concat("an operand cannot be held in ", Quoted(constraint.register_name)));
  }
}

void AsmStatement::Pin(Slot& slot, Reg reg) {
  slot.reg = reg;
  if (slot.constraint->tie) slots_[*slot.constraint->tie].reg = reg;
  taken_ |= UnitsOf(reg);
}

bool AsmStatement::AllowsRegister(const Slot& slot) const {
  const bool is_integer = code_[slot.parts[0]].reg_class == RegClass{0};
  return slot.constraint->AllowsAny(is_integer ? syntax_.integer_letters : syntax_.float_letters);
}

Reg AsmStatement::Pick(RegClass reg_class) {
  for (const Reg reg : code_.registers()[reg_class].order) {
    if ((UnitsOf(reg) & (taken_ | syntax_.not_to_pick)) == 0) return reg;
  }
  Fail("it needs more registers than there are");
  return code_.registers()[reg_class].order[0];
}

const AsmStatement::Slot* AsmStatement::Refer(uint32_t number) {
  if (number >= slots_.size()) Fail("it refers to an operand that it lacks");
  if (!status_.ok()) return nullptr;
  Slot& slot = slots_[number];
  if (slot.reg != kNo<Reg>) return &slot;
  const AsmConstraint& constraint = *slot.constraint;
  const Slot& leader = constraint.tie && !constraint.is_output ? slots_[*constraint.tie] : slot;
  if (slot.is_memory() ? leader.constraint->AllowsAny(kMemoryLetters) : AllowsRegister(leader)) {
    Pin(slot, Pick(code_[slot.parts[0]].reg_class));
  } else if (slot.is_memory() || code_.cfg()[slot.value].op() != Op::kConst || constraint.tie) {
    Fail("an operand does not meet its constraint");
  }
  return status_.ok() ? &slot : nullptr;
}

std::string AsmStatement::Substitute(std::string_view rest, Speller spell) {
  std::string text;
  while (!rest.empty()) {
    if (!ConsumePrefix(&rest, "$") || rest.starts_with('$')) {
      text.push_back(rest[0]);
      rest.remove_prefix(1);
      continue;
    }
    const bool is_braced = ConsumePrefix(&rest, "{");
    uint32_t number = UINT32_MAX;
    rest.remove_prefix(std::from_chars(rest.data(), rest.data() + rest.size(), number).ptr -
                       rest.data());
    char modifier = '\0';
    if (is_braced && ConsumePrefix(&rest, ":") && !rest.empty()) {
      modifier = std::exchange(rest, rest.substr(1))[0];
    }
    if (is_braced && !ConsumePrefix(&rest, "}")) number = UINT32_MAX;
    if (const Slot* slot = Refer(number)) text += spell(*slot, modifier);
  }
  return text;
}

int64_t AsmStatement::ImmediateOf(const Slot& slot) {
  const Inst constant = code_.cfg()[slot.value];
  if (!constant.type().is_int() || slot.parts.size() != 1) Fail("bad immediate");
  return constant.type() == kI1 ? -constant.signed_value() : constant.signed_value();
}

bool AsmStatement::AddCommonLine(std::string_view line) {
  if (Lowered(line) == "nop") {
    Add({.opcode = syntax_.nop}, {});
    return true;
  }
  if (!ConsumePrefix(&line, ".p2align ")) return false;
  // The power of two, a byte to fill with, and the most bytes to skip.
  const std::vector<std::string> fields = absl::StrSplit(ForAbseil(line), ',');
  uint32_t log2 = 0;
  uint32_t max_skip = UINT32_MAX;
  if (fields.size() > 3 || !absl::SimpleAtoi(fields[0], &log2) || log2 > kMaxAlignLog2 ||
      (fields.size() > 1 && !absl::StripAsciiWhitespace(fields[1]).empty()) ||
      (fields.size() > 2 && !absl::SimpleAtoi(fields[2], &max_skip))) {
    return false;
  }
  max_skip = std::min(max_skip, (1U << log2) - 1);
  if (max_skip != 0) {
    Add({.opcode = syntax_.align, .size = static_cast<uint8_t>(max_skip), .immediate = log2}, {});
  }
  return true;
}

void AsmStatement::Add(const MachineInst& inst, std::span<const Reg> regs) {
  code_.New(inst);
  for (const Reg reg : regs) code_.AddOperand({.vreg = kNo<VReg>, .reg = reg});
  ++body_size_;
}

void AsmStatement::PlaceEmpty(std::initializer_list<Operand> operands) {
  code_.Place(code_.New({.opcode = syntax_.statement}));
  for (const Operand& operand : operands) code_.AddOperand(operand);
}

void AsmStatement::PlaceBody() {
  const MachineInstId id = code_.New({.opcode = syntax_.statement, .immediate = body_size_});
  code_.Place(id);
  const RegisterFile& registers = code_.registers();
  const auto list = [&](Role role, Units& listed) {
    for (const Slot& slot : slots_) {
      const bool is_address_again =
          slot.is_memory() && !slot.constraint->is_output && slot.constraint->tie;
      if (UnitsOf(slot.reg) == 0 || is_address_again) continue;
      if (slot.constraint->is_result != (role == Role::kDef)) continue;
      if (slot.parts.size() != 1) Fail("an operand takes more than one register");
      if ((listed & UnitsOf(slot.reg)) != 0) Fail("two operands name one register");
      listed |= UnitsOf(slot.reg);
      code_.AddOperand({slot.parts[0], {role, slot.reg}});
    }
  };

  Units written = 0;
  list(Role::kDef, written);
  const Units outputs = written;
  // The widest first, as one register may be a part of another.
  std::ranges::sort(clobbers_, std::greater(),
                    [&](Reg reg) { return std::popcount(UnitsOf(reg)); });
  for (const Reg reg : clobbers_) {
    if ((UnitsOf(reg) & ~written) == 0) continue;
    if ((UnitsOf(reg) & written) != 0) Fail("a clobber overlaps an output");
    written |= UnitsOf(reg);
    const RegClass reg_class = registers.registers[IndexOf(reg)].reg_class;
    code_.AddOperand({code_.NewVReg(reg_class, registers[reg_class].bytes), {Role::kDef, reg}});
  }
  Units read = 0;
  list(Role::kUse, read);
  if (lines_.empty() && written != outputs) code_.bare_clobbers().push_back(id);
  code_.frame().written |= (lines_.empty() ? outputs : written) | read;
}

void AsmStatement::Finish() {
  if (!status_.ok()) return;
  PlaceBody();
  for (const Slot& slot : slots_) {
    const AsmConstraint& constraint = *slot.constraint;
    if (slot.reg != kNo<Reg> || slot.is_memory()) continue;
    for (size_t i = 0; i < slot.parts.size(); ++i) {
      const VReg part = slot.parts[i];
      if (constraint.is_result && constraint.tie) {
        PlaceEmpty(
            {{part, {.role = Role::kTiedDef, .tied = 1}}, {slots_[*constraint.tie].parts[i]}});
      } else if (constraint.is_result) {
        PlaceEmpty({{part, {Role::kDef}}});
      } else if (!constraint.tie && !code_[part].is_constant()) {
        PlaceEmpty({{part}});
      }
    }
  }
}

}  // namespace floe
