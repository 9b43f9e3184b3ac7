// What a function asks of its caller or of the processor: variadic arguments, and special
// registers.

#include "src/lower/legalize/lowerings.h"

namespace floe::legalize {
namespace {

// A System V va_list holds two offsets into the saved registers, and then these two pointers.
constexpr uint32_t kStackCursorField = 8, kSaveAreaField = 16;

// The saved registers of one kind, which the list has an offset for.
struct SavedRegisters {
  uint32_t offset_field;
  uint32_t stride;
  uint32_t end;
};
constexpr SavedRegisters kSavedIntegers = {0, 8, 48};
constexpr SavedRegisters kSavedFloats = {4, 16, 176};

// Returns where an argument lies if it is the next on the stack, and where the one after it does.
Pair NextOnStack(Builder& b, Value cursor, Type type) {
  const uint32_t word = b.word().bytes();
  const int64_t alignment = int64_t{1} << b.AlignedFor(type).align_log2;
  if (alignment > word) cursor = b.And(b.Offset(cursor, alignment - 1), -alignment);
  return {cursor, b.Offset(cursor, AlignUp(type.bytes(), word))};
}

}  // namespace

// It reads from wherever the argument turns out to be, so it needs no branch.
Value LowerVaArg(Builder& b, Inst inst) {
  const Type type = inst.type();
  if (type.is_aggregate() || type.bits() > kVectorBits ||
      (type.is_vector() && b.FormOf(type) != Form::kLegal && b.FormOf(type) != Form::kRegisters)) {
    b.Refuse("va_arg: its type must be a scalar, or fit one vector register");
    return b.cfg().Undef(type);
  }
  const Value list = inst.a();
  const Access field = b.AlignedFor(b.word());
  const uint32_t cursor_field = b.legality().has_register_save_area ? kStackCursorField : 0;
  const Value cursor = b.Load(b.word(), list, field, cursor_field);
  auto [address, next] = NextOnStack(b, cursor, type);

  if (b.legality().has_register_save_area && type != kF80) {
    const SavedRegisters& saved = type.is_int() ? kSavedIntegers : kSavedFloats;
    const uint32_t bytes = AlignUp(type.bytes(), saved.stride);
    const Value offset = b.Load(kI32, list, field, saved.offset_field);
    const Value fits = b.Compare(IntPredicate::kUle, offset, saved.end - bytes);
    const Value area = b.Load(b.word(), list, field, kSaveAreaField);
    address = b.Select(fits, b.Add(area, b.ZExt(offset, b.word())), address);
    next = b.Select(fits, cursor, next);
    b.Store(b.Select(fits, b.Add(offset, bytes), offset), list, field, saved.offset_field);
  }
  b.Store(next, list, field, cursor_field);
  return b.Load(type, address, field);
}

Value LowerProcessorQuery(Builder& b, Inst inst) {
  const Op op = inst.op();
  // LLVM defines the count as zero where a program can't read it.
  if (op != Op::kCycleCount) {
    b.Refuse(op == Op::kThreadPointer  ? "llvm.thread.pointer"
             : op == Op::kRoundingMode ? "llvm.get.rounding"
                                       : "llvm.set.rounding");
  }
  return inst.type().is_void() ? kNoValue : b.Constant(inst.type(), 0);
}

}  // namespace floe::legalize
