// Calls of inline assembly and of the targets' own intrinsics, which go to the back end as they
// are.

#include <optional>

#include "src/input/bitcode/body/body_reader.h"
#include "src/ir/inline_asm.h"
#include "src/ir/limits.h"

namespace floe::bitcode {

void BodyReader::ReadTargetIntrinsicCall(const Symbol& callee) {
  const LlvmType& result = *callee.type->element;
  const Type type = result.kind == LlvmType::Kind::kVoid ? kVoid : ValueType(result);
  TakeArguments(*callee.type);
  const Value call =
      Emit({Op::kCall, type, cfg_->AddBuiltin({Builtin::Kind::kIntrinsic, callee.name}),
            cfg_->AddList(operands_), cfg_->AddCallSite({})});
  if (!type.is_void()) Define(call);
}

void BodyReader::ReadAsmCall(const Constant& callee, const LlvmType& type,
                             const AttributeList& attributes) {
  const std::string_view both(reinterpret_cast<const char*>(callee.bytes.data()),
                              callee.bytes.size());
  const Builtin assembly = {
      callee.kind == Constant::Kind::kIntelAsm ? Builtin::Kind::kIntelAsm : Builtin::Kind::kAsm,
      both.substr(0, callee.number), both.substr(callee.number)};
  if (std::max(assembly.text.size(), assembly.constraints.size()) > kMaxAsmBytes) {
    return errors_.PastLimit("the length of inline assembly", kMaxAsmBytes);
  }
  unexpanded_size_ += both.size();
  const std::optional<AsmConstraints> constraints = ParseConstraints(assembly.constraints);
  if (!constraints) {
    return errors_.Unsupported(DescribeAssembly(assembly, "its constraints cannot be read"));
  }
  const Type returned =
      type.element->kind == LlvmType::Kind::kVoid ? kVoid : ValueType(*type.element);
  TakeArguments(type);
  Vector<Value> given;
  if (!errors_.ok() || !ListAsmOperands(*constraints, returned, given)) return;

  // An indirect output that is tied to a value passes through a register, as that value does.
  Vector<Value> arguments = given;
  Vector<Type> parts;
  for (uint32_t i = 0; i < given.size(); ++i) {
    const AsmConstraint& operand = constraints->operands[i];
    if (!operand.is_result) continue;
    if (operand.is_indirect) arguments[i] = cfg_->Undef(TypeOf(given[*operand.tie]));
    // Assembly may leave any byte in a bool.
    if (TypeOf(arguments[i]) == kI1) arguments[i] = cfg_->Undef(kI8);
    parts.push_back(TypeOf(arguments[i]));
  }
  const CallSite site = {.signature = {.result_parts = cfg_->arena().Copy(parts)}};
  // The function's constants, which hold the text, go when the next is read.
  const std::string_view kept = cfg_->arena().CopyText(both);
  const Value builtin =
      cfg_->AddBuiltin({assembly.kind, kept.substr(0, callee.number), kept.substr(callee.number)});
  const Value call = Emit({Op::kCall, parts.empty() ? kVoid : kTuple, builtin,
                           cfg_->AddList(arguments), cfg_->AddCallSite(site)});
  for (uint32_t i = 0, part = 0; i < given.size(); ++i) {
    if (!constraints->operands[i].is_result) continue;
    arguments[i] = Emit({Op::kResult, parts[part], call, part});
    ++part;
  }

  Vector<Value> results;
  for (uint32_t i = 0; i < given.size(); ++i) {
    const AsmConstraint& operand = constraints->operands[i];
    if (!operand.is_result) continue;
    if (operand.is_indirect) {
      // The outputs come first, and those that are returned have no argument.
      StoreAsmOutput(given[i], arguments[i], attributes.pointee_size(i - results.size()));
    } else {
      const bool is_bool = TypeOf(given[i]) == kI1;
      results.push_back(is_bool ? Emit({Op::kTrunc, kI1, arguments[i]}) : arguments[i]);
    }
  }
  if (results.size() == 1) Define(results[0]);
  if (results.size() > 1) Define(Emit({Op::kBuild, returned, {}, cfg_->AddList(results)}));
}

// The value has its tied input's type, which may be wider than the output.
void BodyReader::StoreAsmOutput(Value address, Value value, uint64_t bytes) {
  if (bytes < TypeOf(value).bytes()) {
    if (bytes == 0 || !TypeOf(value).is_int()) {
      return errors_.Unsupported("inline assembly: an output is smaller than its tied input");
    }
    value = Emit({Op::kTrunc, Type::Int(8 * bytes), value});
  }
  Emit({Op::kStore, kVoid, address, value, Access{}});
}

// Gives each constraint the next of operands_ or, if it is a direct output, an undefined value.
bool BodyReader::ListAsmOperands(const AsmConstraints& constraints, Type returned,
                                 Vector<Value>& values) {
  const auto is_returned = [](const AsmConstraint& c) { return c.is_output && !c.is_indirect; };
  const uint32_t num_returned = std::ranges::count_if(constraints.operands, is_returned);
  const bool has_right_result =
      num_returned <= 1
          ? returned.is_void() == (num_returned == 0)
          : returned.is_aggregate() && module_.aggregate(returned).num_fields == num_returned;
  if (!errors_.Expect(
          has_right_result && num_returned + operands_.size() == constraints.operands.size(),
          "inline assembly does not fit its constraints")) {
    return false;
  }
  uint32_t next_field = 0;
  const Value* next_argument = operands_.begin();
  for (const AsmConstraint& operand : constraints.operands) {
    if (is_returned(operand)) {
      values.push_back(
          cfg_->Undef(num_returned == 1 ? returned : FieldType(returned, next_field++)));
    } else {
      const Value argument = *next_argument++;
      values.push_back(operand.is_indirect ? Checked(argument, pointer_type_) : argument);
    }
  }
  return errors_.ok();
}

}  // namespace floe::bitcode
