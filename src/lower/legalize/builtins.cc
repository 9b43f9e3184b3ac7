// Inline assembly and the targets' intrinsics follow no calling convention. Each operand and result
// simply becomes the registers that hold it, and the selector deals with those part by part.

#include "src/lower/legalize/lowerings.h"

namespace floe::legalize {
namespace {

// The parts of a large aggregate would be the address of a copy, not its bits.
void RefuseIfInMemory(Builder& b, Type type) {
  if (b.FormOf(type) == Form::kMemory) b.Refuse("operand: a large aggregate in registers");
}

// Instructions on short vectors take them in the registers that calls do.
Type HeldAs(const Builder& b, Type type) {
  const bool is_short = type.is_vector() && type.bits() == 64;
  return is_short && b.legality().passes_short_vectors_as_f64 ? kF64 : type;
}

}  // namespace

Value LowerBuiltinCall(Builder& b, Inst inst) {
  Cfg& cfg = b.cfg();
  Values arguments;
  llvm::SmallVector<ArgAttributes, 8> attributes;
  for (const Value given : b.ListOf(inst)) {
    const Value argument = b.Bitcast(given, HeldAs(b, b.TypeOf(given)));
    RefuseIfInMemory(b, b.TypeOf(argument));
    b.Flatten(argument, arguments, Width::kWide);
    const uint32_t count = arguments.size() - attributes.size();
    if (count == 0) continue;
    const bool is_split = b.FormOf(b.TypeOf(argument)) != Form::kLegal;
    attributes.push_back({.whole = is_split ? b.TypeOf(argument) : kVoid, .num_parts = count});
    attributes.append(count - 1, kPlainArg);
  }

  const std::span<const Type> listed = cfg.call_site(inst).signature.result_parts;
  llvm::SmallVector<Type, 4> wholes(listed.begin(), listed.end());
  if (inst.type() != kTuple && !inst.type().is_void()) wholes.push_back(inst.type());
  llvm::SmallVector<Type, 4> parts;
  for (const Type whole : wholes) {
    RefuseIfInMemory(b, whole);
    b.Assemble(
        HeldAs(b, whole), [&](Type part) { return cfg.Undef(parts.emplace_back(part)); },
        Width::kWide);
  }

  cfg.call_site(inst).signature = {.args = cfg.arena().Copy(attributes),
                                   .result_parts = cfg.arena().Copy(parts)};
  const Value call = b.Append(
      {Op::kCall, parts.empty() ? kVoid : kTuple, inst.a(), cfg.AddList(arguments), inst.c()});
  Values legal;
  for (uint32_t i = 0; i < parts.size(); ++i)
    legal.push_back(b.Append({Op::kResult, parts[i], call, i}));
  const Value* next = legal.begin();
  Values results;
  for (const Type whole : wholes)
    results.push_back(b.Bitcast(
        b.Assemble(HeldAs(b, whole), [&](Type) { return *next++; }, Width::kWide), whole));
  if (inst.type() == kTuple) return b.Tuple(results);
  return results.empty() ? kNo<Value> : results[0];
}

}  // namespace floe::legalize
