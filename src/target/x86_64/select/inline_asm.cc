#include "src/target/x86_64/select/inline_asm.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "src/machine/select/asm_statement.h"
#include "src/machine/select/call_lowering.h"
#include "src/support/strings.h"
#include "src/target/x86_64/asm/parser.h"
#include "src/target/x86_64/asm/printer.h"
#include "src/target/x86_64/select/scalar/x87.h"

namespace floe::x86_64 {
namespace {

using Binding = AsmStatement::Binding;

// The top two places of the x87 unit's stack.
constexpr Reg kSt0{std::size(kRegisters)}, kSt1{std::size(kRegisters) + 1};

// By their place on that stack.
struct X87Operands {
  Value inputs[2] = {kNo<Value>, kNo<Value>};
  VReg outputs[2] = {kNo<VReg>, kNo<VReg>};
  unsigned num_left = 0;  // The inputs that the template does not pop. They lie under the outputs.
};

// A constraint may also name ah or zmm0, which no instruction here can.
Reg RegisterNamed(std::string_view name) {
  if (name == "st" || name == "st(0)") return kSt0;
  if (name == "st(1)") return kSt1;
  std::string known(name);
  if (name.size() == 2 && name[1] == 'h') known[1] = 'l';
  if (name.starts_with("zmm")) known[0] = 'x';
  const std::optional<NamedRegister> found = FindRegister(known);
  return found ? found->reg : kNo<Reg>;
}

constexpr AsmSyntax kSyntax = {
    .statement = kInlineAsm,
    .align = kAlign,
    .nop = kNopBare,
    .integer_letters = "rqlgpX",
    .float_letters = "xvX",
    .not_to_pick = UnitsOf(kRbp, kBasePointer),
    .find = RegisterNamed,
};

// The modifiers that choose a register's size, indexed by its logarithm.
constexpr std::string_view kSizeModifiers = "bwkqxt";

class AsmSelector {
 public:
  AsmSelector(MachineCfg& code, const BuiltinCall& call, Features features)
      : statement_(code, kSyntax, call), code_(code), features_(features) {}

  X87Operands FindX87Operands() {
    X87Operands found;
    bool is_popped[2] = {};
    for (const Binding& binding : statement_.bindings()) {
      if (binding.reg != kSt0 && binding.reg != kSt1) continue;
      const unsigned place = binding.reg == kSt0 ? 0 : 1;
      const bool is_first = binding.constraint->is_output
                                ? std::exchange(found.outputs[place], binding.parts[0]) == kNo<VReg>
                                : std::exchange(found.inputs[place], binding.value) == kNo<Value>;
      if (!is_first || code_.cfg().type(binding.value) != kF80) {
        statement_.Fail("each place on the x87 stack takes one long double");
      }
      if (binding.constraint->is_output) continue;
      is_popped[place] =
          binding.constraint->tie || std::ranges::count(statement_.clobbers(), binding.reg) != 0;
      found.num_left += is_popped[place] ? 0 : 1;
    }
    if ((found.inputs[1] != kNo<Value> && found.inputs[0] == kNo<Value>) ||
        (found.outputs[1] != kNo<VReg> && found.outputs[0] == kNo<VReg>) ||
        (is_popped[1] && !is_popped[0])) {
      statement_.Fail("its operands leave a gap on the x87 stack");
    }
    return statement_.status().ok() ? found : X87Operands();
  }

  absl::Status Run() {
    const auto print = [this](const Binding& binding, char modifier) {
      return PrintOperand(binding, modifier);
    };
    std::string prefix;
    for (const std::string& line : statement_.lines()) {
      if (!statement_.status().ok()) break;
      if (prefix.empty() && (line == "lock" || line == "rep")) {
        prefix = line + " ";
      } else if (AddLine(statement_.Substitute(std::exchange(prefix, {}) + line, print))) {
        return statement_.status();
      }
    }
    if (!prefix.empty()) statement_.FailAt(prefix);
    statement_.Finish();
    return statement_.status();
  }

 private:
  std::string PrintOperand(const Binding& binding, char modifier) {
    const bool is_intel = statement_.is_intel();
    const size_t size_log2 = kSizeModifiers.find(modifier);
    const bool is_sized = size_log2 != kSizeModifiers.npos;
    const bool is_immediate = binding.reg == kNo<Reg>;
    if (modifier != '\0' && !is_sized && !(modifier == 'c' && is_immediate)) {
      statement_.Fail("it has an unknown modifier");
    }
    if (is_immediate) {
      return Concat(is_intel || modifier == 'c' ? "" : "$", statement_.ImmediateOf(binding));
    }
    if (binding.reg >= kSt0) return "st";  // No form takes it as an operand.
    const char* sigil = is_intel ? "" : "%";
    if (binding.is_memory()) {
      return Concat(is_intel ? "[" : "(", sigil, NameOf(binding.reg, 8), is_intel ? "]" : ")");
    }
    if (IsXmm(binding.reg)) {
      const bool is_ymm =
          modifier == 't' || (modifier != 'x' && code_[binding.parts[0]].size == kYmmBytes);
      return Concat(sigil, is_ymm ? "ymm" : "xmm", IndexOf(binding.reg) - IndexOf(kXmm0));
    }
    const unsigned size = is_sized ? 1 << size_log2 : code_.cfg().type(binding.value).bytes();
    return Concat(sigil, size <= 8 ? NameOf(binding.reg, size) : "?");
  }

  // Returns whether that has dealt with the whole statement.
  bool AddLine(const std::string& line) {
    if (!statement_.status().ok() || statement_.AddCommonLine(line)) return false;
    const std::optional<ParsedInstr> parsed = ParseInstr(line, statement_.is_intel(), features_);
    if (parsed && SelectPacked(*parsed)) return true;
    if (!parsed || parsed->has_ymm || parsed->first_source != kNo<Reg>) {
      statement_.FailAt(line);
    } else {
      Add(parsed->instr);
    }
    return false;
  }

  void Add(const Instr& instr) {
    MachineInst inst = {.opcode = instr.opcode,
                        .size = instr.size,
                        .condition = static_cast<uint8_t>(instr.condition),
                        .immediate = instr.immediate};
    const MemoryOperand& memory = instr.memory;
    inst.address.displacement = memory.displacement;
    inst.address.has_base = memory.base != kNo<Reg>;
    inst.address.scale = memory.index != kNo<Reg> ? memory.scale : 0;
    std::vector<Reg> regs = {instr.regs[0], instr.regs[1], instr.regs[2], memory.base,
                             memory.index};
    std::erase(regs, kNo<Reg>);
    statement_.Add(inst, regs);
  }

  // A statement that is one packed operation on its own operands, as those in Eigen's inner loops
  // are, becomes an ordinary instruction, with its registers left open.
  bool SelectPacked(const ParsedInstr& parsed) {
    const Instr& instr = parsed.instr;
    const Descriptor& form = DescriptorOf(instr.opcode);
    const std::span<const OperandRule> rules(form.operands, form.num_operands);
    const auto is_open = [](const OperandRule& rule) { return rule.fixed == kNo<Reg>; };
    const auto is_result = [](const Binding& binding) { return binding.constraint->is_result; };
    // A shift's count, which is the only operand of no lanes, is never in a ymm register.
    const bool is_shift = EncodingOf(form.memory_form).shares_memory;
    if (statement_.lines().size() != 1 || form.memory_bytes != 16 || is_shift ||
        rules[0].role != Role::kTiedDef || form.has(Descriptor::kHasImmediate) ||
        !std::ranges::all_of(rules, is_open) ||
        std::ranges::count_if(statement_.bindings(), is_result) != 1) {
      return false;
    }

    const uint8_t size = parsed.has_ymm ? kYmmBytes : 16;
    const Reg tied = parsed.first_source != kNo<Reg> ? parsed.first_source : instr.regs[0];
    const Reg regs[] = {instr.regs[0], tied, instr.regs[1], instr.regs[2]};
    std::vector<const Binding*> bindings;
    for (size_t i = 0; i < rules.size(); ++i) {
      const auto binding =
          std::ranges::find_if(statement_.bindings(), [&](const Binding& candidate) {
            return candidate.reg == regs[i] && is_result(candidate) == (i == 0);
          });
      if (binding == statement_.bindings().end() || binding->parts.size() != 1 ||
          (code_[binding->parts[0]].size == kYmmBytes) != parsed.has_ymm)
        return false;
      bindings.push_back(&*binding);
    }
    code_.Place(code_.New({.opcode = instr.opcode, .size = size}));
    for (size_t i = 0; i < rules.size(); ++i) code_.AddOperand({bindings[i]->parts[0], rules[i]});
    return true;
  }

  AsmStatement statement_;
  MachineCfg& code_;
  const Features features_;
};

}  // namespace

void SelectAsm(Context& s, Value value) {
  const BuiltinCall call = BindBuiltin(s, value);
  AsmSelector selector(s.code(), call, s.features());
  const X87Operands x87 = selector.FindX87Operands();
  for (const Value input : {x87.inputs[1], x87.inputs[0]}) {
    if (input != kNo<Value>) PushX87(s, input, 1);
  }
  s.Refuse(selector.Run());
  for (const VReg output : x87.outputs) {
    if (output != kNo<VReg>) PopX87(s, output);
  }
  for (unsigned i = 0; i < x87.num_left; ++i) PopX87(s, kNo<VReg>);
}

}  // namespace floe::x86_64
