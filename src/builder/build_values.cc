// FunctionBuilder's constants, memory and variables.

#include <algorithm>
#include <bit>

#include "src/api/builder.h"
#include "src/builder/conversions.h"
#include "src/builder/function_draft.h"
#include "src/ir/limits.h"
#include "src/support/bits.h"

namespace floe {
namespace {

using builder::FactsOf;
using builder::FunctionDraft;
using builder::kHostPointer;
using builder::NameOf;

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

ValueRef FunctionBuilder::Param(size_t index) {
  if (!Begin(draft_, "Param")) return {};
  const std::span<const ValueType> types = draft_->prototype().params;
  if (index >= types.size()) return draft_->Fail("there is no parameter ", index);
  return draft_->Define(draft_->cfg().params()[index], types[index]);
}

ValueRef FunctionBuilder::Int(ValueType type, int64_t number) {
  if (!Begin(draft_, "Int") || !draft_->Expect(type)) return {};
  if (FactsOf(type).ir.is_float())
    return draft_->Fail("a constant of ", NameOf(type), " needs Float");
  return draft_->Define(draft_->Constant(type, number), type);
}

ValueRef FunctionBuilder::Float(ValueType type, double number) {
  if (!Begin(draft_, "Float")) return {};
  const Type ir = FactsOf(type).ir;
  if (!ir.is_float()) return draft_->Fail(NameOf(type), " is not a float type");
  const uint64_t bits = ir == kF32 ? std::bit_cast<uint32_t>(static_cast<float>(number))
                                   : std::bit_cast<uint64_t>(number);
  return draft_->Define(draft_->cfg().Const(ir, bits), type);
}

ValueRef FunctionBuilder::Address(SymbolRef symbol) {
  if (!Begin(draft_, "Address")) return {};
  const Value address = draft_->cfg().New({Op::kSymbol, kHostPointer, draft_->Use(symbol)});
  return draft_->Define(address, ValueType::kPtr);
}

ValueRef FunctionBuilder::StackSlot(size_t size, size_t alignment) {
  if (!Begin(draft_, "StackSlot")) return {};
  if (const char* fault = builder::CheckExtent(size, alignment, kMaxFrameBytes)) {
    return draft_->Fail(fault);
  }
  const Slot slot = {.size = std::max<uint32_t>(size, 1),
                     .align_log2 = static_cast<uint8_t>(Log2(alignment))};
  return draft_->Define(draft_->cfg().AddSlot(slot), ValueType::kPtr);
}

// ----- Memory -----

ValueRef FunctionBuilder::Offset(ValueRef address, int64_t bytes) {
  if (!BeginInstruction(draft_, "Offset")) return {};
  return draft_->Define(Displaced(*draft_, address, bytes), ValueType::kPtr);
}

ValueRef FunctionBuilder::Index(ValueRef address, ValueRef index, int64_t stride) {
  if (!BeginInstruction(draft_, "Index")) return {};
  const Value base = draft_->Use(address, ValueType::kPtr, "the address");
  const builder::Operand count = draft_->Use(index, "the index");
  if (!count.facts().is_integer()) {
    return draft_->Fail("the index is ", NameOf(count.type), ", not an integer");
  }
  Value wide = Resized(*draft_, count, kHostPointer);
  if (stride <= 0 || !FitsSigned(stride, 32)) {
    wide = draft_->Emit({Op::kMul, kHostPointer, wide, draft_->Constant(ValueType::kPtr, stride)});
    stride = 1;
  }
  const Inst inst(Op::kIndex, kHostPointer, base, wide, static_cast<uint32_t>(stride));
  return draft_->Define(draft_->Emit(inst), ValueType::kPtr);
}

ValueRef FunctionBuilder::Load(ValueType type, ValueRef address, int64_t offset) {
  if (!BeginInstruction(draft_, "Load") || !draft_->Expect(type)) return {};
  const ValueType stored = type == ValueType::kBool ? ValueType::kU8 : type;
  const Value place = Displaced(*draft_, address, offset);
  const Value loaded = draft_->Emit({Op::kLoad, FactsOf(stored).ir, place, {}, Access{}});
  return draft_->Define(Converted(*draft_, {loaded, stored}, type), type);
}

void FunctionBuilder::Store(ValueRef address, ValueRef value, int64_t offset) {
  if (!BeginInstruction(draft_, "Store")) return;
  const Value place = Displaced(*draft_, address, offset);
  const builder::Operand x = draft_->Use(value, "the value");
  const Value stored = x.type == ValueType::kBool ? Resized(*draft_, x, kI8) : x.value;
  draft_->Emit({Op::kStore, kVoid, place, stored, Access{}});
}

// ----- Variables -----

VariableRef FunctionBuilder::NewVariable(ValueType type) {
  if (!Begin(draft_, "NewVariable") || !draft_->Expect(type)) return {};
  return draft_->NewVariable(type);
}

ValueRef FunctionBuilder::Get(VariableRef variable) {
  if (!BeginInstruction(draft_, "Get")) return {};
  const builder::Operand slot = draft_->Use(variable);
  if (!draft_->ok()) return {};
  const Type type = slot.facts().ir;
  return draft_->Define(draft_->Emit({Op::kLoad, type, slot.value, {}, NaturalAccess(type)}),
                        slot.type);
}

void FunctionBuilder::Set(VariableRef variable, ValueRef value) {
  if (!BeginInstruction(draft_, "Set")) return;
  const builder::Operand slot = draft_->Use(variable);
  const Value stored = draft_->Use(value, slot.type, "the value");
  if (!draft_->ok()) return;
  draft_->Emit({Op::kStore, kVoid, slot.value, stored, NaturalAccess(slot.facts().ir)});
}

}  // namespace floe
