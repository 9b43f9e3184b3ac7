// Structs and arrays as values. A large one lives in a slot, and a change makes a new copy.

#include "src/lower/legalize/lowerings.h"

namespace floe::legalize {

Value LowerBuildAggregate(Builder& b, Inst inst) {
  const Type type = inst.type();
  if (b.NumParts(type) == 0) return b.cfg().Undef(type);
  const Values fields = b.ListOf(inst);
  if (b.FormOf(type) == Form::kFields) return b.Join(type, fields);
  const Value slot = b.SlotFor(type);
  for (uint32_t i = 0; i < fields.size(); ++i)
    b.Store(fields[i], slot, b.AlignedFor(type), b.aggregate(type).field_offset(i));
  return b.Join(type, {{slot}});
}

Value LowerExtractField(Builder& b, Inst inst) {
  const Inst whole = b.cfg()[inst.a()];
  const auto i = inst.c<uint32_t>();
  if (whole.op() == Op::kZero) return b.cfg().Zero(inst.type());
  if (whole.op() == Op::kUndef || b.NumParts(whole.type()) == 0) return b.cfg().Undef(inst.type());
  if (b.FormOf(whole.type()) == Form::kFields) return b.Part(inst.a(), i);
  return b.Load(inst.type(), b.Part(inst.a(), 0), b.AlignedFor(whole.type()),
                b.aggregate(whole.type()).field_offset(i));
}

Value LowerInsertField(Builder& b, Inst inst) {
  const Type type = inst.type();
  const auto i = inst.c<uint32_t>();
  if (b.NumParts(type) == 0) return inst.a();
  if (b.FormOf(type) == Form::kFields) {
    Values fields = b.Parts(inst.a());
    fields[i] = inst.b();
    return b.Join(type, fields);
  }
  const Value slot = b.SlotFor(type);
  b.Store(inst.a(), slot, b.AlignedFor(type));
  b.Store(inst.b(), slot, b.AlignedFor(type), b.aggregate(type).field_offset(i));
  return b.Join(type, {{slot}});
}

}  // namespace floe::legalize
