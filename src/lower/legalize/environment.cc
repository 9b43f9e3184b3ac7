// What a function asks of its caller or of the processor: variadic arguments, and special
// registers.

#include "src/lower/legalize/lowerings.h"

namespace floe::legalize {
namespace {

// Returns where an argument lies if it is the next on the stack, and where the one after it does.
Pair NextOnStack(Builder& b, Value cursor, Type type) {
  const uint32_t word = b.word().bytes();
  const int64_t alignment = int64_t{1} << b.AlignedFor(type).align_log2;
  if (alignment > word) cursor = b.And(b.Offset(cursor, alignment - 1), -alignment);
  return {cursor, b.Offset(cursor, AlignUp(type.bytes(), word))};
}

// These two advance the list, and return the argument's address.
Value StepPointer(Builder& b, Value list, Type type) {
  const Access field = b.AlignedFor(b.word());
  const auto [address, next] = NextOnStack(b, b.Load(b.word(), list, field), type);
  b.Store(next, list, field);
  return address;
}

// It selects between the two places, so it needs no branch.
Value StepSystemV(Builder& b, Value list, Type type) {
  using List = SystemVVaList;
  const Access field = b.AlignedFor(b.word());
  const Value cursor = b.Load(b.word(), list, field, List::kStackField);
  auto [address, next] = NextOnStack(b, cursor, type);
  if (type != kF80) {
    const List::Registers& saved = type.is_int() ? List::kIntegers : List::kFloats;
    const uint32_t bytes = AlignUp(type.bytes(), saved.stride);
    const Value offset = b.Load(kI32, list, field, saved.offset_field);
    const Value fits = b.Compare(IntPredicate::kUle, offset, saved.end - bytes);
    const Value area = b.Load(b.word(), list, field, List::kSaveAreaField);
    address = b.Select(fits, b.Add(area, b.ZExt(offset, b.word())), address);
    next = b.Select(fits, cursor, next);
    b.Store(b.Select(fits, b.Add(offset, bytes), offset), list, field, saved.offset_field);
  }
  b.Store(next, list, field, List::kStackField);
  return address;
}

}  // namespace

Value LowerVaArg(Builder& b, Inst inst) {
  const Type type = inst.type();
  if (type.is_aggregate() || type.bits() > kVectorBits ||
      (type.is_vector() && b.FormOf(type) != Form::kLegal && b.FormOf(type) != Form::kRegisters)) {
    b.Refuse("va_arg: its type must be a scalar, or fit one vector register");
    return b.cfg().Undef(type);
  }
  Value address = kNo<Value>;
  switch (b.cfg().abi().va_list_kind) {
    case VaListKind::kPointer: address = StepPointer(b, inst.a(), type); break;
    case VaListKind::kSystemV: address = StepSystemV(b, inst.a(), type); break;
  }
  return b.Load(type, address, b.AlignedFor(b.word()));
}

Value LowerProcessorQuery(Builder& b, Inst inst) {
  const Op op = inst.op();
  // LLVM defines the count as zero where a program can't read it.
  if (op != Op::kCycleCount) {
    b.Refuse(op == Op::kThreadPointer  ? "llvm.thread.pointer"
             : op == Op::kRoundingMode ? "llvm.get.rounding"
                                       : "llvm.set.rounding");
  }
  return inst.type().is_void() ? kNo<Value> : b.Constant(inst.type(), 0);
}

}  // namespace floe::legalize
