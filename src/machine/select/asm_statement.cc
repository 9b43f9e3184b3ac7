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
  BindOperands(call);
  for (Binding& binding : bindings_) {
    if (status_.ok() && binding.constraint->tie && !binding.constraint->is_output)
      CheckTie(binding);
    if (status_.ok()) PinNamed(binding);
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

void AsmStatement::BindOperands(const BuiltinCall& call) {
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
    bindings_.push_back({&constraint, value, all.subspan(first, count)});
    arg += count;
    result += constraint.is_result ? count : 0;
    // Nothing would make it 0 or 1.
    if (constraint.is_result && cfg.type(value) == kI1) Fail("an output has the type i1");
  }
  if (bindings_.size() != constraints_.operands.size() || result != call.results.size()) {
    Fail("its operands do not fit its constraints");
  }
}

void AsmStatement::CheckTie(const Binding& input) {
  const Binding& output = bindings_[*input.constraint->tie];
  const auto class_of = [&](VReg vreg) { return code_[vreg].reg_class; };
  if (input.is_memory() ? input.value != output.value
                        : !std::ranges::equal(input.parts, output.parts, {}, class_of, class_of)) {
    Fail("tied operands cannot share a place");
  }
}

void AsmStatement::PinNamed(Binding& binding) {
  const AsmConstraint& constraint = *binding.constraint;
  if (constraint.register_name.empty()) {
    // Other letters name registers, which an instruction may use without saying so.
    const bool is_known = binding.is_memory() || AllowsRegister(binding) ||
                          (!constraint.is_output && constraint.tie) ||
                          (!constraint.is_output && constraint.AllowsAny(kImmediateLetters));
    if (!is_known && !lines_.empty()) Fail("a constraint is unknown, or unfit for its type");
    return;
  }
  const Reg reg = syntax_.find(Lowered(constraint.register_name));
  const bool fits =
      reg != kNo<Reg> && binding.parts.size() == 1 && !binding.is_memory() &&
      (UnitsOf(reg) == 0 ? !lines_.empty()
                         : code_.registers().Holds(code_[binding.parts[0]].reg_class, reg));
  if (fits) return Pin(binding, reg);
  // An empty template only passes values through, whichever register they are in.
  if (!lines_.empty() || (constraint.is_output && !constraint.tie)) {
    Fail(Concat("an operand cannot be held in ", Quoted(constraint.register_name)));
  }
}

void AsmStatement::Pin(Binding& binding, Reg reg) {
  binding.reg = reg;
  if (binding.constraint->tie) bindings_[*binding.constraint->tie].reg = reg;
  taken_ |= UnitsOf(reg);
}

bool AsmStatement::AllowsRegister(const Binding& binding) const {
  const bool is_integer = code_[binding.parts[0]].reg_class == RegClass{0};
  return binding.constraint->AllowsAny(is_integer ? syntax_.integer_letters
                                                  : syntax_.float_letters);
}

Reg AsmStatement::Pick(RegClass reg_class) {
  for (const Reg reg : code_.registers()[reg_class].order) {
    if ((UnitsOf(reg) & (taken_ | syntax_.not_to_pick)) == 0) return reg;
  }
  Fail("it needs more registers than there are");
  return code_.registers()[reg_class].order[0];
}

const AsmStatement::Binding* AsmStatement::Refer(uint32_t number) {
  if (number >= bindings_.size()) Fail("it refers to an operand that it lacks");
  if (!status_.ok()) return nullptr;
  Binding& binding = bindings_[number];
  if (binding.reg != kNo<Reg>) return &binding;
  const AsmConstraint& constraint = *binding.constraint;
  const Binding& representative =
      constraint.tie && !constraint.is_output ? bindings_[*constraint.tie] : binding;
  if (binding.is_memory() ? representative.constraint->AllowsAny(kMemoryLetters)
                          : AllowsRegister(representative)) {
    Pin(binding, Pick(code_[binding.parts[0]].reg_class));
  } else if (binding.is_memory() || code_.cfg()[binding.value].op() != Op::kConst ||
             constraint.tie) {
    Fail("an operand does not meet its constraint");
  }
  return status_.ok() ? &binding : nullptr;
}

std::string AsmStatement::Substitute(std::string_view rest, OperandPrinter print) {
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
    if (const Binding* binding = Refer(number)) text += print(*binding, modifier);
  }
  return text;
}

int64_t AsmStatement::ImmediateOf(const Binding& binding) {
  const Inst constant = code_.cfg()[binding.value];
  if (!constant.type().is_int() || binding.parts.size() != 1) Fail("bad immediate");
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
    for (const Binding& binding : bindings_) {
      const bool is_address_again =
          binding.is_memory() && !binding.constraint->is_output && binding.constraint->tie;
      if (UnitsOf(binding.reg) == 0 || is_address_again) continue;
      if (binding.constraint->is_result != (role == Role::kDef)) continue;
      if (binding.parts.size() != 1) Fail("an operand takes more than one register");
      if ((listed & UnitsOf(binding.reg)) != 0) Fail("two operands name one register");
      listed |= UnitsOf(binding.reg);
      code_.AddOperand({binding.parts[0], {role, binding.reg}});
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
  for (const Binding& binding : bindings_) {
    const AsmConstraint& constraint = *binding.constraint;
    if (binding.reg != kNo<Reg> || binding.is_memory()) continue;
    for (size_t i = 0; i < binding.parts.size(); ++i) {
      const VReg part = binding.parts[i];
      if (constraint.is_result && constraint.tie) {
        PlaceEmpty(
            {{part, {.role = Role::kTiedDef, .tied = 1}}, {bindings_[*constraint.tie].parts[i]}});
      } else if (constraint.is_result) {
        PlaceEmpty({{part, {Role::kDef}}});
      } else if (!constraint.tie && !code_[part].is_constant()) {
        PlaceEmpty({{part}});
      }
    }
  }
}

}  // namespace floe
