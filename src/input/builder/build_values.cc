// The builder's constants, memory and variables.

#include <algorithm>
#include <bit>

#include "src/input/builder/build.h"
#include "src/input/builder/conversions.h"
#include "src/input/builder/function_draft.h"
#include "src/ir/limits.h"
#include "src/support/bits.h"

namespace floe::builder {
namespace {

Value Displaced(FunctionDraft& draft, ValueRef address, int64_t bytes) {
  const Value base = draft.Use(address, ValueType::kPtr, "the address");
  if (bytes == 0) return base;
  if (FitsSigned(bytes, 32)) {
    return draft.Emit({Op::kOffset, kHostPointer, base, static_cast<uint32_t>(bytes)});
  }
  return draft.Emit({Op::kAdd, kHostPointer, base, draft.Constant(ValueType::kPtr, bytes)});
}

Access NaturalAccess(Type type) { return Access::Aligned(type.bytes()); }

}  // namespace

// ----- Values that every block may use -----

ValueRef BuildParam(FunctionDraft& draft, size_t index) {
  if (!draft.Begin("Param")) return {};
  const std::span<const ValueType> types = draft.prototype().params;
  if (index >= types.size()) return draft.Fail("there is no parameter ", index);
  return draft.Define(draft.cfg().params()[index], types[index]);
}

ValueRef BuildInt(FunctionDraft& draft, ValueType type, int64_t number) {
  if (!draft.Begin("Int") || !draft.Expect(type)) return {};
  if (FactsOf(type).ir.is_float())
    return draft.Fail("a constant of ", NameOf(type), " needs Float");
  return draft.Define(draft.Constant(type, number), type);
}

ValueRef BuildFloat(FunctionDraft& draft, ValueType type, double number) {
  if (!draft.Begin("Float")) return {};
  const Type ir = FactsOf(type).ir;
  if (!ir.is_float()) return draft.Fail(NameOf(type), " is not a float type");
  const uint64_t bits = ir == kF32 ? std::bit_cast<uint32_t>(static_cast<float>(number))
                                   : std::bit_cast<uint64_t>(number);
  return draft.Define(draft.cfg().Const(ir, bits), type);
}

ValueRef BuildAddress(FunctionDraft& draft, SymbolRef symbol) {
  if (!draft.Begin("Address")) return {};
  const Value address = draft.cfg().New({Op::kSymbol, kHostPointer, draft.Use(symbol)});
  return draft.Define(address, ValueType::kPtr);
}

ValueRef BuildStackSlot(FunctionDraft& draft, size_t size, size_t alignment) {
  if (!draft.Begin("StackSlot")) return {};
  if (const char* fault = CheckExtent(size, alignment, kMaxFrameBytes)) {
    return draft.Fail(fault);
  }
  const Slot slot = {.size = std::max<uint32_t>(size, 1),
                     .align_log2 = static_cast<uint8_t>(Log2(alignment))};
  return draft.Define(draft.cfg().AddSlot(slot), ValueType::kPtr);
}

// ----- Memory -----

ValueRef BuildOffset(FunctionDraft& draft, ValueRef address, int64_t bytes) {
  if (!draft.BeginInstruction("Offset")) return {};
  return draft.Define(Displaced(draft, address, bytes), ValueType::kPtr);
}

ValueRef BuildIndex(FunctionDraft& draft, ValueRef address, ValueRef index, int64_t stride) {
  if (!draft.BeginInstruction("Index")) return {};
  const Value base = draft.Use(address, ValueType::kPtr, "the address");
  const Operand count = draft.Use(index, "the index");
  if (!count.facts().is_integer()) {
    return draft.Fail("the index is ", NameOf(count.type), ", not an integer");
  }
  Value wide = Resized(draft, count, kHostPointer);
  if (stride <= 0 || !FitsSigned(stride, 32)) {
    wide = draft.Emit({Op::kMul, kHostPointer, wide, draft.Constant(ValueType::kPtr, stride)});
    stride = 1;
  }
  const Inst inst(Op::kIndex, kHostPointer, base, wide, static_cast<uint32_t>(stride));
  return draft.Define(draft.Emit(inst), ValueType::kPtr);
}

ValueRef BuildLoad(FunctionDraft& draft, ValueType type, ValueRef address, int64_t offset) {
  if (!draft.BeginInstruction("Load") || !draft.Expect(type)) return {};
  const ValueType stored = type == ValueType::kBool ? ValueType::kU8 : type;
  const Value place = Displaced(draft, address, offset);
  const Value loaded = draft.Emit({Op::kLoad, FactsOf(stored).ir, place, {}, Access{}});
  return draft.Define(Converted(draft, {loaded, stored}, type), type);
}

void BuildStore(FunctionDraft& draft, ValueRef address, ValueRef value, int64_t offset) {
  if (!draft.BeginInstruction("Store")) return;
  const Value place = Displaced(draft, address, offset);
  const Operand x = draft.Use(value, "the value");
  const Value stored = x.type == ValueType::kBool ? Resized(draft, x, kI8) : x.value;
  draft.Emit({Op::kStore, kVoid, place, stored, Access{}});
}

// ----- Variables -----

VariableRef BuildNewVariable(FunctionDraft& draft, ValueType type) {
  if (!draft.Begin("NewVariable") || !draft.Expect(type)) return {};
  return draft.NewVariable(type);
}

ValueRef BuildGet(FunctionDraft& draft, VariableRef variable) {
  if (!draft.BeginInstruction("Get")) return {};
  const Operand slot = draft.Use(variable);
  if (!draft.ok()) return {};
  const Type type = slot.facts().ir;
  return draft.Define(draft.Emit({Op::kLoad, type, slot.value, {}, NaturalAccess(type)}),
                      slot.type);
}

void BuildSet(FunctionDraft& draft, VariableRef variable, ValueRef value) {
  if (!draft.BeginInstruction("Set")) return;
  const Operand slot = draft.Use(variable);
  const Value stored = draft.Use(value, slot.type, "the value");
  if (!draft.ok()) return;
  draft.Emit({Op::kStore, kVoid, slot.value, stored, NaturalAccess(slot.facts().ir)});
}

}  // namespace floe::builder
